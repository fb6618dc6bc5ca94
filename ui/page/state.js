// The page's one state. Events change it, and every view is drawn from it.

/** @import {Dataset} from "./dataset.js" */
/** @import {Failure} from "./failures.js" */
/** @import {Input} from "./uploads.js" */

/**
 * @typedef {object} Place Where the user is. The address keeps all of it.
 * @property {string} [tab]
 * @property {string} [key]
 * @property {string} [section] Of that key, if it is not "features".
 * @property {string} [filter] For the table of keys, as are the next two.
 * @property {string} [kind]
 * @property {string} [sort] A column's name, after a "-" if the order descends.
 * @property {string} [range] "whole", if plots keep their outliers.
 * @property {string} [record] Its number in the dataset.
 * @property {string} [problem] The id of the problem that this record has.
 * @property {string} [columns] The filter for the keys of records.
 * @property {string} [pane] "detail", if a narrow window shows that in place of the table.
 */

/**
 * @typedef {object} Task Work that the user waits for.
 * @property {string} title
 * @property {string} stage
 * @property {number} [share] That is done, if this is known.
 * @property {() => void} [cancel]
 */

/**
 * @typedef {object} State
 * @property {Place} place
 * @property {Dataset} [dataset] It stays open until another has been read.
 * @property {number} arrivals Counts the replies that brought records.
 * @property {"running" | "ended"} [search] For another record with the problem.
 * @property {Task} [task]
 * @property {Failure} [failure]
 * @property {Input} [input] What the user has chosen, if the page takes uploads.
 * @property {string[]} specs Those that the daemon serves.
 */

/** Browsers refuse to change the address as often as a held key repeats. */
const ADDRESS_DELAY_MS = 80;

/** @type {Readonly<State>} */
export let state = { place: placeInAddress(), arrivals: 0, specs: [] };
/** @type {(() => void)[]} */
const watchers = [];
/** @type {number | undefined} */
let addressTimer;

/** @returns {Place} */
function placeInAddress() {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

/** @param {Place} place */
function addressOf(place) {
  return `#${new URLSearchParams(Object.entries(place).filter(([, value]) => value !== undefined))}`;
}

function replaceAddress() {
  clearTimeout(addressTimer);
  addressTimer = undefined;
  history.replaceState(null, "", addressOf(state.place));
}

/** @param {Partial<State>} changes */
export function update(changes) {
  state = { ...state, ...changes };
  for (const watcher of watchers) watcher();
}

/**
 * Changes the place within the current entry of the history.
 * @param {Place} changes
 */
export function adjust(changes) {
  update({ place: { ...state.place, ...changes } });
  addressTimer ??= setTimeout(replaceAddress, ADDRESS_DELAY_MS);
}

/**
 * Goes to another place, from which Back returns.
 * @param {Place} changes
 */
export function go(changes) {
  const place = { ...state.place, ...changes };
  if (addressTimer !== undefined) replaceAddress();
  if (addressOf(place) !== addressOf(state.place)) history.pushState(null, "", addressOf(place));
  update({ place, search: undefined });
}

export function followHistory() {
  addEventListener("popstate", () => update({ place: placeInAddress(), search: undefined }));
}

/**
 * Draws now, and again whenever what it is drawn from has changed. Views are drawn in the order in
 * which they began to watch.
 * @param {(state: State) => unknown[] | undefined} inputsOf Nothing, while it cannot be drawn.
 * @param {(state: State) => void} draw
 */
export function watch(inputsOf, draw) {
  /** @type {unknown[] | undefined} */
  let drawn;
  function watcher() {
    const inputs = inputsOf(state);
    if (!inputs || drawn?.every((input, i) => input === inputs[i])) return;
    drawn = inputs;
    draw(state);
  }
  watchers.push(watcher);
  watcher();
}

export const TABS = ["keys", "records", "problems", "spec"];

/** @param {State} state */
export function tabOf({ place: { tab = "" }, dataset }) {
  if (TABS.includes(tab)) return tab;
  return dataset?.report.keys.length === 0 ? "problems" : "keys";
}

/**
 * Watches for a view of the dataset, which is drawn only while its tab is shown.
 * @param {string} tab
 * @param {(place: Place, dataset: Dataset) => unknown[]} inputsOf
 * @param {(place: Place, dataset: Dataset) => void} draw
 */
export function watchTab(tab, inputsOf, draw) {
  watch(
    ({ place, dataset }) =>
      dataset && tabOf(state) === tab ? [dataset, ...inputsOf(place, dataset)] : undefined,
    ({ place, dataset }) => dataset && draw(place, dataset),
  );
}
