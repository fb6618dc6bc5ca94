// All the keys, to sort and filter.

/** @import {Dataset} from "./dataset.js" */
/** @import {Column} from "./grid.js" */
/** @import {KeyColumn} from "./key-columns.js" */
/** @import {Key} from "./report.js" */
/** @import {Place} from "./state.js" */
import { Browser, matcherFor } from "./browser.js";
import { keyPlace, SECTIONS } from "./dataset.js";
import { fill, html, setValue } from "./dom.js";
import { Grid } from "./grid.js";
import { columnsOf, oddities, presenceOf } from "./key-columns.js";
import { keyView } from "./key-view.js";
import { adjust, go, state, watchTab } from "./state.js";
import { counted, countText } from "./text.js";

const NATURAL = new Intl.Collator("en", { numeric: true });

/**
 * The kinds of key that there are to choose from.
 * @param {Dataset} dataset
 */
function kindsOf(dataset) {
  const { keys } = dataset.report;
  /** @type {Record<string, (key: Key) => unknown>} */
  const kinds = {};
  for (const type of ["int64", "float", "string", "unknown"])
    kinds[type] = (key) => key.type === type;
  kinds["of mixed types"] = ({ type }) => type.includes("/");
  for (const each of SECTIONS)
    kinds[`${dataset.nounFor(each)}s`] = ({ section }) => section === each;
  kinds["not always present"] = (key) => presenceOf(key) < 1 || key.counts?.no_kind;
  kinds["with NaN"] = ({ counts }) => counts?.nan;
  kinds["with infinities"] = ({ counts }) => counts?.infinite;
  kinds["with problems"] = (key) => dataset.remarksOn(key).problems.length;
  return new Map(Object.entries(kinds).filter(([, has]) => keys.some(has) && !keys.every(has)));
}

/**
 * @param {KeyColumn[]} columns
 * @param {string | undefined} sort As the address has it.
 */
function orderOf(columns, sort = "-drift") {
  const column = columns.find(({ name }) => sort === name || sort === `-${name}`);
  return { column: column ?? columns[0], isDescending: !!column && sort.startsWith("-") };
}

/**
 * @param {Key[]} keys
 * @param {ReturnType<typeof orderOf>} order
 */
function sorted(keys, { column: { sortsBy = () => 0 }, isDescending }) {
  const sign = isDescending ? -1 : 1;
  return keys.toSorted((first, second) => {
    const [a, b] = [sortsBy(first), sortsBy(second)];
    return sign * (typeof a === "number" ? a - Number(b) : NATURAL.compare(a, String(b)));
  });
}

export function keysView() {
  // These follow from the state, and are kept only to save working them out again.
  /** @type {KeyColumn[]} */
  let columns = [];
  /** @type {ReturnType<typeof kindsOf>} */
  let kinds = new Map();
  /** @type {Key[]} */
  let rows = [];

  /**
   * @param {Place} place
   * @returns {Key | undefined} The key of the address, or else the first in the table.
   */
  function selected({ key, section = "features" }) {
    return rows.find((row) => row.key === key && row.section === section) ?? rows[0];
  }

  /**
   * @param {KeyColumn} column
   * @param {ReturnType<typeof orderOf>} order
   * @returns {Column}
   */
  function gridColumn(column, order) {
    const isSorted = column === order.column;
    const descends = isSorted ? !order.isDescending : column.startsDescending;
    const sort = () =>
      adjust({ ...keyPlace(selected(state.place)), sort: `${descends ? "-" : ""}${column.name}` });
    return {
      title: column.title,
      style: column.name,
      draw: (row) => column.draw(rows[row]),
      sort: column.sortsBy && sort,
      order: isSorted ? (order.isDescending ? "descending" : "ascending") : undefined,
    };
  }

  const grid = new Grid("keys", {
    select: (row) => adjust(keyPlace(rows[row])),
    open: (row) => go({ ...keyPlace(rows[row]), pane: "detail" }),
  });
  const kind = html("select", { "aria-label": "Kind of key" });
  const browser = new Browser("keys", grid, kind);
  kind.addEventListener("change", () => adjust({ kind: kind.value || undefined }));
  browser.filter.addEventListener("input", () => {
    const filter = browser.filter.value;
    const exact = state.dataset?.findKey(filter);
    adjust({ filter: filter || undefined, ...(exact && keyPlace(exact)) });
  });

  watchTab(
    "keys",
    () => [],
    (_, dataset) => {
      columns = columnsOf(dataset);
      kinds = kindsOf(dataset);
      fill(
        kind,
        new Option("All keys", ""),
        [...kinds.keys()].map((name) => new Option(name, name)),
      );
      kind.hidden = kinds.size === 0;
    },
  );
  watchTab(
    "keys",
    (place) => [place.filter, place.kind, place.sort],
    ({ filter = "", kind: chosen = "", sort }, { report: { keys } }) => {
      const [matches, isOfKind] = [matcherFor(filter), kinds.get(chosen)];
      const order = orderOf(columns, sort);
      const isOdd = (/** @type {Key} */ key) =>
        oddities(key).some((word) => word.toLowerCase() === filter.toLowerCase());
      rows = sorted(
        keys.filter((key) => (matches(key.key) || isOdd(key)) && (!isOfKind || isOfKind(key))),
        order,
      );
      setValue(browser.filter, filter);
      setValue(kind, isOfKind ? chosen : "");
      const part = rows.length < keys.length ? `${countText(rows.length)} of ` : "";
      fill(browser.tally, part, counted(keys.length, "key"));
      grid.show(
        columns.map((column) => gridColumn(column, order)),
        rows.length,
      );
    },
  );
  watchTab(
    "keys",
    (place) => [rows, selected(place), place.pane],
    (place) => grid.select(rows.indexOf(/** @type {Key} */ (selected(place)))),
  );
  /** @type {Key | undefined} */
  let shown;
  watchTab(
    "keys",
    (place) => [selected(place), place.range],
    (place, dataset) => {
      const key = selected(place);
      const why =
        dataset.report.keys.length > 0
          ? "Nothing matches."
          : "These records have no keys. Problems says why.";
      browser.showDetail(
        key ? keyView(dataset, key, place.range === "whole") : [html("p", "muted", why)],
        key === shown,
      );
      shown = key;
    },
  );
  return browser.element;
}
