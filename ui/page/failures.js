// Plain words for what has failed: what is to blame, and what can be done.

import { Refusal } from "./daemon.js";
import { sentence } from "./text.js";

/**
 * @typedef {object} Failure
 * @property {string} title
 * @property {string[]} lines
 * @property {() => void} [retry] If trying again can help.
 * @property {{title: string, text: string}} [command] That does the work without this daemon.
 * @property {boolean} [needsToken]
 */

/**
 * @typedef {object} Attempt
 * @property {() => void} retry
 * @property {string} [subject] The files, in words.
 * @property {string} [baseline] Likewise.
 * @property {Failure["command"]} [command]
 */

/**
 * The failures that no file is to blame for.
 * @param {Refusal} refusal
 * @returns {Pick<Failure, "title" | "lines"> | undefined}
 */
function serviceFailure({ status, message, culprit, isExplained }) {
  if (culprit === "hung") {
    return { title: "The daemon does not answer", lines: ["It is reachable, but has stalled."] };
  }
  if (status === 0) {
    return { title: "The daemon cannot be reached", lines: ["It may have stopped."] };
  }
  if (status === 401) {
    return { title: "The daemon needs a token", lines: ["Whoever runs it can give you one."] };
  }
  if (!isExplained && status !== 413) {
    const lines = [`It answered ${message} in place of the daemon.`];
    return { title: "A proxy failed", lines };
  }
  if (status === 503) return { title: "The daemon is busy", lines: [sentence(message)] };
  if (status >= 500 && !culprit) return { title: "The daemon failed", lines: [sentence(message)] };
  return undefined;
}

/**
 * @param {unknown} error
 * @param {Attempt} attempt
 * @returns {Failure}
 */
export function failureOf(error, { retry, subject = "The records", baseline = "", command }) {
  if (!(error instanceof Refusal)) {
    return { title: "The page failed", lines: [String(error)], retry };
  }
  const { status, culprit, message, isExplained } = error;
  if (culprit === "changed") {
    const advice = status === 0 ? ["Choose or drop it again."] : [];
    return { title: "A file has changed", lines: [sentence(message), ...advice] };
  }
  const service = serviceFailure(error);
  if (service && status === 401) return { ...service, retry, needsToken: true };
  if (service) return { ...service, retry, command };

  const blamed = culprit === "baseline" ? `The baseline ${baseline}` : subject;
  if (status === 413) {
    const why = isExplained ? sentence(message) : "A proxy in front of the daemon refused it.";
    return { title: `${blamed} is too large to upload`, lines: [why], command };
  }
  const title =
    culprit === "schema" ? "The schema could not be used" : `${blamed} could not be read`;
  return { title, lines: [sentence(message)] };
}
