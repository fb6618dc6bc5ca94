// Dialogs that show all of something large: a list, a tensor, a string or a picture.

/** @import {Child} from "./dom.js" */
/** @import {Column} from "./grid.js" */
/** @import {Bytes, Feature, Tensor, Value} from "./report.js" */
import { button, fill, html, numberField } from "./dom.js";
import { Grid } from "./grid.js";
import { picture } from "./pictures.js";
import { copyButton, saveButton } from "./snippet.js";
import { bytesOf, counted, countText, escaped, hexText, valueText } from "./text.js";

const ROW_HEIGHT = 28;
const BYTES_IN_ROW = 16;
const VALUES_IN_ROW = 8;
/** The browser lays out only those blocks of a long text that are in sight. */
const TEXT_BLOCK = /[\s\S]{1,20000}/gu;

/**
 * @param {string} title
 * @param {Child} about
 * @param {Child[]} tools
 * @param {HTMLElement} content
 */
function openDialog(title, about, tools, content) {
  const closer = button("", "Close", () => dialog.close());
  const words = html("div", "", html("h2", "name", title), html("span", "muted", about));
  const header = html("header", "", words, tools, closer);
  const dialog = html("dialog", { class: "viewer", "aria-label": title }, header, content);
  const listening = new AbortController();
  addEventListener("popstate", () => dialog.close(), { signal: listening.signal });
  dialog.addEventListener("click", ({ target }) => target === dialog && dialog.close());
  dialog.addEventListener("close", () => {
    listening.abort();
    dialog.remove();
  });
  document.body.append(dialog);
  dialog.showModal();
  content.focus();
}

/**
 * @typedef {object} Listing
 * @property {string} title
 * @property {string} about
 * @property {Column[]} columns
 * @property {number} count Of the items, which a jump is to.
 * @property {number} [inRow] The items in each row, if that is not one.
 * @property {(index: number) => void} [open]
 * @property {Child[]} tools
 */

/** @param {Listing} listing */
function openListing({ title, about, columns, count, inRow = 1, open, tools }) {
  /** @param {number} index */
  const select = (index) => grid.select(index);
  /** @param {number} index */
  function selectAndOpen(index) {
    select(index);
    open?.(index);
  }
  const grid = new Grid(
    `items-${document.querySelectorAll(".viewer").length}`,
    { select, open: selectAndOpen },
    ROW_HEIGHT,
  );
  const jump = numberField("Go to position", (position) => {
    if (position >= count) return `The last is ${countText(count - 1)}.`;
    select(Math.floor(position / inRow));
  });
  openDialog(title, about, [jump, ...tools], grid.element);
  grid.show(columns, Math.ceil(count / inRow));
  select(0);
}

/**
 * @param {string} title
 * @param {(index: number) => number} numberOf
 * @returns {Column}
 */
function numberColumn(title, numberOf) {
  return { title, style: "index", draw: (index) => html("span", "", countText(numberOf(index))) };
}

/**
 * @param {string} title
 * @param {(index: number) => Child | Child[]} draw
 * @returns {Column}
 */
function wideColumn(title, draw) {
  return { title, style: "datum is-wide", draw };
}

/**
 * A value in a cell: a number is never cut, and a string may be.
 * @param {Value} value
 */
function valueCell(value) {
  return (
    picture(value) ?? html("span", typeof value === "object" ? "clipped" : "", valueText(value))
  );
}

/**
 * A value as the clipboard gets it, with nothing escaped or left out.
 * @param {Value} value
 * @returns {string}
 */
function copiedText(value) {
  if (typeof value !== "object") return valueText(value);
  if (value.kind === "tensor") return value.values.map(copiedText).join(" ");
  return typeof value.start === "string" ? value.start : hexText(bytesOf(value.start));
}

/**
 * @param {string} title
 * @param {Value[]} values
 */
export function openValues(title, values) {
  openListing({
    title,
    about: counted(values.length, "value"),
    columns: [numberColumn("#", (i) => i), wideColumn("Value", (i) => valueCell(values[i]))],
    count: values.length,
    open: (i) => openValue(`${title}, value ${i}`, values[i]),
    tools: [copyButton(() => values.map(copiedText).join("\n"))],
  });
}

/**
 * @param {string} title
 * @param {Feature[]} features
 * @param {"step" | "example"} noun
 */
export function openFeatures(title, features, noun) {
  /** @param {number} index */
  function start(index) {
    const { values } = features[index];
    const more = values.length > VALUES_IN_ROW && html("span", "count", countText(values.length));
    return [more, ...values.slice(0, VALUES_IN_ROW).map(valueCell)];
  }
  const lines = () => features.map(({ values }) => values.map(copiedText).join("\t"));
  openListing({
    title,
    about: counted(features.length, noun),
    columns: [numberColumn("#", (i) => features[i].index), wideColumn("Values", start)],
    count: features.length,
    open: (i) => openValues(`${title}, ${noun} ${features[i].index}`, features[i].values),
    tools: [copyButton(() => lines().join("\n"))],
  });
}

/**
 * @param {number} index
 * @param {number[]} shape
 */
function coordinatesOf(index, shape) {
  const coordinates = shape.toReversed().map((size) => {
    const coordinate = index % size;
    index = Math.floor(index / size);
    return coordinate;
  });
  return `[${coordinates.reverse().join(", ")}]`;
}

/**
 * @param {string} title
 * @param {Tensor} tensor
 */
function openTensor(title, tensor) {
  const { values, shape } = tensor;
  openListing({
    title,
    about: `${valueText(tensor)}, ${counted(values.length, "value")}`,
    columns: [
      numberColumn("#", (i) => i),
      { title: "Index", style: "datum", draw: (i) => html("span", "", coordinatesOf(i, shape)) },
      wideColumn("Value", (i) => valueCell(values[i])),
    ],
    count: values.length,
    tools: [copyButton(() => values.map(copiedText).join("\n"))],
  });
}

/**
 * @param {string} title
 * @param {Bytes} value
 */
function openBinary(title, value) {
  const bytes = bytesOf(value.start);
  /** @param {number} row */
  const rowText = (row) => hexText(bytes.subarray(row * BYTES_IN_ROW, (row + 1) * BYTES_IN_ROW));
  openListing({
    title,
    about: counted(value.size, "byte"),
    columns: [
      numberColumn("Offset", (row) => row * BYTES_IN_ROW),
      wideColumn("Bytes", (row) => html("span", "", rowText(row))),
    ],
    count: bytes.length,
    inRow: BYTES_IN_ROW,
    tools: [copyButton(() => copiedText(value)), saveButton(bytes, "value.bin")],
  });
}

/**
 * @param {string} title
 * @param {Bytes} value
 * @param {HTMLImageElement} image
 */
function openPicture(title, value, image) {
  const about = html("span", "", valueText(value));
  image.addEventListener("load", () => fill(about, image.title));
  const saver = saveButton(bytesOf(value.start), `picture.${value.kind}`);
  openDialog(title, about, [saver], html("div", { class: "whole", tabindex: 0 }, image));
}

/**
 * A number needs no dialog, and gets none.
 * @param {string} title
 * @param {Value} value
 */
export function openValue(title, value) {
  if (typeof value !== "object") return;
  if (value.kind === "tensor") return openTensor(title, value);
  const image = picture(value);
  if (image) return openPicture(title, value, image);
  if (typeof value.start !== "string") return openBinary(title, value);
  const blocks = escaped(value.start, "\n\t").match(TEXT_BLOCK) ?? [];
  const text = html(
    "pre",
    { class: "whole", tabindex: 0 },
    blocks.map((block) => html("div", "", block)),
  );
  openDialog(title, counted(value.size, "byte"), [copyButton(() => copiedText(value))], text);
}
