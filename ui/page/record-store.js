// The records that the page holds. It fetches those that the views want and it lacks.

/** @import {Dataset} from "./dataset.js" */
/** @import {StoredRecord} from "./report.js" */
/** @import {Source} from "./sources.js" */
import { failureOf } from "./failures.js";
import { state, update } from "./state.js";

const ROWS_AT_ONCE = 100;
const MAX_ROWS = 1000;

export class RecordStore {
  /** @type {Map<number, StoredRecord>} Those that came with the report. */
  #first = new Map();
  /** @type {Map<number, StoredRecord>} Brief ones, oldest first. */
  #rows = new Map();
  /** @type {{number: number, record: StoredRecord} | undefined} */
  #whole;
  #wanted = { start: 0, end: 0, whole: -1 };
  #isFetching = false;
  #dataset;

  /** @param {Dataset} dataset */
  constructor(dataset) {
    this.#dataset = dataset;
    for (const record of dataset.report.first_records) {
      const number = dataset.numberOf(record);
      if (number !== undefined) this.#first.set(number, record);
    }
    /** The numbers of the only records that can be reached, if there is nowhere to ask for more. */
    this.only = dataset.source ? undefined : [...this.#first.keys()].sort((a, b) => a - b);
  }

  /**
   * A table has a row for each record that can be reached.
   * @param {number} row
   */
  numberAt(row) {
    return this.only ? (this.only[row] ?? -1) : row;
  }

  /**
   * The record, which may be brief.
   * @param {number} number
   */
  row(number) {
    return this.#first.get(number) ?? this.#rows.get(number);
  }

  /**
   * As much of the record as can be had, once it is here.
   * @param {number} number
   */
  whole(number) {
    if (this.#whole?.number === number) return this.#whole.record;
    const row = this.row(number);
    return row?.is_brief && this.#dataset.source ? undefined : row;
  }

  /** @param {{start?: number, end?: number, whole?: number}} wanted Rows, or a whole record. */
  want(wanted) {
    Object.assign(this.#wanted, wanted);
    const { source } = this.#dataset;
    if (!source || this.#isFetching) return;
    this.#isFetching = true;
    queueMicrotask(() => this.#fetchWanted(source)); // By then, every view has said what it wants.
  }

  /**
   * One request runs at a time, so a fast scroll asks only for where it has got to.
   * @param {Source} source
   */
  async #fetchWanted(source) {
    try {
      while ((await this.#fetchWhole(source)) || (await this.#fetchRows(source))) {
        update({ arrivals: state.arrivals + 1 });
      }
    } catch (error) {
      const failure = failureOf(error, { retry: () => this.want({}) });
      if (state.dataset === this.#dataset) update({ failure });
    }
    this.#isFetching = false;
  }

  /**
   * Gives at least one record, and none of the next file.
   * @param {Source} source
   * @param {number} number
   * @param {number} count
   * @param {boolean} isBrief
   */
  async #fetch(source, number, count, isBrief) {
    const { file, shard, index } = this.#dataset.locate(number);
    const end = Math.min(index + count, shard.first + shard.records);
    const records = await source.records(file, index, end, isBrief);
    if (records.length === 0) throw new Error(`${shard.name} no longer has a record ${index}`);
    return records;
  }

  /** @param {Source} source */
  async #fetchWhole(source) {
    const number = this.#wanted.whole;
    if (number < 0 || this.whole(number)) return false;
    const [record] = await this.#fetch(source, number, 1, false);
    this.#whole = { number, record };
    return true;
  }

  /** @param {Source} source */
  async #fetchRows(source) {
    const { start, end } = this.#wanted;
    let number = start;
    while (number < end && this.row(number)) number++;
    if (number >= end) return false;
    const records = await this.#fetch(source, number, ROWS_AT_ONCE, true);
    for (const record of records) this.#rows.set(number++, record);
    for (const oldest of this.#rows.keys()) {
      if (this.#rows.size > MAX_ROWS) this.#rows.delete(oldest);
    }
    return true;
  }
}
