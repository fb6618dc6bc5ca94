// One key in full: its problems, its figures beside the baseline's, and its plots.

/** @import {Dataset} from "./dataset.js" */
/** @import {Child} from "./dom.js" */
/** @import {Drift, Key} from "./report.js" */
import { barChart, outlierNote, quantileChart, topList } from "./charts.js";
import { html } from "./dom.js";
import { picturesOf } from "./pictures.js";
import { problemItem } from "./problems-view.js";
import { adjust } from "./state.js";
import { visibleText } from "./text.js";
import { valueItem } from "./values.js";

export const MEASURES = { jensen_shannon: "Jensen-Shannon", l_infinity: "L-infinity" };

/** @param {Drift} drift */
export function isOverThreshold({ value, threshold = Infinity }) {
  return value > threshold;
}

/** @param {Key} key */
export function typeBadge({ type }) {
  return html("span", `type ${type.includes("/") ? "mixed" : type}`, type);
}

/** @param {Key} key */
function figureList({ figures }) {
  const items = figures.map(([name, ours, theirs]) => {
    const longest = Math.max(ours.length, theirs?.length ?? 0);
    return html(
      "div",
      longest > 22 ? "is-longer" : longest > 10 ? "is-long" : "",
      html("dt", "", name),
      html("dd", "", ours || "–"),
      theirs !== undefined &&
        html("dd", { class: "is-baseline", title: "In the baseline" }, theirs || "–"),
    );
  });
  return html("dl", "figures", items);
}

/** @param {Drift} drift It has the digits that `exampled validate` prints. */
function driftLine(drift) {
  const { measure, value, threshold, approximate } = drift;
  const limit = threshold === undefined ? "" : `, with a threshold of ${threshold}`;
  const figure = `${approximate ? "about " : ""}${value.toFixed(6)}`;
  const badge = html("span", `badge ${isOverThreshold(drift) ? "error" : "drift"}`, figure);
  return html("p", "drift-line", badge, ` ${MEASURES[measure]} drift from the baseline${limit}`);
}

/**
 * @param {string} title
 * @param {Child} content
 * @param {Child} [tool]
 */
function part(title, content, tool) {
  return (
    content && html("section", "", html("div", "caption", html("h3", "", title), tool), content)
  );
}

/** @param {boolean} isWhole */
function rangeSwitch(isWhole) {
  const box = html("input", { type: "checkbox", id: "whole-range", checked: isWhole });
  box.addEventListener("change", () => {
    adjust({ range: box.checked ? "whole" : undefined });
    document.getElementById(box.id)?.focus({ preventScroll: true });
  });
  return html("label", "", box, "Whole range");
}

/**
 * @param {Key} key
 * @param {boolean} isWhole
 * @param {string} subject
 */
function numberParts({ histogram, trimmed, percentiles }, isWhole, subject) {
  const plot = (!isWhole && trimmed) || histogram;
  if (!plot || !percentiles) return [];
  const chart = barChart(plot, plot === trimmed ? outlierNote(plot) : "");
  return [
    part(`Histogram${subject}`, chart, trimmed && rangeSwitch(isWhole)),
    part(`Quantiles${subject}`, plot.data?.curve && quantileChart(plot, percentiles)),
  ];
}

/**
 * @param {Dataset} dataset
 * @param {Key} key
 * @param {boolean} isWhole Whether its plots keep their outliers.
 * @returns {Child[]}
 */
export function keyView(dataset, key, isWhole) {
  const { drift, problems } = dataset.remarksOn(key);
  const name = visibleText(key.key);
  const noun = dataset.nounFor(key.section);
  const header = html(
    "header",
    "",
    html("h2", "name", name),
    typeBadge(key),
    noun !== "feature" && html("span", "muted", noun),
    dataset.report.baseline && html("span", "legend is-baseline", "baseline"),
  );
  const items = problems.map(({ problem, severity }) =>
    problemItem(dataset, problem, severity, false),
  );
  const pictures = picturesOf(dataset.report.first_records, key, 12).map((value) =>
    valueItem(name, value),
  );
  const subject = key.type.includes("/") ? ` of the ${key.drawn} values` : "";
  const top = pictures.length === 0 && key.content !== "tensor" ? key.top : undefined;
  const estimate = top?.is_estimate && html("span", "muted", "Approximate");
  const body = html(
    "div",
    `key ${key.drawn ?? ""}`,
    items.length > 0 && html("div", "card", items),
    drift.map(driftLine),
    figureList(key),
    pictures.length > 0 && part("From the first records", html("div", "values", pictures)),
    numberParts(key, isWhole, subject),
    part(`Most frequent${subject || " values"}`, top && topList(top.values), estimate),
    part("Lengths", key.lengths && barChart(key.lengths)),
    part("Steps", key.steps && barChart(key.steps)),
  );
  return [header, body];
}
