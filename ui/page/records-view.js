// All the records, as a table with a column for each key.

/** @import {Dataset} from "./dataset.js" */
/** @import {Place} from "./state.js" */
import { Browser, matcherFor } from "./browser.js";
import { uiCommand } from "./commands.js";
import { button, fill, html, numberField, setValue } from "./dom.js";
import { stepToFault } from "./faults.js";
import { Grid } from "./grid.js";
import { columnsFor } from "./record-columns.js";
import { recordView } from "./record-view.js";
import { snippet } from "./snippet.js";
import { adjust, go, state, watchTab } from "./state.js";
import { counted, countText, visibleText } from "./text.js";

const MAX_COLUMNS = 30;

/**
 * @param {Place} place
 * @param {Dataset} dataset
 */
function selectedNumber({ record = "" }, { count }) {
  return /^\d+$/.test(record) && Number(record) < count ? Number(record) : 0;
}

/**
 * @param {Dataset} dataset
 * @param {number} shown
 */
function tallyOf({ records: { only }, count, report: { keys } }, shown) {
  const held = only && only.length < count ? `This page holds ${countText(only.length)} of ` : "";
  const columns = shown < keys.length ? `, ${shown} of ${counted(keys.length, "key")}` : "";
  return `${held}${counted(count, "record")}${columns}`;
}

/** The strip that names the problem, and steps through its records. Its buttons keep the focus. */
function faultStrip() {
  /** @param {1 | -1} direction */
  function step(direction) {
    const { dataset, place } = state;
    const number = dataset ? selectedNumber(place, dataset) : 0;
    const problem = dataset?.findProblem(place.problem, number);
    if (dataset && problem) stepToFault(dataset, problem, number, direction);
  }
  const words = html("span", "heading");
  const status = html("span", { class: "muted", role: "status" });
  const previous = button("previous", "← Previous", () => step(-1));
  const steppers = html(
    "span",
    "controls",
    status,
    previous,
    button("next", "Next →", () => step(1)),
  );
  const element = html("div", "fault", words, steppers);
  watchTab(
    "records",
    ({ problem }) => [problem, state.search],
    (place, dataset) => {
      const problem = dataset.findProblem(place.problem, -1);
      element.hidden = !problem;
      steppers.hidden = !dataset.source || !problem?.search;
      fill(
        status,
        state.search && (state.search === "running" ? "Searching…" : "There is no other that way."),
      );
      if (!problem) return;
      const { code, key, count, search } = problem;
      fill(
        words,
        html("span", "badge error", search === "damage" ? search : code),
        key !== undefined && html("span", "name", visibleText(key)),
        html(
          "span",
          "muted",
          search === "damage"
            ? dataset.report.damage
            : count !== undefined && counted(count, "record"),
        ),
      );
    },
  );
  return element;
}

/**
 * @param {Dataset} dataset
 * @param {number} number
 */
function missingRecord({ report }, number) {
  const hint = "A saved page holds only some records. This command reaches all of them";
  const names = {
    ...report.source,
    spec: report.checked_against === "schema" ? report.source.spec : null,
  };
  return [
    html("header", "", html("h2", "", `Record ${countText(number)}`)),
    snippet(hint, uiCommand(names)),
  ];
}

export function recordsView() {
  /** @param {number} row */
  function placeAt(row) {
    const number = state.dataset?.records.numberAt(row) ?? row;
    const isSame = String(number) === state.place.record;
    return { record: String(number), problem: isSame ? state.place.problem : undefined };
  }
  const grid = new Grid("records", {
    select: (row) => adjust(placeAt(row)),
    open: (row) => go({ ...placeAt(row), pane: "detail" }),
    show: (start, end) => state.dataset?.records.want({ start, end }),
  });
  const jump = numberField("Go to record", (number) => {
    const count = state.dataset?.count ?? 0;
    if (number >= count) return `The records are numbered from 0 to ${countText(count - 1)}.`;
    go({ record: String(number), problem: undefined, pane: "detail" });
  });
  const browser = new Browser("records", grid, jump);
  browser.filter.addEventListener("input", () =>
    adjust({ columns: browser.filter.value || undefined }),
  );
  const strip = faultStrip();

  watchTab(
    "records",
    ({ columns }) => [columns],
    ({ columns: filter = "" }, dataset) => {
      const matches = matcherFor(filter);
      const { keys } = dataset.report;
      const shown = keys.filter(({ key, counts }) => counts && matches(key)).slice(0, MAX_COLUMNS);
      setValue(browser.filter, filter);
      browser.filter.hidden = keys.length === 0;
      fill(browser.tally, tallyOf(dataset, shown.length));
      grid.show(columnsFor(dataset, shown), dataset.records.only?.length ?? dataset.count);
    },
  );
  watchTab(
    "records",
    () => [state.arrivals],
    () => grid.redraw(),
  );
  watchTab(
    "records",
    ({ record, pane }) => [record, pane],
    (place, dataset) => {
      const number = selectedNumber(place, dataset);
      grid.select(dataset.records.only?.indexOf(number) ?? number);
      if (dataset.count > 0) dataset.records.want({ whole: number });
    },
  );
  watchTab(
    "records",
    (place, dataset) => [
      place.record,
      place.columns,
      place.problem,
      dataset.records.whole(selectedNumber(place, dataset)),
    ],
    (place, dataset) => {
      const number = selectedNumber(place, dataset);
      const record = dataset.records.whole(number);
      // The last record stays, dimmed, until this one is here, so that the pane keeps its place.
      browser.detail.ariaBusy = String(!record && !!dataset.source);
      if (record) browser.showDetail(recordView(dataset, number, record, place), !place.problem);
      else if (!dataset.source && dataset.count > 0)
        browser.showDetail(missingRecord(dataset, number), false);
    },
  );
  return [strip, browser.element];
}
