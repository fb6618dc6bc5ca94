// A whole report: what the files hold, and the tabs.

/** @import {Report, Summary} from "./report.js" */
import { byId, fill, html } from "./dom.js";
import { keysView } from "./keys-view.js";
import { problemsView } from "./problems-view.js";
import { recordsView } from "./records-view.js";
import { specView } from "./spec-view.js";
import { watch } from "./state.js";
import { tabsView } from "./tabs.js";
import { counted, countText, namesText, sentence, visibleText } from "./text.js";

/** @type {Record<string, string | undefined>} Any other type is its own noun. */
const NOUNS = {
  ExampleListWithContext: "ranking list",
  Event: "TensorBoard event",
  protobuf: "other protobuf message",
  bytes: "plain record",
};

/** @param {Summary} summary */
function kindTexts({ kinds }) {
  if (kinds.length === 0) return ["0 records"];
  return kinds.map(({ type, records }) => counted(records, NOUNS[type] ?? type));
}

/** @param {Report} report */
function heading(report) {
  const { source, files, baseline, examples, compression, damage } = report;
  const facts = [
    examples !== undefined && `${counted(examples, "example")}, ${report.list_sizes} in each list`,
    files.length > 1 && counted(files.length, "file"),
    compression !== "none" && compression,
    source.split && `split ${visibleText(source.split)}`,
    source.spec && `${report.checked_against} ${visibleText(source.spec)}`,
    source.environment && `environment ${visibleText(source.environment)}`,
  ];
  const compared = baseline && [namesText(source.baseline_names), ...kindTexts(baseline)];
  const list = html(
    "ul",
    "facts",
    kindTexts(report).map((text) => html("li", "", text)),
    damage && html("li", "is-damage", damage),
    facts.map((fact) => fact && html("li", "", fact)),
    compared && html("li", "legend is-baseline", `baseline ${compared.join(", ")}`),
  );
  const notes = source.warnings?.map((warning) => html("p", "note", sentence(warning)));
  return [html("h1", "", namesText(source.names)), list, ...(notes ?? [])];
}

/**
 * @param {number} count
 * @param {string} [style]
 */
function badge(count, style = "") {
  return count > 0 && html("span", `count ${style}`, countText(count));
}

/** @param {Report} report It counts the errors, or else the warnings. */
function problemBadge({ problems: groups }) {
  const severity = groups.some((group) => group.severity === "error") ? "error" : "warning";
  const gravest = groups.filter((group) => group.severity === severity);
  return badge(
    gravest.reduce((sum, { count }) => sum + count, 0),
    severity,
  );
}

export function reportView() {
  const title = html("div", "title");
  const { list, buttons, panels } = tabsView();
  const element = html("div", "report", html("div", "masthead", title, list), panels);
  watch(
    ({ dataset }) => [dataset],
    ({ dataset }) => {
      element.hidden = !dataset;
      if (!dataset) return;
      const { report } = dataset;
      const name = namesText(report.source.names);
      document.title = `${name} · exampled`;
      fill(byId("status", HTMLElement), `${name} has ${kindTexts(report).join(" and ")}.`);
      fill(title, heading(report));
      fill(buttons[0], "Keys", badge(report.keys.length));
      fill(buttons[1], "Records");
      fill(buttons[2], "Problems", problemBadge(report));
      fill(buttons[3], "Spec");
    },
  );
  [keysView, recordsView, problemsView, specView].forEach((view, i) => {
    fill(panels[i], view());
  });
  return element;
}
