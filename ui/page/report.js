// The types of the JSON that ui/*.c writes. Figures arrive as text, and 64-bit integers in quotes,
// so the page never rounds one.

/** @typedef {"int64" | "float" | "string"} Dtype */
/** @typedef {"features" | "feature_lists" | "example_features"} Section */

// ---- Records ----

/**
 * @typedef {object} Bytes
 * @property {"text" | "jpeg" | "png" | "binary"} kind
 * @property {number} size
 * @property {string | {b64: string}} start All of it, unless it is cut.
 * @property {boolean} [is_cut]
 */

/** @typedef {number | string | boolean} Scalar An int64, a NaN or an infinity is a string. */
/** @typedef {{kind: "tensor", size: number, dtype: string, shape: number[], values: Scalar[]}} Tensor */
/** @typedef {Scalar | Bytes | Tensor} Value */
/** @typedef {{index: number, type?: Dtype, values: Value[]}} Feature `index` is a step or example. */

/**
 * @typedef {object} Field One key of a record. A brief one has fewer values than it counts.
 * @property {string} key
 * @property {Section} section
 * @property {Feature[]} features
 * @property {number} feature_count
 * @property {number} value_count
 */

/** @typedef {{file?: string, record: number, example?: number, step?: number}} Origin */

/**
 * @typedef {object} StoredRecord
 * @property {string} [file]
 * @property {number} record Its index in that file.
 * @property {string} [damage] Why it could not be read.
 * @property {number} [size]
 * @property {boolean} [is_brief]
 * @property {number} [examples] Of a ranking list.
 * @property {Field[]} [fields]
 * @property {{_protobuf?: object[], _bytes?: string | {b64: string}}} [message] As `show` has it.
 */

// ---- Keys ----

/**
 * @typedef {object} Bars
 * @property {number} total
 * @property {number} left_out
 * @property {number[]} counts
 * @property {string[]} shares
 * @property {number[]} [curve] Each percentile's place, from 0 at the least to 1000 at the greatest.
 */

/**
 * @typedef {object} Plot
 * @property {string} least
 * @property {string} greatest
 * @property {string[]} labels Each is a number, or starts with one and a space.
 * @property {boolean} [is_estimate]
 * @property {Bars} [data]
 * @property {Bars} [baseline]
 */

/** @typedef {{count: number, total: number, share: string}} Frequency */
/** @typedef {{value: string | Bytes, hash?: string, data?: Frequency, baseline?: Frequency}} TopValue */

/**
 * @typedef {object} Counts
 * @property {number} present
 * @property {number} holders The records, or examples, that could have the key.
 * @property {number} no_kind
 * @property {number} empty
 * @property {number} nan
 * @property {number} infinite
 * @property {number} [most_steps] Or the size of the longest ranking list.
 * @property {number} [most_values]
 */

/**
 * @typedef {object} Key
 * @property {string} key
 * @property {Section} section
 * @property {string} type Such as "float", "int64/float" or "unknown".
 * @property {string} values
 * @property {Bytes["kind"] | "tensor"} [content] What most of its strings hold.
 * @property {Counts} [counts] Unless only the baseline has the key.
 * @property {boolean} [is_new]
 * @property {string[][]} figures A name, the data's figure and the baseline's.
 * @property {Dtype} [drawn] The type whose values are plotted.
 * @property {Plot} [histogram]
 * @property {Plot} [trimmed] The histogram without its outliers.
 * @property {{data?: string[], baseline?: string[]}} [percentiles]
 * @property {{is_estimate?: boolean, values: TopValue[]}} [top]
 * @property {Plot} [lengths]
 * @property {Plot} [steps]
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

// ---- Problems ----

/**
 * @typedef {object} Problem
 * @property {string} code
 * @property {string} message
 * @property {string} [key]
 * @property {Section} [section]
 * @property {number} [count] Of the records at fault.
 * @property {Origin} [first]
 * @property {string} [search] The code under which the daemon finds those records.
 */

/**
 * @typedef {object} ProblemGroup
 * @property {"files" | "damage" | "images" | "schema" | "spec" | "baseline" | "types" | "warnings" | "unchecked"} name
 * @property {"error" | "warning"} severity
 * @property {number} count It may be more than are listed.
 * @property {Problem[]} problems
 */

// ---- The report ----

/**
 * @typedef {object} Summary
 * @property {number} records Undamaged ones.
 * @property {number} records_with_keys
 * @property {{type: string, records: number}[]} kinds
 * @property {string | null} compression
 * @property {string} [damage]
 * @property {number} [examples]
 * @property {string} [list_sizes]
 */

/**
 * @typedef {object} Names What was asked for. A page that takes uploads knows this itself.
 * @property {string[]} names
 * @property {string[]} baseline_names
 * @property {string | null} [split]
 * @property {string | null} [spec] Or the schema.
 * @property {string | null} [environment]
 * @property {string[]} [warnings] Of the files, such as that one is a lone shard.
 */

/**
 * @typedef {object} Shard
 * @property {string} name
 * @property {number} first The index of its first record that is in the dataset.
 * @property {number} records With damaged ones.
 * @property {number} kind The daemon's own note.
 * @property {number[][]} [marks] A record and its offset, wherever an upload may be cut.
 */

/**
 * @typedef {object} Findings
 * @property {Names} source
 * @property {Shard[]} files
 * @property {"schema" | "spec" | null} checked_against
 * @property {boolean} has_unchecked_images There are images, and `--images` was not given.
 * @property {Summary} [baseline]
 * @property {Drift[]} [drift]
 * @property {Key[]} keys
 * @property {ProblemGroup[]} problems
 * @property {{text: string, notes: string[]}} [spec]
 * @property {StoredRecord[]} first_records
 */

/** @typedef {Summary & Findings} Report */

export {};
