// Starts the page of a daemon: `exampled ui`, which has its files, or one that takes uploads.

/** @import {Names, Report} from "./report.js" */
import { call } from "./daemon.js";
import { Dataset } from "./dataset.js";
import { failureOf } from "./failures.js";
import { Source } from "./sources.js";
import { update } from "./state.js";
import { counted, namesText, sizeText } from "./text.js";
import { NO_INPUT } from "./uploads.js";

const POLL_MS = 150;

/**
 * @typedef {object} Scan What `exampled ui` says of its work.
 * @property {"scanning" | "done" | "failed"} state
 * @property {Names} source
 * @property {{input: string, bytes: number, total_bytes: number, records: number}} progress
 * @property {string[]} warnings
 */

/** @param {Scan} scan */
function taskOf({ source, progress: { input, bytes, total_bytes: total, records } }) {
  const title =
    input === "baseline"
      ? `Reading the baseline ${namesText(source.baseline_names)}`
      : `Reading ${namesText(source.names)}`;
  const stage = `${counted(records, "record")}, ${sizeText(bytes)} of ${sizeText(total)}`;
  return { title, stage, share: total > 0 ? bytes / total : undefined };
}

/** @param {Scan} scan */
async function openWhenScanned(scan) {
  while (scan.state === "scanning") {
    update({ task: taskOf(scan) });
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    scan = await call("ui/source");
  }
  /** @type {Report} */
  const report = await call("ui/report");
  report.source = { ...scan.source, warnings: scan.warnings };
  update({ task: undefined, dataset: new Dataset(report, new Source(report)) });
}

export async function startServedPage() {
  try {
    const answer = await call("ui/source");
    if (answer.kind === "files") await openWhenScanned(answer);
    else update({ input: NO_INPUT, specs: answer.specs });
  } catch (error) {
    update({ task: undefined, failure: failureOf(error, { retry: startServedPage }) });
  }
}
