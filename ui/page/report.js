// The report that ui/report.c writes, from which all of the page is drawn.

/** @typedef {number | bigint} Integer */
/** @typedef {string | {b64: string}} Bytes */
/** @typedef {Integer | Bytes} Value A float that is not finite is a string. */
/** @typedef {"int64" | "float" | "string"} Dtype */
/** @typedef {"features" | "feature_lists" | "example_features"} Section */
/** @typedef {{edges: Integer[], counts: number[]}} Histogram */
/** @typedef {{value: Value, count: number, bytes?: number}} TopValue `bytes`, if it is cut. */

/**
 * @typedef {object} Stats
 * @property {Dtype} [dtype]
 * @property {number} [count]
 * @property {number} [infinite]
 * @property {number} [mean]
 * @property {number} [std]
 * @property {number} [zeros]
 * @property {Integer[]} [quantiles]
 * @property {Histogram} [histogram]
 * @property {number} [distinct]
 * @property {TopValue[]} [top]
 * @property {boolean} [approximate]
 * @property {Histogram} [length_histogram]
 * @property {Histogram} [steps_histogram]
 */

/**
 * @typedef {object} Profile
 * @property {string} key
 * @property {Dtype | null} dtype
 * @property {Partial<Record<Dtype, number>>} dtype_counts
 * @property {number} present
 * @property {number} no_kind
 * @property {number} empty
 * @property {number[]} [steps_range]
 * @property {number[]} [length_range]
 * @property {Integer[]} [int64_range]
 * @property {(number | string)[]} [float_range]
 * @property {number} [nan]
 * @property {number[]} [bytes_range]
 * @property {Record<string, number>} [looks_like]
 * @property {string} [left_out]
 * @property {Stats} [stats]
 */

/** @typedef {{code: string, message: string, key?: string, record?: number}} Fault */
/** @typedef {{count: number, file?: string, error: Fault}} Finding */

/**
 * @typedef {object} Inspection
 * @property {number} records
 * @property {string} record_type
 * @property {string | null} container
 * @property {string | null} compression
 * @property {{file?: string, record_type: string, records: number}[]} [other_files]
 * @property {Profile[]} features
 * @property {Profile[]} feature_lists
 * @property {Profile[]} [example_features]
 * @property {number} [examples]
 * @property {number} damaged_records
 * @property {Finding[]} damage
 * @property {number} [violating_records]
 * @property {Finding[]} [violations]
 * @property {Fault[]} [warnings]
 * @property {Record<string, Record<string, unknown>> | null} spec
 */

/** @typedef {{file?: string, record: number, example?: number, step?: number}} Place */
/** @typedef {{key?: string, section?: Section, message: string}} Remark */

/**
 * @typedef {object} Validation
 * @property {(Remark & {code: string, count?: number, first?: Place})[]} anomalies
 * @property {(Remark & {constraint: string})[]} unchecked
 */

/**
 * @typedef {object} Drift
 * @property {string} key
 * @property {Section} section
 * @property {"jensen_shannon" | "l_infinity"} measure
 * @property {number} value
 * @property {number} [threshold]
 * @property {boolean} [approximate]
 */

/** @typedef {Partial<Record<Dtype, Value[]>>} Feature */
/**
 * @template T
 * @typedef {Record<string, T> | [Bytes, T][]} ByKey Pairs, if a key is not UTF-8.
 */

/**
 * @typedef {object} Content A record, as `exampled show` prints it.
 * @property {ByKey<Feature>} [_features]
 * @property {ByKey<Feature[]>} [_feature_lists]
 * @property {ByKey<Feature>} [_context]
 * @property {ByKey<Feature>[]} [_examples]
 * @property {unknown[]} [_protobuf]
 * @property {Bytes} [_bytes]
 */

/** @typedef {Place & {size?: number, content?: Content}} FirstRecord */

/**
 * @typedef {object} Source What was asked for. The served page knows this itself.
 * @property {string[]} names
 * @property {string[]} baseline_names
 * @property {string | null} [split]
 * @property {string | null} [spec] Or the schema.
 * @property {string | null} [environment]
 */

/**
 * @typedef {object} Report
 * @property {Source} source
 * @property {Inspection} inspection
 * @property {FirstRecord[]} first_records
 * @property {Validation} [validation]
 * @property {Inspection} [baseline]
 * @property {Drift[]} [drift]
 */

/**
 * @param {string} _name
 * @param {unknown} value
 * @param {{source: string}} [context]
 */
function keepIntegersExact(_name, value, context) {
  if (typeof value !== "number" || Math.abs(value) <= Number.MAX_SAFE_INTEGER) return value;
  if (!context) throw new Error("This browser is too old to read 64-bit integers exactly.");
  return /^-?\d+$/.test(context.source) ? BigInt(context.source) : value;
}

/**
 * @param {string} text
 * @returns {Report}
 */
export function parseReport(text) {
  const mayHaveLongInteger = /[^.\d]\d{16}/.test(text); // A reviver makes parsing much slower.
  return JSON.parse(text, mayHaveLongInteger ? keepIntegersExact : undefined);
}
