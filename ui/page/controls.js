// The bar and the welcome of a page that takes uploads.

/** @import {ChosenFile} from "./drop.js" */
import { button, byId, fill, html } from "./dom.js";
import { acceptChoices, acceptDrops } from "./drop.js";
import { notice } from "./notice.js";
import { state, update, watch } from "./state.js";
import { ask, openFiles } from "./uploads.js";

/**
 * @param {Promise<ChosenFile[]>} dropped
 * @param {boolean} isBaseline
 */
async function takeDrop(dropped, isBaseline) {
  const title = "Nothing could be opened";
  try {
    const files = await dropped;
    if (files.length === 0) update({ failure: { title, lines: ["The folder has no files."] } });
    else await (isBaseline ? ask({ baseline: files }) : openFiles(files));
  } catch (error) {
    update({ failure: { title, lines: [String(error)] } });
  }
}

/**
 * A list shows what is open, so it goes back once a choice has failed or been cancelled.
 * @param {"spec" | "split"} name
 * @param {() => string[]} choices
 * @param {string} [none] The label for choosing none.
 */
function bindList(name, choices, none) {
  const list = byId(name, HTMLSelectElement);
  list.addEventListener("change", () => ask({ [name]: list.value || undefined }));
  watch(
    ({ input, specs, task }) => [input, specs, !task],
    ({ input, task }) => {
      if (task) return;
      const options = choices().map((each) => new Option(each, each));
      fill(list, none && new Option(none, ""), options).value = input?.[name] ?? "";
      byId(`${name}-choice`, HTMLElement).hidden = options.length === 0;
    },
  );
}

/** @returns {HTMLElement} The welcome. */
export function startControls() {
  const chooseFiles = acceptChoices("files", openFiles);
  const chooseFolder = acceptChoices("folder", openFiles);
  const chooseBaseline = acceptChoices("baseline", (baseline) => ask({ baseline }));
  const actions = {
    "choose-files": chooseFiles,
    "choose-folder": chooseFolder,
    "toggle-baseline": () =>
      state.input?.baseline.length ? ask({ baseline: [] }) : chooseBaseline(),
  };
  for (const [id, act] of Object.entries(actions)) {
    byId(id, HTMLElement).addEventListener("click", act);
  }
  acceptDrops(() => ({ files: !!state.input, baseline: !!state.dataset }), takeDrop);
  bindList("spec", () => state.specs, "no spec");
  bindList("split", () => state.input?.splits ?? []);
  watch(
    ({ input }) => [input],
    ({ input }) => {
      byId("controls", HTMLElement).hidden = !input;
      const toggle = byId("toggle-baseline", HTMLElement);
      toggle.hidden = !input?.files.length;
      toggle.textContent = input?.baseline.length ? "Remove the baseline" : "Add a baseline";
    },
  );

  const hasPlace = Object.keys(state.place).length > 0;
  return notice(
    "welcome",
    "Drop record files or a folder here",
    hasPlace
      ? "A browser forgets its files on reloading. Open them again to return to the same place."
      : "See their keys, their values, any record, and what is wrong with them.",
    html(
      "div",
      "controls",
      button("primary", "Choose files", chooseFiles),
      button("", "Choose a folder", chooseFolder),
    ),
    html("p", "muted", "They go to this daemon, which keeps nothing."),
  );
}
