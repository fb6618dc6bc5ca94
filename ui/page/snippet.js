// Copying and saving, and code with buttons that do so.

import { button, html } from "./dom.js";

/**
 * By the copy event, since navigator.clipboard is missing where the daemon is reached by plain HTTP.
 * @param {string} text
 */
function copy(text) {
  /** @param {ClipboardEvent} event */
  function supply(event) {
    event.clipboardData?.setData("text/plain", text);
    event.preventDefault();
  }
  document.addEventListener("copy", supply);
  const isCopied = document.execCommand("copy");
  document.removeEventListener("copy", supply);
  return isCopied;
}

/** @param {() => string} textOf */
export function copyButton(textOf) {
  const copier = button({ class: "copy", "aria-live": "polite" }, "Copy", () => {
    copier.textContent = copy(textOf()) ? "Copied" : "The browser refused";
    setTimeout(() => copier.replaceChildren("Copy"), 2000);
  });
  return copier;
}

/**
 * @param {BlobPart} content
 * @param {string} fileName
 */
export function saveButton(content, fileName) {
  return button("primary", "Save", () => {
    const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
    html("a", { href, download: fileName }).click();
    URL.revokeObjectURL(href);
  });
}

/**
 * @param {string} title
 * @param {string} text
 * @param {string} [fileName] To save it under.
 */
export function snippet(title, text, fileName) {
  const saver = fileName && saveButton(text, fileName);
  const caption = html(
    "figcaption",
    "",
    html("span", "", title),
    copyButton(() => text),
    saver,
  );
  return html("figure", "snippet", caption, html("pre", { tabindex: 0 }, text));
}
