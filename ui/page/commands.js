// The code and commands that the page offers. Each runs as pasted, in sh, bash or zsh.

/** @import {Names, Origin, Report} from "./report.js" */

export const SPEC_FILE = "spec.json";
/** What exampled skips by default, before it gives up. */
const DEFAULT_MAX_ERRORS = 1000;

/** @param {string} word */
function shellWord(word) {
  return /^[\w@%+:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/**
 * Standard input has no name, so the user must fill one in.
 * @param {string} name
 */
function pathOf(name) {
  if (name === "-") return "FILE";
  return name.startsWith("-") ? `./${name}` : name;
}

/**
 * @param {string} verb With any flags that take no value.
 * @param {[string, string | null | undefined][]} flags Those with no value are left out.
 * @param {string[]} names
 */
function command(verb, flags, names) {
  const given = flags.flatMap(([flag, value]) => (value ? [`--${flag}`, value] : []));
  return ["exampled", verb, ...[...given, ...names.map(pathOf)].map(shellWord)].join(" ");
}

/**
 * The command that shows this page for the same files, whatever their size.
 * @param {Names} names
 */
export function uiCommand({ names, baseline_names: others, split, spec, environment }) {
  /** @type {[string, string][]} */
  const baselines = others.map((name) => ["baseline", pathOf(name)]);
  const flags = /** @type {[string, string][]} */ ([
    ["split", split],
    ["schema", spec],
    ["environment", environment],
  ]);
  return command("ui", [...flags, ...baselines], names);
}

/** @param {Names} names */
export function imagesCommand({ names, split }) {
  return command("inspect --images", [["split", split]], names);
}

/** @param {Origin} origin */
export function showCommand({ file = "-", record }) {
  return command("show", [["record", String(record)]], [file]);
}

/**
 * The options with which a run gets past the damage that the report has found.
 * @param {Report} report
 * @returns {[string, string | number][]}
 */
function skipping({ problems }) {
  const count = problems.find(({ name }) => name === "damage")?.count ?? 0;
  if (count === 0) return [];
  if (count <= DEFAULT_MAX_ERRORS) return [["on_error", "skip"]];
  return [
    ["on_error", "skip"],
    ["max_errors", count],
  ];
}

/** @param {Report} report */
export function pythonCode(report) {
  const { names, split } = report.source;
  const paths = names.map(pathOf);
  const options = [...(split ? [["split", split]] : []), ...skipping(report)];
  const given = [
    JSON.stringify(paths.length === 1 ? paths[0] : paths),
    JSON.stringify(SPEC_FILE),
    ...options.map(([name, value]) => `${name}=${JSON.stringify(value)}`),
  ];
  const hasSequences = report.keys.some(({ section, counts }) => counts && section !== "features");
  return [
    "import exampled",
    "",
    `data = exampled.open(${given.join(", ")})`,
    "for batch in data.batches(256):",
    "    print(dict(batch))",
    ...(hasSequences ? ["    print(batch.sequences)"] : []),
    "",
  ].join("\n");
}

/** @param {Report} report */
export function parseCommand(report) {
  const { names, split } = report.source;
  /** @type {[string, string][]} */
  const skips = skipping(report).map(([name, value]) => [name.replace("_", "-"), String(value)]);
  return command("parse", [["spec", SPEC_FILE], ["split", split], ...skips], names);
}

/**
 * Its daemon listens on a socket, so that it needs no port that another may have.
 * @param {Report} report
 */
export function curlCommands(report) {
  const file = pathOf(report.files.find(({ records }) => records > 0)?.name ?? "-");
  const query = [["batch_size", 1024], ...skipping(report)].map((pair) => pair.join("="));
  return [
    `exampled serve --listen unix:exampled.sock --spec data=${SPEC_FILE} &`,
    "curl -sg --retry 5 --retry-all-errors --unix-socket exampled.sock \\",
    `  -T ${shellWord(file)} 'localhost/v1/specs/data/parse?${query.join("&")}'`,
    "kill $!",
  ].join("\n");
}
