// A table with one selected row, which the arrow keys move. Only the rows in sight exist, so any
// number of them costs the same.

/** @import {Child} from "./dom.js" */
import { button, fill, html } from "./dom.js";

const SPARE_ROWS = 6;
/** Browsers cannot scroll much further, so a longer table's scroll bar is scaled. */
const MAX_HEIGHT = 8_000_000;

/**
 * @typedef {object} Column
 * @property {string} title
 * @property {string} style The class of its cells.
 * @property {Child[]} [heading] To show in place of the title.
 * @property {(index: number) => Child | Child[]} draw
 * @property {() => void} [sort] For a click on its heading.
 * @property {"ascending" | "descending"} [order] If the rows are sorted by it.
 */

/**
 * @typedef {object} Handlers
 * @property {(index: number) => void} select For a key that moves the selection.
 * @property {(index: number) => void} open For a click or Enter.
 * @property {(start: number, end: number) => void} [show] Gets the rows that are in sight.
 */

export class Grid {
  /** @type {Column[]} */
  #columns = [];
  /** @type {number[]} What each column needs, in pixels, to cut nothing that it has shown. */
  #widths = [];
  #count = 0;
  #selected = -1;
  /** @type {Map<number, HTMLElement>} */
  #drawn = new Map();
  /** How far the rows are scrolled, and the scroll bar's place that stands for this. */
  #offset = 0;
  #scrollTop = 0;
  #head = html("div", { class: "row head", role: "row", "aria-rowindex": 1 });
  #body = html("div", { class: "rows", role: "rowgroup" });
  #name;
  #handlers;
  #rowHeight;

  /**
   * @param {string} name
   * @param {Handlers} handlers
   */
  constructor(name, handlers, rowHeight = 40) {
    this.#name = name;
    this.#handlers = handlers;
    this.#rowHeight = rowHeight;
    const attributes = { class: `grid ${name}`, role: "grid", "aria-label": name, tabindex: 0 };
    this.element = html("div", attributes, this.#head, this.#body);
    this.element.style.setProperty("--row-height", `${rowHeight}px`);
    this.element.addEventListener("scroll", () => this.#followScrollBar());
    this.element.addEventListener("wheel", (event) => this.#turn(event), { passive: false });
    this.element.addEventListener("keydown", (event) => this.#press(event));
    new ResizeObserver(() => this.#resize()).observe(this.element);
  }

  /**
   * @param {Column[]} columns
   * @param {number} count Of the rows.
   */
  show(columns, count) {
    const focused = [...this.#head.children].findIndex((cell) => cell.matches(":focus-within"));
    this.#columns = columns;
    this.#count = count;
    this.#forgetWidths();
    fill(this.#head, columns.map(this.#drawHeader, this));
    this.#head.children[focused]?.querySelector("button")?.focus();
    this.#body.style.height = `${Math.min(count * this.#rowHeight, MAX_HEIGHT)}px`;
    this.element.ariaRowCount = String(count + 1);
    this.redraw();
  }

  /** Draws the rows again, since what they hold has changed. */
  redraw() {
    this.#drawn.clear();
    fill(this.#body);
    this.#scrollTo(this.#offset);
  }

  /** @param {number} index It is brought into sight, unless it is -1. */
  select(index) {
    this.#drawn.get(this.#selected)?.setAttribute("aria-selected", "false");
    this.#drawn.get(index)?.setAttribute("aria-selected", "true");
    this.#selected = index;
    this.element.setAttribute("aria-activedescendant", `${this.#name}-${index}`);
    if (index < 0) return;
    const top = index * this.#rowHeight;
    const least = top + this.#rowHeight - this.#viewHeight;
    const nearest = Math.min(top, Math.max(this.#offset, least));
    const isFar = Math.abs(nearest - this.#offset) > this.#viewHeight;
    this.#scrollTo(isFar ? (top + least) / 2 : nearest);
  }

  get #viewHeight() {
    return Math.max(this.#rowHeight, this.element.clientHeight - this.#head.offsetHeight);
  }

  /** How far the rows move when the scroll bar moves by one pixel. */
  get #scale() {
    const height = this.#count * this.#rowHeight;
    return height > MAX_HEIGHT ? (height - this.#viewHeight) / (MAX_HEIGHT - this.#viewHeight) : 1;
  }

  /** @param {number} offset */
  #scrollTo(offset) {
    const most = this.#count * this.#rowHeight - this.#viewHeight;
    this.#offset = Math.max(0, Math.min(offset, most));
    this.element.scrollTop = this.#offset / this.#scale;
    this.#scrollTop = this.element.scrollTop;
    this.#drawRows();
  }

  #followScrollBar() {
    if (!this.element.checkVisibility() || this.element.scrollTop === this.#scrollTop) return;
    this.#scrollTop = this.element.scrollTop;
    this.#offset = this.#scrollTop * this.#scale;
    this.#drawRows();
  }

  /** @param {WheelEvent} event It must not skip rows, as a scaled scroll bar does. */
  #turn(event) {
    if (this.#scale === 1 || event.ctrlKey || event.shiftKey) return;
    event.preventDefault();
    this.element.scrollLeft += event.deltaX;
    this.#scrollTo(this.#offset + event.deltaY);
  }

  #resize() {
    if (!this.element.checkVisibility()) return;
    this.#forgetWidths();
    this.#scrollTo(this.#offset);
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    if (event.target !== this.element || event.altKey || event.metaKey || !this.#count) return;
    const page = Math.max(1, Math.floor(this.#viewHeight / this.#rowHeight));
    /** @type {Record<string, number | undefined>} */
    const moves = {
      ArrowUp: -1,
      ArrowDown: 1,
      PageUp: -page,
      PageDown: page,
      Home: -Infinity,
      End: Infinity,
    };
    const move = moves[event.key];
    const index = Math.min(Math.max(this.#selected + (move ?? 0), 0), this.#count - 1);
    if (move) this.#handlers.select(index);
    else if (event.key === "Enter") this.#handlers.open(index);
    else return;
    event.preventDefault();
  }

  /**
   * @param {number} column
   * @param {Record<string, string | undefined>} attributes
   * @param {Child | Child[]} content
   */
  #cell(column, attributes, content) {
    const style = `cell ${this.#columns[column].style}`;
    const element = html("div", { class: style, ...attributes }, content);
    element.style.minWidth = `var(--width-${column}, 0)`;
    return element;
  }

  /**
   * @param {Column} column
   * @param {number} position
   */
  #drawHeader({ title, heading, sort, order }, position) {
    const label = sort ? button("sort", heading ?? title, sort) : (heading ?? title);
    return this.#cell(position, { role: "columnheader", title, "aria-sort": order }, label);
  }

  /** @param {number} index */
  #drawRow(index) {
    const cells = this.#columns.map(({ draw }, i) =>
      this.#cell(i, { role: "gridcell" }, draw(index)),
    );
    const row = html("div", { class: "row", role: "row", id: `${this.#name}-${index}` }, cells);
    row.ariaRowIndex = String(index + 2);
    row.ariaSelected = String(index === this.#selected);
    row.addEventListener("click", () => this.#handlers.open(index));
    return row;
  }

  #drawRows() {
    const first = Math.floor(this.#offset / this.#rowHeight);
    const last = Math.ceil((this.#offset + this.#viewHeight) / this.#rowHeight);
    const start = Math.max(0, first - SPARE_ROWS);
    const end = Math.min(last + SPARE_ROWS, this.#count);
    for (const [index, row] of this.#drawn) {
      if (index >= start && index < end) continue;
      row.remove();
      this.#drawn.delete(index);
    }
    // From the last, so that each goes before the next, in the order that a screen reader follows.
    for (let index = end - 1; index >= start; index--) {
      const row = this.#drawn.get(index) ?? this.#drawRow(index);
      row.style.top = `${index * this.#rowHeight - this.#offset + this.#scrollTop}px`;
      if (!row.parentNode) this.#body.insertBefore(row, this.#drawn.get(index + 1) ?? null);
      this.#drawn.set(index, row);
    }
    this.#widen();
    this.#handlers.show?.(start, end);
  }

  #forgetWidths() {
    for (const i of this.#widths.keys()) this.element.style.removeProperty(`--width-${i}`);
    this.#widths = [];
  }

  /**
   * Widens each column that has more than it can hold, so that no number is ever cut. That takes
   * spare width from the others, which may then need to be widened too.
   */
  #widen() {
    const needed = this.#columns.map((_, i) => this.#widths[i] ?? 0);
    for (const row of [this.#head, ...this.#drawn.values()]) {
      [...row.children].forEach(({ scrollWidth, clientWidth }, i) => {
        if (scrollWidth > clientWidth) needed[i] = Math.max(needed[i], scrollWidth + 1);
      });
    }
    const grown = [...needed.keys()].filter((i) => needed[i] > (this.#widths[i] ?? 0));
    for (const i of grown) this.element.style.setProperty(`--width-${i}`, `${needed[i]}px`);
    this.#widths = needed;
    if (grown.length > 0) this.#widen();
  }
}
