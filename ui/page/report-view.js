// A whole report: what the file is, and the tabs.

/** @import {Place, Report, Section} from "./report.js" */
import { html } from "./dom.js";
import { Keys } from "./keys.js";
import { keysView } from "./keys-view.js";
import { notice } from "./notice.js";
import { problemGroups } from "./problems.js";
import { problemsView } from "./problems-view.js";
import { recordsView } from "./records-view.js";
import { specView } from "./spec-view.js";
import { Tabs } from "./tabs.js";
import { counted, countText, namesText, sentence, visibleText } from "./text.js";

/**
 * @typedef {object} Links Each gives what goes there, or nothing if the page lacks the place.
 * @property {(name: string | undefined, section?: Section) => (() => void) | undefined} toKey
 * @property {(place: Place) => (() => void) | undefined} toRecord
 * @property {string} onlyFile The name that goes without saying, or "" if there are several.
 */

/** @param {Report} report */
function heading({ source, inspection, baseline, validation }) {
  const { records, record_type: type, examples, container, compression } = inspection;
  const facts = [
    counted(records, "record"),
    type,
    examples !== undefined && counted(examples, "example"),
    container !== "tfrecord" && container,
    compression !== "none" && compression,
    source.split && `split ${visibleText(source.split)}`,
    source.spec && `${validation ? "schema" : "spec"} ${visibleText(source.spec)}`,
    source.environment && `environment ${visibleText(source.environment)}`,
  ];
  const compared =
    baseline &&
    `baseline ${namesText(source.baseline_names)}, ${counted(baseline.records, "record")}`;
  return html(
    "div",
    "title",
    html("h1", "", namesText(source.names)),
    html(
      "ul",
      "facts",
      facts.map((fact) => (fact ? html("li", "", fact) : undefined)),
      compared && html("li", "legend is-baseline", compared),
    ),
  );
}

/** @param {Report} report */
function noRecords({ source, inspection: { damage } }) {
  const name = namesText(source.names);
  if (damage.length === 0)
    return notice("failure", "This file is empty", `${name} has no records.`);
  const why = sentence(damage[0].error.message);
  return notice(
    "failure",
    "No record could be read",
    `${name} is damaged, or is not a TFRecord file.`,
    why,
  );
}

/**
 * @param {string} title
 * @param {number} count
 */
function tabLabel(title, count, style = "") {
  return [title, count > 0 && html("span", `count ${style}`, countText(count))];
}

/** @param {Report} report */
export function reportView(report) {
  const { source, inspection, first_records: records } = report;
  document.title = `${namesText(source.names)} · exampled`;
  if (inspection.records === 0) return noRecords(report);

  const groups = problemGroups(report);
  const keys = new Keys(report, groups);
  /** @type {Links} */
  const links = {
    onlyFile: source.names.length === 1 ? source.names[0] : "",
    toKey(name, section) {
      const key = keys.find(name, section);
      if (!key) return undefined;
      return () => {
        tabs.show("keys");
        keysTab.reveal(key);
      };
    },
    toRecord({ file, record }) {
      const found = records.find((each) => each.record === record && each.file === file);
      if (!found) return undefined;
      return () => {
        tabs.show("records");
        recordsTab.reveal(found);
      };
    },
  };

  const keysTab = keysView(report, keys.all, links);
  const recordsTab = recordsView(report, keys.all, links.onlyFile);
  const gravest = groups.filter(({ severity }) => severity === groups[0].severity);
  const problemCount = gravest.reduce((sum, { problems }) => sum + problems.length, 0);
  const tabs = new Tabs([
    { name: "keys", label: tabLabel("Keys", keys.all.length), content: keysTab.element },
    { name: "records", label: ["Records"], content: recordsTab.element },
    {
      name: "problems",
      label: tabLabel("Problems", problemCount, groups[0]?.severity),
      content: problemsView(report, groups, links),
    },
    { name: "spec", label: ["Spec"], content: specView(report) },
  ]);
  if (keys.all.length === 0) tabs.show("records");
  return html("div", "report", html("div", "masthead", heading(report), tabs.list), tabs.panels);
}
