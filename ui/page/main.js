// Where the page starts. A saved page holds its report, and a served one asks the daemon.

import { startControls } from "./controls.js";
import { Dataset } from "./dataset.js";
import { byId, fill } from "./dom.js";
import { noticesView } from "./notice.js";
import { reportView } from "./report-view.js";
import { startServedPage } from "./served.js";
import { adjust, followHistory, state, tabOf, update, watch } from "./state.js";
import { startTokenDialog } from "./token.js";

/** @param {string} selector */
function firstInSight(selector) {
  const found = [...document.querySelectorAll(selector)].find((each) => each.checkVisibility());
  return found instanceof HTMLElement ? found : undefined;
}

/** @param {KeyboardEvent} event */
function focusFilterOnSlash(event) {
  const isTyping = event.target instanceof HTMLInputElement && event.target.type !== "checkbox";
  if (event.key !== "/" || isTyping || !state.dataset || firstInSight("dialog")) return;
  event.preventDefault();
  adjust({ tab: tabOf(state) === "records" ? "records" : "keys", pane: undefined });
  const filter = firstInSight("input[type=search]");
  filter?.focus();
  if (filter instanceof HTMLInputElement) filter.select();
}

/** If drawing has removed or hidden what had the focus, the main thing in sight gets it. */
function keepFocus() {
  watch(
    (current) => [current],
    () => {
      const focused = document.activeElement;
      if (focused && focused !== document.body && focused.checkVisibility()) return;
      const heir =
        firstInSight(".notices button") ??
        firstInSight(".welcome button, .panel .grid, .detail, .sheet");
      heir?.focus({ preventScroll: true });
    },
  );
}

const welcome = startControls();
watch(
  ({ input, dataset, task, failure }) => [input, dataset, task, failure],
  ({ input, dataset, task, failure }) => {
    welcome.hidden = !input || !!(dataset || task || failure);
  },
);
fill(byId("main", HTMLElement), noticesView(), welcome, reportView());
startTokenDialog();
keepFocus();
followHistory();
document.addEventListener("keydown", focusFilterOnSlash);

const saved = document.getElementById("report");
if (saved) update({ dataset: new Dataset(JSON.parse(saved.textContent)) });
else startServedPage();
