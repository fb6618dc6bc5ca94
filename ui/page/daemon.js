// Calls the daemon. Paths are relative, so that a proxy may add a prefix.

/** @import {ChosenFile} from "./drop.js" */

/** After this much silence the daemon is probed, and after as much again it counts as hung. */
const SILENCE_MS = 10_000;

/** The token is never stored. */
export const credentials = { token: "" };

/** A call that failed. */
export class Refusal extends Error {
  /** Whether the message is the daemon's, and not a proxy's or the page's. */
  isExplained = false;

  /**
   * @param {number} status 0 if there was no answer.
   * @param {string} message
   * @param {string} [culprit] "files", "baseline", "schema", "changed" or "hung", if it is known.
   */
  constructor(status, message, culprit) {
    super(message);
    this.status = status;
    this.culprit = culprit;
  }
}

/** @param {XMLHttpRequest} request */
function refusalOf(request) {
  const { status, statusText, response } = request;
  const message = response?.error?.message;
  const culprit = request.getResponseHeader("Exampled-Input") ?? undefined;
  const refusal = new Refusal(status, message ?? `${status} ${statusText}`.trim(), culprit);
  refusal.isExplained = message !== undefined;
  return refusal;
}

/**
 * A browser refuses to read a file that has changed since it was chosen.
 * @param {ChosenFile[]} files
 */
async function refuseChanged(files) {
  for (const { file, path } of files) {
    try {
      await file.slice(0, 1).arrayBuffer();
    } catch {
      throw new Refusal(0, `${path} has changed or gone since it was chosen`, "changed");
    }
  }
}

/**
 * Tells a daemon that is hung from one that is at work, by whether it answers a probe.
 * @param {XMLHttpRequest} request
 * @param {() => void} onHung
 * @param {() => void} [onSilence]
 */
function watchForHang(request, onHung, onSilence) {
  let hasHeard = false;
  let isProbing = false;
  const timer = setInterval(() => {
    if (!hasHeard && isProbing) return onHung();
    if (!hasHeard) {
      onSilence?.();
      isProbing = true;
      fetch("ui/main.js", { cache: "no-store" })
        .catch(() => undefined)
        .then(() => {
          isProbing = false;
        });
    }
    hasHeard = false;
  }, SILENCE_MS);
  for (const target of [request, request.upload]) {
    target.addEventListener("progress", () => {
      hasHeard = true;
    });
  }
  request.addEventListener("loadend", () => clearInterval(timer));
}

/**
 * @typedef {object} Options
 * @property {Record<string, string | number | boolean | undefined>} [query]
 * @property {Blob | FormData} [body]
 * @property {ChosenFile[]} [files] Those that the body is made of.
 * @property {AbortSignal} [signal]
 * @property {(sent: number, total: number) => void} [onProgress]
 * @property {() => void} [onSilence]
 */

/**
 * Not by fetch(), which says nothing of an upload's progress.
 * @param {string} path
 * @param {Options} options
 */
function send(path, { query = {}, body, signal, onProgress, onSilence }) {
  const parameters = Object.entries(query).flatMap(([name, value]) =>
    value === undefined ? [] : `${name}=${encodeURIComponent(value)}`,
  );
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open(
      body ? "POST" : "GET",
      parameters.length ? `${path}?${parameters.join("&")}` : path,
    );
    request.responseType = "json";
    if (credentials.token) request.setRequestHeader("Authorization", `Bearer ${credentials.token}`);
    request.upload.addEventListener("progress", ({ loaded, total }) => onProgress?.(loaded, total));
    request.addEventListener("loadend", () =>
      request.status === 200 && request.response
        ? resolve(request.response)
        : reject(refusalOf(request)),
    );
    signal?.addEventListener("abort", () => request.abort());
    function giveUp() {
      reject(new Refusal(0, "", "hung"));
      request.abort();
    }
    watchForHang(request, giveUp, onSilence);
    request.send(body);
  });
}

/**
 * @param {string} path
 * @param {Options} options
 * @returns {Promise<any>} The JSON of the answer.
 */
export async function call(path, options = {}) {
  options.signal?.throwIfAborted();
  try {
    return await send(path, options);
  } catch (error) {
    options.signal?.throwIfAborted();
    await refuseChanged(options.files ?? []);
    throw error;
  }
}
