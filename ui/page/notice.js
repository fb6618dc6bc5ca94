// What is said in place of a report, or above one: a welcome, progress or a failure.

/** @import {Child} from "./dom.js" */
/** @import {Failure} from "./failures.js" */
import { button, fill, html } from "./dom.js";
import { snippet } from "./snippet.js";
import { state, update, watch } from "./state.js";
import { askForToken } from "./token.js";

/**
 * @param {"welcome" | "busy" | "failure"} kind
 * @param {string} title
 * @param {Child[]} parts A string is a paragraph.
 */
export function notice(kind, title, ...parts) {
  return html(
    "div",
    { class: `notice ${kind}`, role: kind === "failure" && "alert" },
    html("h2", "", title),
    parts.map((part) => (typeof part === "string" ? html("p", "", part) : part)),
  );
}

/**
 * @param {Failure} failure
 * @param {boolean} canDismiss
 */
function failureNotice({ title, lines, retry, command, needsToken }, canDismiss) {
  const dismiss = () => update({ failure: undefined });
  function act() {
    dismiss();
    retry?.();
  }
  const buttons = html(
    "div",
    "controls",
    needsToken && button("primary", "Enter the token", askForToken),
    retry && !needsToken && button("primary", "Try again", act),
    canDismiss && button("", "Dismiss", dismiss),
  );
  const offer = command && snippet(command.title, command.text);
  return notice("failure", title, ...lines, buttons, offer);
}

/** Its elements last, so that Cancel keeps the focus while the progress moves. */
function taskNotice() {
  const bar = html("progress", { "aria-label": "Progress" });
  const stage = html("p", "muted");
  const cancel = button("", "Cancel", () => state.task?.cancel?.());
  const element = notice("busy", "", bar, stage, html("div", "controls", cancel));
  watch(
    ({ task }) => [task],
    ({ task }) => {
      element.hidden = !task;
      if (!task) return;
      fill(element.children[0], task.title);
      fill(stage, task.stage);
      cancel.hidden = !task.cancel;
      if (task.share === undefined) bar.removeAttribute("value");
      else bar.value = task.share;
    },
  );
  return element;
}

/** They fill the page, or are a strip above the report if one is open. */
export function noticesView() {
  const failed = html("div", "failed");
  const element = html("div", "notices", taskNotice(), failed);
  watch(
    ({ failure, dataset, input }) => [failure, dataset, input],
    ({ failure, dataset, input }) => {
      element.classList.toggle("is-strip", !!dataset);
      fill(failed, failure && failureNotice(failure, !!(dataset || input)));
    },
  );
  return element;
}
