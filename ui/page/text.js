// How counts, values and users' text are spelt.

/** @import {Bytes, Value} from "./report.js" */

const WHOLE = new Intl.NumberFormat("en");
const UNSEEN = /[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}\u00a0\u00ad\u2000-\u200b\u202f\u2060\ufeff]/gu;
/** @type {Record<string, string>} */
const ESCAPES = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };

/** @param {number} count */
export function countText(count) {
  return WHOLE.format(count);
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${countText(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {number} bytes */
export function sizeText(bytes) {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(bytes, 1)) / 10));
  if (power === 0) return counted(bytes, "byte");
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${"KMGT"[power - 1]}iB`;
}

/**
 * Spells out the characters that would hide, or would turn the text around them.
 * @param {string} text
 * @param {string} [kept] Those to leave as they are.
 */
export function escaped(text, kept = "") {
  return text.replace(UNSEEN, (unseen) => {
    if (kept.includes(unseen)) return unseen;
    return ESCAPES[unseen] ?? `\\u${unseen.charCodeAt(0).toString(16).padStart(4, "0")}`;
  });
}

/**
 * Text on one line. It is in quotes if it is empty, or has a space at either end.
 * @param {string} text
 */
export function visibleText(text, limit = Infinity) {
  const shown = escaped(text.length > limit ? `${text.slice(0, limit).toWellFormed()}…` : text);
  return /^$|^ | $/.test(text) ? `"${shown}"` : shown;
}

/**
 * The bytes that the page has of a string, or about `limit` of them.
 * @param {Bytes["start"]} start
 */
export function bytesOf(start, limit = Infinity) {
  if (typeof start === "string") return new TextEncoder().encode(start);
  const letters = atob(start.b64.slice(0, 4 * Math.ceil(limit / 3)));
  const bytes = new Uint8Array(letters.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = letters.charCodeAt(i);
  return bytes;
}

/** @param {Uint8Array} bytes */
export function hexText(bytes) {
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join(" ");
}

/**
 * A stored value: a number whole, and a string up to about `limit` characters.
 * @param {Value} value
 */
export function valueText(value, limit = 200) {
  if (typeof value !== "object") return Object.is(value, -0) ? "-0" : String(value);
  if (value.kind === "tensor") return `${value.dtype} [${value.shape.join(", ")}]`;
  const { kind, start, size, is_cut: isCut } = value;
  if (typeof start === "string") return visibleText(isCut ? `${start}…` : start, limit);
  if (kind !== "binary") return `${kind.toUpperCase()}, ${sizeText(size)}`;
  const bytes = bytesOf(start, limit / 3);
  return `${hexText(bytes)}${bytes.length < size ? "…" : ""}`;
}

/**
 * One of the daemon's messages, as a sentence. A first word that is a name keeps its letter case.
 * @param {string} message
 */
export function sentence(message) {
  const text = message.replace(/^[a-z](?=[a-z]* )/, (letter) => letter.toUpperCase());
  return escaped(/[.?]$/.test(text) ? text : `${text}.`);
}

/** @param {string[]} names */
export function namesText(names) {
  if (names.length === 0) return "";
  const first = names[0] === "-" ? "standard input" : visibleText(names[0]);
  return names.length > 1 ? `${first} and ${countText(names.length - 1)} more` : first;
}
