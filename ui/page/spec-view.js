// The inferred spec, and the lines that use it.

/** @import {Report} from "./report.js" */
import { curlCommands, parseCommand, pythonCode, SPEC_FILE } from "./commands.js";
import { appendSome, fill, html } from "./dom.js";
import { snippet } from "./snippet.js";
import { watchTab } from "./state.js";
import { sentence } from "./text.js";

const ABOUT =
  "A spec says which keys to read and which tensors to make. This one is inferred from all the " +
  `records. Save it as ${SPEC_FILE}, and these lines will use it.`;

/** @param {Report} report */
function contentOf(report) {
  const { spec, files, damage } = report;
  if (!spec) {
    const why = "No spec can be inferred: that takes Examples, with a key of one known type.";
    return [html("p", "muted", why)];
  }
  const notes = appendSome(html("div", "omissions"), spec.notes, 10, (note) =>
    html("p", "note", sentence(note)),
  );
  const uses = html(
    "div",
    "uses",
    html("p", "muted", ABOUT, damage && " They skip what is damaged."),
    spec.notes.length > 0 && notes,
    snippet("Python", pythonCode(report)),
    snippet("Command line", parseCommand(report)),
    snippet(files.length > 1 ? "curl, for the first file" : "curl", curlCommands(report)),
  );
  return [snippet(SPEC_FILE, spec.text, SPEC_FILE), uses];
}

export function specView() {
  const element = html("div", { class: "sheet spec", tabindex: -1 });
  watchTab(
    "spec",
    () => [],
    (_, { report }) => fill(element, contentOf(report)),
  );
  return element;
}
