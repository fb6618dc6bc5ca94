// A grid with a filter above it, and the selected row in full beside it. A narrow window has room
// for only one of the two.

/** @import {Child} from "./dom.js" */
/** @import {Grid} from "./grid.js" */
import { button, fill, html } from "./dom.js";
import { adjust, watch } from "./state.js";

/**
 * @param {string | undefined} filter
 * @returns {(name: string) => boolean} Whether it has every word of the filter, in any letter case.
 */
export function matcherFor(filter = "") {
  const words = filter.toLowerCase().split(/\s+/);
  return (name) => words.every((word) => name.toLowerCase().includes(word));
}

export class Browser {
  filter = html("input", {
    type: "search",
    placeholder: "Filter keys",
    "aria-label": "Filter keys",
    "aria-keyshortcuts": "/",
    spellcheck: "false",
  });
  tally = html("span", { class: "tally", role: "status" });
  detail = html("section", { class: "detail", "aria-label": "Details", tabindex: 0 });
  #back;

  /**
   * @param {string} name
   * @param {Grid} grid
   * @param {Child[]} tools
   */
  constructor(name, grid, ...tools) {
    function close() {
      adjust({ pane: undefined });
      grid.element.focus();
    }
    this.#back = button("back", `← All ${name}`, close);
    const toolbar = html("div", "toolbar", this.filter, tools, this.tally);
    const list = html("div", "list", toolbar, grid.element);
    this.element = html("div", `browser of-${name}`, list, this.detail);

    this.detail.addEventListener("keydown", ({ key }) => key === "Escape" && close());
    this.filter.addEventListener("keydown", (event) => {
      if (event.key !== "ArrowDown" && event.key !== "Enter") return;
      event.preventDefault();
      grid.element.focus();
    });
    watch(
      ({ place }) => [place.pane],
      ({ place }) => this.element.classList.toggle("is-open", place.pane === "detail"),
    );
  }

  /**
   * @param {(Child | Child[])[]} content
   * @param {boolean} keepsScroll
   */
  showDetail(content, keepsScroll) {
    const { scrollTop } = this.detail;
    fill(this.detail, this.#back, ...content);
    this.detail.scrollTop = keepsScroll ? scrollTop : 0;
  }
}
