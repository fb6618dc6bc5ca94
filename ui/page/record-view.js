// One record in full, with any problem that led to it.

/** @import {Dataset} from "./dataset.js" */
/** @import {Child} from "./dom.js" */
/** @import {Field, Origin, Problem, Section, StoredRecord, Value} from "./report.js" */
/** @import {Place} from "./state.js" */
import { matcherFor } from "./browser.js";
import { showCommand } from "./commands.js";
import { appendSome, html } from "./dom.js";
import { snippet } from "./snippet.js";
import { bytesOf, counted, countText, sentence, sizeText, valueText, visibleText } from "./text.js";
import { fieldValues, valueItem } from "./values.js";

/** @type {Record<Section, string>} */
const SECTION_TITLES = {
  features: "Context",
  feature_lists: "Feature lists",
  example_features: "Example features",
};

/** @param {Field} field */
function sizeOf({ section, feature_count: features, value_count: values }) {
  if (section === "features") return values > 1 && counted(values, "value");
  return counted(features, section === "feature_lists" ? "step" : "example");
}

/**
 * @param {Field} field
 * @param {number} [marked] The step or example at fault.
 */
function fieldItem(field, marked) {
  const name = visibleText(field.key);
  const types = new Set(field.features.flatMap(({ type }) => type ?? []));
  const label = html(
    "div",
    "label",
    html("span", "name", name),
    [...types].map((type) => html("span", `type ${type}`, type)),
    html("span", "muted", sizeOf(field)),
  );
  return html("div", "field", label, fieldValues(name, field, marked));
}

/**
 * The key at fault stands first, so that it is in view among any number of others.
 * @param {string} key
 * @param {Field | undefined} field
 * @param {Origin | undefined} first The problem's first place, if that is in this record.
 */
function markedItem(key, field, first) {
  const absent = [
    html("div", "label", html("span", "name", visibleText(key))),
    html("div", "muted", "absent"),
  ];
  const item = field
    ? fieldItem(field, first?.step ?? first?.example)
    : html("div", "field", absent);
  item.classList.add("is-marked");
  return item;
}

/**
 * @param {Field[]} fields
 * @param {boolean} hasTitles
 */
function sectionsOf(fields, hasTitles) {
  return [...Map.groupBy(fields, ({ section }) => section)].flatMap(([section, some]) => [
    hasTitles && html("h3", "", SECTION_TITLES[section]),
    appendSome(html("div", "fields"), some, 100, (field) => fieldItem(field)),
  ]);
}

/**
 * @param {string | {b64: string}} start
 * @returns {Value}
 */
function bytesValue(start) {
  return {
    kind: typeof start === "string" ? "text" : "binary",
    size: bytesOf(start).length,
    start,
  };
}

/**
 * Protobuf with no schema, laid out as `protoc --decode_raw` does.
 * @param {object[]} message
 * @returns {{prefix: string, value?: Value}[]}
 */
function protobufLines(message, indent = "") {
  return message.flatMap((entry) => {
    const [[number, held]] = Object.entries(entry);
    if (Array.isArray(held)) {
      const inner = protobufLines(held, `${indent}  `);
      return [{ prefix: `${indent}${number} {` }, ...inner, { prefix: `${indent}}` }];
    }
    const isNumber = typeof held === "object" && !("b64" in held);
    return {
      prefix: `${indent}${number}: `,
      value: isNumber ? Object.values(held)[0] : bytesValue(held),
    };
  });
}

/** @param {StoredRecord} record It has no keys. */
export function messageText({ message: { _protobuf = [], _bytes } = {} }) {
  if (_bytes !== undefined) return valueText(bytesValue(_bytes));
  const lines = protobufLines(_protobuf.slice(0, 8)).slice(0, 30);
  return lines
    .map(({ prefix, value }) => prefix.trim() + (value === undefined ? "" : ` ${valueText(value)}`))
    .join(" ");
}

/** @param {StoredRecord} record */
function messageView({ message: { _protobuf, _bytes } = {} }) {
  if (_bytes !== undefined)
    return html("div", "values", valueItem("The record", bytesValue(_bytes)));
  return appendSome(
    html("pre", "message"),
    protobufLines(_protobuf ?? []),
    500,
    ({ prefix, value }) =>
      html(
        "div",
        "",
        prefix,
        value !== undefined && valueItem(`Field ${parseInt(prefix, 10)}`, value),
      ),
  );
}

/**
 * @param {StoredRecord} record
 * @param {string | undefined} filter
 * @param {Problem | undefined} problem
 * @param {Origin | undefined} first
 * @returns {Child[]}
 */
function contentOf(record, filter, problem, first) {
  const { fields, damage } = record;
  if (damage) return [html("p", "damage", sentence(damage))];
  if (!fields) return [messageView(record)];
  const { key, section } = problem ?? {};
  const marked = fields.find(
    (field) => field.key === key && field.section === (section ?? field.section),
  );
  const matches = matcherFor(filter);
  const others = fields.filter((field) => field !== marked && matches(field.key));
  const isEmpty = key === undefined && others.length === 0;
  return [
    key !== undefined && markedItem(key, marked, first),
    isEmpty &&
      html("p", "muted", fields.length > 0 ? "No key matches." : "This record has no keys."),
    ...sectionsOf(
      others,
      fields.some((field) => field.section !== "features"),
    ),
  ];
}

/**
 * @param {Dataset} dataset
 * @param {number} number
 * @param {StoredRecord} record
 */
function headerOf(dataset, number, { size, examples }) {
  const { shard, index } = dataset.locate(number);
  const isElsewhere = dataset.report.files.length > 1 || index !== number;
  const about = [
    size !== undefined && sizeText(size),
    examples !== undefined && counted(examples, "example"),
    isElsewhere && `record ${countText(index)} of ${visibleText(shard.name)}`,
  ];
  const title = html("h2", "", `Record ${countText(number)}`);
  return html("header", "", title, html("span", "muted", about.filter(Boolean).join(" · ")));
}

/**
 * @param {Dataset} dataset
 * @param {number} number
 * @param {StoredRecord} record
 * @param {Place} place
 * @returns {Child[]}
 */
export function recordView(dataset, number, record, place) {
  const problem = dataset.findProblem(place.problem, number);
  const first =
    problem?.first && dataset.numberOf(problem.first) === number ? problem.first : undefined;
  const hint = "A saved page holds only the start of so large a record. To print it";
  return [
    headerOf(dataset, number, record),
    first && !record.damage && problem && html("p", "damage", sentence(problem.message)),
    record.is_brief && snippet(hint, showCommand(record)),
    ...contentOf(record, place.columns, problem, first),
  ];
}
