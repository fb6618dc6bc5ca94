// The columns of the table of keys.

/** @import {Dataset} from "./dataset.js" */
/** @import {Child} from "./dom.js" */
/** @import {Key} from "./report.js" */
import { abridge } from "./abridge.js";
import { outlierNote, sparkline, topLabels } from "./charts.js";
import { html, sized } from "./dom.js";
import { isOverThreshold, MEASURES, typeBadge } from "./key-view.js";
import { picture, picturesOf } from "./pictures.js";
import { counted, visibleText } from "./text.js";

const NAME_WIDTH = matchMedia("(max-width: 560px)").matches ? 16 : 36;

// ---- Cells ----

/**
 * @param {Key} key
 * @param {string} name
 */
function figureOf({ figures }, name) {
  return figures.find((figure) => figure[0] === name)?.[1] ?? "";
}

/**
 * What the key has that its range and its plot cannot show.
 * @param {Key} key
 */
export function oddities({ counts }) {
  return [counts?.nan && "NaN", counts?.infinite && "infinite"].filter(
    (word) => typeof word === "string",
  );
}

/**
 * @param {Dataset} dataset
 * @param {Key} key
 * @param {string | undefined} name
 */
function nameCell(dataset, key, name) {
  const { problems } = dataset.remarksOn(key);
  const severity = problems.some((each) => each.severity === "error") ? "error" : "warning";
  const tag = { class: `count ${severity}`, title: counted(problems.length, "problem") };
  const noun = dataset.nounFor(key.section);
  return [
    html("span", { class: "name", title: visibleText(key.key) }, name),
    noun !== "feature" &&
      html("span", { class: "count", title: noun }, noun.replace(/ ?feature ?/, "")),
    ...oddities(key).map((word) => html("span", "count warning", word)),
    problems.length > 0 && html("span", tag, String(problems.length)),
  ];
}

/** @param {Key} key */
export function presenceOf({ counts }) {
  return counts ? counts.present / counts.holders : 0;
}

/**
 * @param {Dataset} dataset
 * @param {Key} key
 */
function plotCell({ report }, key) {
  const pictures = picturesOf(report.first_records, key, 4).map(picture);
  if (pictures.length > 0) return pictures;
  const drawn = key.type.includes("/") && html("small", "", key.drawn);
  return (
    key.content !== "tensor" &&
    html(
      "div",
      { class: key.drawn, title: key.trimmed && outlierNote(key.trimmed) },
      sparkline(key),
      drawn,
    )
  );
}

/** @param {Key} key */
function valuesCell(key) {
  if (key.type !== "string" || key.content !== "text" || !key.counts)
    return html("span", "", key.values);
  const commonest = topLabels(
    key.top?.values.filter(({ data }) => data?.count).slice(0, 3) ?? [],
    24,
  );
  return [
    html("span", "", `${figureOf(key, "Distinct")} distinct:`),
    html("span", "clipped", commonest.join(", ")),
  ];
}

/**
 * The measure that is over its threshold, or else the largest.
 * @param {Dataset} dataset
 * @param {Key} key
 */
function chiefDrift(dataset, key) {
  const { drift } = dataset.remarksOn(key);
  return drift.find(isOverThreshold) ?? drift.toSorted((a, b) => b.value - a.value).at(0);
}

/**
 * @param {Dataset} dataset
 * @param {Key} key
 */
function driftCell(dataset, key) {
  const drift = chiefDrift(dataset, key);
  if (key.is_new || !key.counts) return html("span", "muted", key.is_new ? "new" : "gone");
  if (!drift) return html("span", "muted", "–");
  const style = isOverThreshold(drift) ? "badge error" : "";
  return html("span", { class: style, title: MEASURES[drift.measure] }, drift.value.toFixed(3));
}

// ---- Columns ----

/**
 * @typedef {object} KeyColumn
 * @property {string} name Its class, and its name in the address.
 * @property {string} title
 * @property {(key: Key) => Child | Child[]} draw
 * @property {(key: Key) => string | number} [sortsBy]
 * @property {boolean} [startsDescending]
 */

/**
 * @param {Dataset} dataset
 * @returns {KeyColumn[]} Those that have something to say of these keys.
 */
export function columnsOf(dataset) {
  const { keys, baseline, examples } = dataset.report;
  const abridged = abridge(
    keys.map(({ key }) => visibleText(key)),
    NAME_WIDTH,
  );
  const names = new Map(keys.map((key, i) => [key, abridged[i]]));
  const steps = examples === undefined ? "Steps" : "List size";
  /** @type {(KeyColumn | false | undefined)[]} */
  const columns = [
    {
      name: "key",
      title: "Key",
      draw: (key) => nameCell(dataset, key, names.get(key)),
      sortsBy: ({ key }) => key,
    },
    { name: "dtype", title: "Type", draw: typeBadge, sortsBy: ({ type }) => type },
    {
      name: "presence",
      title: "Present",
      draw: (key) => [
        sized(html("span", "meter"), presenceOf(key)),
        html("span", "", figureOf(key, "Present")),
      ],
      sortsBy: presenceOf,
    },
    keys.some(({ counts }) => counts?.no_kind) && {
      name: "no-kind",
      title: "No kind",
      draw: (key) => html("span", "", figureOf(key, "No kind")),
      sortsBy: ({ counts }) => counts?.no_kind ?? 0,
      startsDescending: true,
    },
    keys.some(({ section }) => section !== "features") && {
      name: "steps",
      title: steps,
      draw: (key) => html("span", "", figureOf(key, steps)),
      sortsBy: ({ counts }) => counts?.most_steps ?? -1,
      startsDescending: true,
    },
    {
      name: "length",
      title: "Length",
      draw: (key) => html("span", "", figureOf(key, "Length")),
      sortsBy: ({ counts }) => counts?.most_values ?? -1,
      startsDescending: true,
    },
    { name: "plot", title: "Distribution", draw: (key) => plotCell(dataset, key) },
    baseline && {
      name: "drift",
      title: "Drift",
      draw: (key) => driftCell(dataset, key),
      sortsBy: (key) => chiefDrift(dataset, key)?.value ?? -1,
      startsDescending: true,
    },
    { name: "range", title: "Values", draw: valuesCell },
  ];
  return columns.filter((column) => !!column);
}
