// The columns of the table of records.

/** @import {Dataset} from "./dataset.js" */
/** @import {Child} from "./dom.js" */
/** @import {Column} from "./grid.js" */
/** @import {Field, Key, StoredRecord} from "./report.js" */
import { abridge } from "./abridge.js";
import { html } from "./dom.js";
import { fieldOf, picture } from "./pictures.js";
import { messageText } from "./record-view.js";
import { countText, sizeText, valueText, visibleText } from "./text.js";

const HEADING_WIDTH = 26;
const CELL_WIDTH = 28;
const VALUES_IN_CELL = 3;
/** How much of a string is compared with those in the rows beside it. */
const COMPARED_CHARACTERS = 300;

/** @param {Field | undefined} field */
function firstValues(field) {
  const features = field?.features.slice(0, VALUES_IN_CELL) ?? [];
  return features.flatMap(({ values }) => values.slice(0, VALUES_IN_CELL)).slice(0, VALUES_IN_CELL);
}

/**
 * As many values as fit, and at least one. A number is whole, and a long string keeps what tells it
 * from the strings above and below it.
 * @param {(Field | undefined)[]} fields The cell's, and then its neighbours'.
 * @returns {Child[]}
 */
function fieldCell([field, ...neighbours]) {
  const values = firstValues(field);
  if (!field || values.length === 0) return [html("span", "muted", "–")];
  const count = field.value_count > 1 && html("span", "count", countText(field.value_count));
  const pictures = values.flatMap((value) => picture(value) ?? []);
  if (pictures.length > 0) return [count, ...pictures];
  const compared = [...values, ...neighbours.flatMap(firstValues)];
  const whole = compared.map((value) => valueText(value, COMPARED_CHARACTERS));
  const texts = abridge(whole, CELL_WIDTH).slice(0, values.length);
  while (texts.length > 1 && texts.join(", ").length > CELL_WIDTH) texts.pop();
  if (texts.length < field.value_count) texts.push("…");
  return [count, html("span", "", texts.join(", "))];
}

/**
 * @param {Dataset} dataset
 * @param {number} row
 */
function recordAt({ records }, row) {
  return records.row(records.numberAt(row));
}

/**
 * @param {Dataset} dataset
 * @param {Key[]} keys
 * @returns {Column[]}
 */
function keyColumns(dataset, keys) {
  const titles = keys.map(({ key }) => visibleText(key));
  const headings = abridge(titles, HEADING_WIDTH);
  const hasSections = dataset.report.keys.some(({ section }) => section !== "features");
  return keys.map((key, i) => ({
    title: titles[i],
    style: "datum",
    heading: [
      hasSections && html("small", "", dataset.nounFor(key.section)),
      html("span", "", headings[i]),
    ],
    draw(row) {
      const records = [row, row - 1, row + 1].map((each) => recordAt(dataset, each));
      return (
        records[0]?.fields && fieldCell(records.map((record) => record && fieldOf(record, key)))
      );
    },
  }));
}

/**
 * @param {Dataset} dataset
 * @param {Key[]} keys
 * @returns {Column[]}
 */
export function columnsFor(dataset, keys) {
  /** @param {number} row */
  function numberCell(row) {
    const marks = recordAt(dataset, row)?.damage ? { class: "badge error", title: "Damaged" } : {};
    return html("span", marks, countText(dataset.records.numberAt(row)));
  }
  /**
   * @param {string} title
   * @param {(record: StoredRecord) => string} textOf
   * @returns {Column}
   */
  const column = (title, textOf, isWide = false) => ({
    title,
    style: isWide ? "datum is-wide" : "datum",
    draw(row) {
      const record = recordAt(dataset, row);
      return record && !record.damage && html("span", isWide ? "clipped" : "", textOf(record));
    },
  });
  const { examples, records, records_with_keys: keyed } = dataset.report;
  const listSize = column("Examples", (record) => countText(record.examples ?? 0));
  const plain = [
    column("Size", ({ size = 0 }) => sizeText(size)),
    column("Content", messageText, true),
  ];
  return [
    { title: "#", style: "index", draw: numberCell },
    ...(examples === undefined ? [] : [listSize]),
    ...keyColumns(dataset, keys),
    ...(keyed < records || keys.length === 0 ? plain : []),
  ];
}
