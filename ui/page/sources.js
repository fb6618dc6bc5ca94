// Where records come from: the files of `exampled ui`, or parts of the user's files, sent again.

/** @import {ChosenFile} from "./drop.js" */
/** @import {Problem, Report, Shard, StoredRecord} from "./report.js" */
import { call } from "./daemon.js";

/** What one request searches, where a file can be read in parts. */
const SEARCHED_RECORDS = 100_000;
const SEARCHED_MARKS = 8;
const TYPES = ["int64", "float", "string"];

/** @typedef {{from: number, to: number} & Record<string, string | number | boolean | undefined>} Query */

/** `file` is a position in the report's files, and a range is of that file's indexes. */
export class Source {
  #report;
  #uploads;

  /**
   * @param {Report} report
   * @param {ChosenFile[]} [uploads] One for each of the report's files, unless the daemon has them.
   */
  constructor(report, uploads) {
    this.#report = report;
    this.#uploads = uploads;
  }

  /**
   * @param {number} file
   * @param {number} from
   * @param {number} to
   * @param {boolean} isBrief
   * @returns {Promise<StoredRecord[]>} The first of that range.
   */
  records(file, from, to, isBrief) {
    return this.#ask("ui/records", file, { from, to, brief: isBrief || undefined });
  }

  /**
   * @param {number} file
   * @param {number} from
   * @param {number} to
   * @param {Problem} problem
   * @param {boolean} wantsLast
   * @param {AbortSignal} signal
   * @returns {Promise<number[]>} The first, or the last, records of that range with the problem.
   */
  faults(file, from, to, { search: code = "", key, section }, wantsLast, signal) {
    const { source, files } = this.#report;
    const spec = (this.#uploads && !TYPES.includes(code) && source.spec) || undefined;
    const query = { from, to, kind: files[file].kind, code, key, section, spec };
    return this.#ask("ui/faults", file, { ...query, last: wantsLast || undefined }, signal);
  }

  /**
   * How many records to search at once. A compressed file is read from its start each time.
   * @param {Shard} shard
   */
  searchedAtOnce({ records, marks = [] }) {
    if (this.#uploads) return Math.ceil((records * SEARCHED_MARKS) / marks.length);
    return this.#report.compression === "none" ? SEARCHED_RECORDS : records;
  }

  /**
   * @param {string} path
   * @param {number} file
   * @param {Query} query
   * @param {AbortSignal} [signal]
   */
  async #ask(path, file, query, signal) {
    if (!this.#uploads) return (await call(path, { query: { file, ...query }, signal })).records;
    const { marks = [] } = this.#report.files[file];
    const [start, offset] = marks.findLast(([record]) => record <= query.from) ?? [0, 0];
    // The daemon reads past the last record, to tell how far any damage there goes.
    const end = marks.filter(([record]) => record >= query.to).at(1)?.[1];
    const chosen = this.#uploads[file];
    const body = chosen.file.slice(offset, end, "application/octet-stream");
    const options = { query: { start, offset, ...query }, body, files: [chosen], signal };
    return (await call(path, options)).records;
  }
}
