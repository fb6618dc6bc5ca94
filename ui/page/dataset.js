// A report, with the means to look up its keys and problems, and to number and fetch its records.

/** @import {Drift, Key, Origin, Problem, Report, Section} from "./report.js" */
/** @import {Source} from "./sources.js" */
import { RecordStore } from "./record-store.js";

/** @type {Section[]} */
export const SECTIONS = ["features", "feature_lists", "example_features"];

/** @typedef {{drift: Drift[], problems: {problem: Problem, severity: string}[]}} Remarks */

/**
 * Problems with one id share one search for their records.
 * @param {Problem} problem
 */
export function problemId({ search, code, section, key }) {
  return [search ?? code, section, key].filter((part) => part !== undefined).join(":");
}

/**
 * A key, as the address names it.
 * @param {Key | undefined} key
 */
export function keyPlace(key) {
  return { key: key?.key, section: key?.section === "features" ? undefined : key?.section };
}

export class Dataset {
  /** @type {Map<string, Key>} */
  #keys = new Map();
  /** @type {Map<Key, Remarks>} */
  #remarks = new Map();
  /** @type {number[]} The number of each file's first record. */
  #starts = [];
  /** Of the records, with damaged ones. */
  count = 0;

  /**
   * @param {Report} report
   * @param {Source} [source] A saved page has none.
   */
  constructor(report, source) {
    this.report = report;
    this.source = source;
    for (const { records } of report.files) {
      this.#starts.push(this.count);
      this.count += records;
    }
    for (const key of report.keys) this.#keys.set(`${key.section} ${key.key}`, key);
    for (const drift of report.drift ?? []) {
      const key = this.findKey(drift.key, drift.section);
      if (key) this.remarksOn(key).drift.push(drift);
    }
    for (const { problems, severity } of report.problems) {
      for (const problem of problems) {
        const key = this.findKey(problem.key, problem.section);
        if (key) this.remarksOn(key).problems.push({ problem, severity });
      }
    }
    this.records = new RecordStore(this);
  }

  /**
   * @param {string | undefined} name
   * @param {string} [section] By default, the first that has the name.
   */
  findKey(name, section) {
    if (name === undefined) return undefined;
    const sections = section ? [section] : SECTIONS;
    return sections.map((each) => this.#keys.get(`${each} ${name}`)).find(Boolean);
  }

  /** @param {Key} key */
  remarksOn(key) {
    const remarks = this.#remarks.get(key) ?? { drift: [], problems: [] };
    this.#remarks.set(key, remarks);
    return remarks;
  }

  /**
   * The problem with that id, and of several the one whose first record has this number.
   * @param {string | undefined} id
   * @param {number} number
   */
  findProblem(id, number) {
    if (!id) return undefined;
    const found = this.report.problems
      .flatMap(({ problems }) => problems)
      .filter((problem) => problemId(problem) === id);
    return found.find(({ first }) => first && this.numberOf(first) === number) ?? found.at(0);
  }

  /**
   * @param {Origin} origin
   * @returns {number | undefined} The record's number in the dataset.
   */
  numberOf({ file, record }) {
    const { files } = this.report;
    const found = files.findIndex(
      ({ name, first, records }) => name === file && record >= first && record < first + records,
    );
    return found < 0 ? undefined : this.#starts[found] + record - files[found].first;
  }

  /**
   * A record's file, by its position, and the record's index there.
   * @param {number} number
   */
  locate(number) {
    const file = this.#starts.findLastIndex((start) => start <= number);
    const shard = this.report.files[file];
    return { file, shard, index: shard.first + number - this.#starts[file] };
  }

  /** @param {Section} section */
  nounFor(section) {
    if (section === "feature_lists") return "feature list";
    if (section === "example_features") return "example feature";
    return this.report.examples === undefined ? "feature" : "context feature";
  }
}
