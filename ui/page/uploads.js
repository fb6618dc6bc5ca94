// Sends the files that the user chose, and opens their report. Only a success changes what is
// open, so a bad or cancelled choice costs nothing.

/** @import {ChosenFile} from "./drop.js" */
/** @import {Failure} from "./failures.js" */
/** @import {Names, Report} from "./report.js" */
import { uiCommand } from "./commands.js";
import { call, Refusal } from "./daemon.js";
import { Dataset } from "./dataset.js";
import { failureOf } from "./failures.js";
import { Source } from "./sources.js";
import { adjust, state, update } from "./state.js";
import { namesText, sentence, sizeText, visibleText } from "./text.js";

/** A daemon knows a file that holds no records by this much of it. */
const HEAD_BYTES = 1 << 20;

/**
 * @typedef {object} Input
 * @property {ChosenFile[]} files With any that describe the records, or are of other splits.
 * @property {ChosenFile[]} baseline
 * @property {string} [spec] Or the schema.
 * @property {string} [split]
 * @property {string[]} splits
 */

/** @typedef {{files: ChosenFile[], split?: string, splits: string[], warnings: string[]}} Resolved */

/** @type {Input} */
export const NO_INPUT = { files: [], baseline: [], splits: [] };

let upload = new AbortController();

/**
 * The files and folders that were chosen, without what is in the folders.
 * @param {ChosenFile[]} files
 */
function topNames(files) {
  return [...new Set(files.map(({ path }) => path.split("/")[0]))];
}

/**
 * @param {Input} input
 * @returns {Names}
 */
function namesOf({ files, baseline, spec, split }) {
  return { names: topNames(files), baseline_names: topNames(baseline), spec, split };
}

/**
 * Asks which files hold the records, and whether the daemon takes them. A browser that is sending
 * much may never show a refusal, so these requests are small.
 * @param {ChosenFile[]} chosen
 * @param {string | undefined} split
 * @param {"files" | "baseline"} culprit
 * @param {AbortSignal} signal
 * @returns {Promise<Resolved>}
 */
async function resolve(chosen, split, culprit, signal) {
  try {
    const entries = await Promise.all(
      chosen.map(async ({ path, file }) => ({
        path,
        size: file.size,
        text: file.name === "dataset_info.json" ? await file.text() : undefined,
      })),
    );
    const body = new Blob([JSON.stringify({ split, entries })], { type: "application/json" });
    const answer = await call("ui/files", { body, signal });
    const files = answer.files.map((/** @type {number} */ position) => chosen[position]);
    const head = files[0].file.slice(0, HEAD_BYTES, "application/octet-stream");
    await call("ui/records", { query: { from: 0, to: 1, brief: true }, body: head, files, signal });
    return { ...answer, files, split: answer.split ?? undefined };
  } catch (error) {
    // The daemon cannot tell which of the two inputs these requests are about.
    if (error instanceof Refusal && error.status >= 400 && error.status < 500) {
      error.culprit = culprit;
    }
    throw error;
  }
}

/**
 * @param {ChosenFile[]} data
 * @param {ChosenFile[]} baseline
 * @param {string | undefined} spec
 * @param {AbortSignal} signal
 * @param {(stage: string, share?: number) => void} show
 * @returns {Promise<Report>}
 */
function send(data, baseline, spec, signal, show) {
  const files = [...baseline, ...data];
  const body = new FormData();
  for (const { file, path } of files) body.append("file", file, path);
  return call("ui/report", {
    query: { spec, baseline_files: baseline.length || undefined },
    body,
    files,
    signal,
    onProgress: (sent, total) =>
      sent < total
        ? show(`Sent ${sizeText(sent)} of ${sizeText(total)}`, sent / total)
        : show("Reading…"),
    onSilence: () => show("The daemon has said nothing for a while…"),
  });
}

/**
 * @param {ChosenFile[]} data
 * @param {ChosenFile[]} baseline
 * @param {number} limit
 */
function refuseLargePair(data, baseline, limit) {
  const size = [...data, ...baseline].reduce((sum, { file }) => sum + file.size, 0);
  if (size <= limit) return;
  const message = `with the data it has ${sizeText(size)}, and the daemon takes ${sizeText(limit)}`;
  throw Object.assign(new Refusal(413, message, "baseline"), { isExplained: true });
}

/**
 * Says why the data or its baseline has nothing to show, if that is so.
 * @param {Report} report
 * @returns {Failure | undefined}
 */
function emptinessOf({ source, records, damage, baseline, problems }) {
  /** @param {string[]} groups */
  const messagesOf = (...groups) =>
    problems
      .flatMap((group) => (groups.includes(group.name) ? group.problems : []))
      .slice(0, 3)
      .map(({ message }) => sentence(message));
  if (records === 0) {
    const title = `${namesText(source.names)} ${damage ? "could not be read" : "is empty"}`;
    return { title, lines: messagesOf("files", "damage") };
  }
  if (baseline?.records_with_keys !== 0) return undefined;
  const title = `The baseline ${namesText(source.baseline_names)} has no Examples to compare with`;
  return { title, lines: messagesOf("baseline") };
}

/**
 * @param {string} spec
 * @returns {Failure}
 */
function goneSpecFailure(spec) {
  return {
    title: `The daemon no longer serves ${visibleText(spec)}`,
    lines: ["The records were read without being checked against it."],
  };
}

/**
 * @param {Input} input
 * @param {AbortSignal} signal
 * @param {(stage: string, share?: number) => void} show
 */
async function open(input, signal, show) {
  const { specs, max_bytes: limit } = await call("ui/source", { signal });
  update({ specs });
  const spec = specs.includes(input.spec) ? input.spec : undefined;
  const { files, split, splits, warnings } = await resolve(
    input.files,
    input.split,
    "files",
    signal,
  );
  const hasBaseline = input.baseline.length > 0;
  const baseline = hasBaseline
    ? await resolve(input.baseline, undefined, "baseline", signal)
    : NO_INPUT;
  refuseLargePair(files, baseline.files, limit);

  const opened = { ...input, spec, split, splits };
  const report = await send(files, baseline.files, spec, signal, show);
  report.source = { ...namesOf(opened), warnings };
  const failure = emptinessOf(report);
  if (failure) return update({ task: undefined, failure });

  const isOther = state.input?.files !== input.files || state.input.split !== split;
  if (state.dataset && isOther) adjust({ record: undefined, problem: undefined });
  update({
    task: undefined,
    failure: input.spec && !spec ? goneSpecFailure(input.spec) : undefined,
    input: opened,
    dataset: new Dataset(report, new Source(report, files)),
  });
}

/** @param {Input} input The command needs a TFDS folder's split, though the page has a default. */
function offer(input) {
  const isTfds = input.files.some(({ file }) => file.name === "dataset_info.json");
  const names = { ...namesOf(input), split: input.split ?? (isTfds ? "train" : undefined) };
  const title = "This command opens files of any size, with no upload";
  const advice = names.spec ? ". Give --schema the path of the schema's file" : "";
  return { title: title + advice, text: uiCommand(names) };
}

function cancel() {
  upload.abort();
  update({ task: undefined });
}

/** @param {Partial<Input>} changes To what is open. */
export async function ask(changes) {
  const input = { ...NO_INPUT, ...state.input, ...changes };
  if (input.files.length === 0) return update({ input });
  upload.abort();
  upload = new AbortController();
  const { signal } = upload;
  const names = namesOf(input);
  const [subject, baseline] = [names.names, names.baseline_names].map(namesText);
  const title = `Reading ${subject}${baseline && ` and its baseline ${baseline}`}`;
  /** @type {(stage: string, share?: number) => void} */
  const show = (stage, share) => update({ task: { title, stage, share, cancel } });
  update({ failure: undefined });
  show("Sending…");
  try {
    await open(input, signal, show);
  } catch (error) {
    if (signal.aborted) return;
    const attempt = { retry: () => ask(changes), subject, baseline, command: offer(input) };
    update({ task: undefined, failure: failureOf(error, attempt) });
  }
}

/** @param {ChosenFile[]} files */
export function openFiles(files) {
  return ask({ files, split: undefined });
}
