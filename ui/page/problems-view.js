// Damage, anomalies, faults and warnings, each with a link to its key and to its first record.

/** @import {Dataset} from "./dataset.js" */
/** @import {Problem, ProblemGroup, Report} from "./report.js" */
import { imagesCommand } from "./commands.js";
import { keyPlace } from "./dataset.js";
import { appendSome, button, fill, html } from "./dom.js";
import { goToFault, stepToFault } from "./faults.js";
import { snippet } from "./snippet.js";
import { go, watchTab } from "./state.js";
import { counted, countText, sentence, visibleText } from "./text.js";

/** @type {Record<ProblemGroup["name"], string>} */
const TITLES = {
  files: "The files",
  damage: "Damage",
  images: "Broken images",
  schema: "Anomalies under the schema",
  spec: "Faults under the spec",
  baseline: "The baseline",
  types: "Keys whose type differs",
  warnings: "Warnings",
  unchecked: "Constraints that were not checked",
};

/**
 * @param {Dataset} dataset
 * @param {Problem} problem
 */
function recordLink(dataset, problem) {
  const { first, search, count } = problem;
  const number = first && dataset.numberOf(first);
  if (!first || number === undefined) {
    const find = () => stepToFault(dataset, problem, -1, 1);
    return search && dataset.source && button("link", `Show the ${search} records`, find);
  }
  return [
    count !== undefined && count > 1 && "first ",
    button("link", `record ${countText(number)}`, () => goToFault(number, problem)),
    first.example !== undefined && `, example ${first.example}`,
    first.step !== undefined && `, step ${first.step}`,
  ];
}

/**
 * @param {Dataset} dataset
 * @param {Problem} problem
 */
function keyLink(dataset, { key: name, section }) {
  if (name === undefined) return undefined;
  const key = dataset.findKey(name, section);
  if (!key) return html("span", "name", visibleText(name));
  const place = {
    ...keyPlace(key),
    tab: "keys",
    filter: undefined,
    kind: undefined,
    pane: "detail",
  };
  return button("link name", visibleText(name), () => go(place));
}

/**
 * @param {Dataset} dataset
 * @param {Problem} problem
 * @param {string} severity
 * @param {boolean} namesKey
 */
export function problemItem(dataset, problem, severity, namesKey) {
  const { code, message, count, first } = problem;
  const where = html(
    "span",
    "where",
    count !== undefined && `${counted(count, "record")}${first ? ", " : ""}`,
    recordLink(dataset, problem),
  );
  const file =
    first?.file && dataset.report.files.length > 1 ? `In ${visibleText(first.file)}. ` : "";
  const heading = html(
    "div",
    "heading",
    html("span", `badge ${severity}`, code),
    namesKey && keyLink(dataset, problem),
    where,
  );
  return html(
    "div",
    "problem",
    heading,
    html("p", "", sentence(message)),
    file && html("p", "muted", file),
  );
}

/** @param {Report} report */
function allClear({ records, checked_against: kind, source, has_unchecked_images: hasImages }) {
  const checked = kind
    ? `They fit the ${kind} ${visibleText(source.spec ?? "")}.`
    : "They were not held to a spec or a schema.";
  const title = hasImages
    ? "The records are whole, but an image in them may be broken"
    : "Nothing is wrong with the records";
  const hint = "Images are decoded only where a schema or a spec says so. To check them all";
  return html(
    "div",
    hasImages ? "all-clear is-partial" : "all-clear",
    html("h2", "", title),
    html("p", "", `${counted(records, "record")} read, with no damage. ${checked}`),
    hasImages && snippet(hint, imagesCommand(source)),
  );
}

/**
 * @param {Dataset} dataset
 * @param {ProblemGroup} group
 */
function groupView(dataset, { name, severity, count, problems }) {
  const others = dataset.source ? " Next, in any of their records, goes on to the rest." : "";
  const listed = `The first ${countText(problems.length)} are listed.${others}`;
  return html(
    "section",
    "",
    html("h2", "", TITLES[name], html("span", "count", countText(count))),
    problems.length < count && html("p", "muted", listed),
    appendSome(html("div", "card"), problems, 50, (each) =>
      problemItem(dataset, each, severity, true),
    ),
  );
}

export function problemsView() {
  const element = html("div", { class: "sheet problems", tabindex: -1 });
  watchTab(
    "problems",
    () => [],
    (_, dataset) => {
      const groups = dataset.report.problems;
      const isClear = groups.every(({ severity }) => severity !== "error");
      fill(
        element,
        isClear && allClear(dataset.report),
        groups.map((group) => groupView(dataset, group)),
      );
    },
  );
  return element;
}
