// Tabs, as the ARIA pattern has them: one stop for Tab, and the arrow keys between them.

import { button, html } from "./dom.js";
import { go, state, TABS, tabOf, watch } from "./state.js";

/** @param {string} tab */
function show(tab) {
  go({ tab, pane: undefined });
}

/** Gives a button and an empty panel for each of TABS. */
export function tabsView() {
  const buttons = TABS.map((name) =>
    button({ role: "tab", id: `tab-${name}`, "aria-controls": `panel-${name}` }, "", () =>
      show(name),
    ),
  );
  const panels = TABS.map((name) =>
    html("div", {
      class: "panel",
      role: "tabpanel",
      id: `panel-${name}`,
      "aria-labelledby": `tab-${name}`,
    }),
  );
  const list = html("div", { class: "tabs", role: "tablist" }, buttons);

  list.addEventListener("keydown", (event) => {
    const count = TABS.length;
    const now = TABS.indexOf(tabOf(state));
    /** @type {Record<string, number | undefined>} */
    const targets = { ArrowLeft: now + count - 1, ArrowRight: now + 1, Home: 0, End: count - 1 };
    const target = targets[event.key];
    if (target === undefined || event.altKey || event.metaKey) return;
    event.preventDefault();
    show(TABS[target % count]);
    buttons[target % count].focus();
  });
  watch(
    (current) => [tabOf(current)],
    (current) => {
      TABS.forEach((name, index) => {
        const isShown = name === tabOf(current);
        buttons[index].ariaSelected = String(isShown);
        buttons[index].tabIndex = isShown ? 0 : -1;
        panels[index].hidden = !isShown;
      });
    },
  );
  return { list, buttons, panels };
}
