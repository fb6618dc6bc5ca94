// Steps through the records that have a problem.

/** @import {Dataset} from "./dataset.js" */
/** @import {Problem} from "./report.js" */
import { problemId } from "./dataset.js";
import { failureOf } from "./failures.js";
import { go, state, update } from "./state.js";

let search = new AbortController();
/** @type {{dataset?: Dataset, id?: string, numbers: number[]}} The last reply, which has no gap. */
let found = { numbers: [] };

/**
 * Shows a record with its problem, whatever hid the key before.
 * @param {number} number
 * @param {Problem} problem
 */
export function goToFault(number, problem) {
  const id = problemId(problem);
  go({ tab: "records", record: String(number), problem: id, columns: undefined, pane: "detail" });
}

/**
 * @param {Dataset} dataset
 * @param {Problem} problem
 * @param {number} number Where to start.
 * @param {1 | -1} direction
 * @param {AbortSignal} signal
 * @returns {Promise<number[]>} The nearest records at fault, in ascending order.
 */
async function searchFrom(dataset, problem, number, direction, signal) {
  const { source } = dataset;
  while (source && number >= 0 && number < dataset.count) {
    const { file, shard, index } = dataset.locate(number);
    const most = source.searchedAtOnce(shard);
    const from = direction > 0 ? index : Math.max(shard.first, index + 1 - most);
    const to = direction > 0 ? Math.min(shard.first + shard.records, index + most) : index + 1;
    const indexes = await source.faults(file, from, to, problem, direction < 0, signal);
    if (indexes.length > 0) return indexes.map((each) => number + each - index);
    number += direction * (to - from);
  }
  return [];
}

/**
 * Goes to the nearest record in that direction that has the problem.
 * @param {Dataset} dataset
 * @param {Problem} problem
 * @param {number} number Of the record to leave, or -1 to find the first.
 * @param {1 | -1} direction
 */
export async function stepToFault(dataset, problem, number, direction) {
  search.abort();
  search = new AbortController();
  const { signal } = search;
  const id = problemId(problem);
  const known = found.dataset === dataset && found.id === id ? found.numbers.indexOf(number) : -1;
  const neighbour = known < 0 ? undefined : found.numbers[known + direction];
  if (neighbour !== undefined) return goToFault(neighbour, problem);

  const { place } = state;
  update({ search: "running" });
  try {
    const numbers = await searchFrom(dataset, problem, number + direction, direction, signal);
    found = { dataset, id, numbers };
    const nearest = numbers.at(direction > 0 ? 0 : -1);
    if (state.place !== place || state.dataset !== dataset) update({ search: undefined });
    else if (nearest === undefined) update({ search: "ended" });
    else goToFault(nearest, problem);
  } catch (error) {
    if (signal.aborted) return;
    const retry = () => stepToFault(dataset, problem, number, direction);
    update({ search: undefined, failure: failureOf(error, { retry }) });
  }
}
