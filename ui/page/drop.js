// Takes the files and folders that are chosen, or dropped anywhere on the page.

import { byId } from "./dom.js";

/** @typedef {{path: string, file: File}} ChosenFile The path starts with any folder's name. */

/**
 * @param {FileSystemDirectoryEntry} folder
 * @returns {Promise<FileSystemEntry[]>}
 */
async function entriesIn(folder) {
  const reader = folder.createReader();
  const entries = [];
  // Each call gives only some of them.
  for (;;) {
    const some = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (some.length === 0) return entries;
    entries.push(...some);
  }
}

/**
 * @param {FileSystemEntry} entry
 * @returns {Promise<ChosenFile[]>}
 */
async function filesAt(entry) {
  if (entry.isDirectory) {
    const entries = await entriesIn(/** @type {FileSystemDirectoryEntry} */ (entry));
    return (await Promise.all(entries.map(filesAt))).flat();
  }
  const leaf = /** @type {FileSystemFileEntry} */ (entry);
  const file = await new Promise((resolve, reject) => leaf.file(resolve, reject));
  return [{ path: entry.fullPath.slice(1), file }];
}

/** @param {DataTransferItem} item */
function filesOf(item) {
  const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
  if (entry?.isDirectory) return filesAt(entry);
  return file ? [{ path: file.name, file }] : [];
}

/**
 * @param {() => {files: boolean, baseline: boolean}} takes Says what may be dropped now.
 * @param {(files: Promise<ChosenFile[]>, isBaseline: boolean) => void} onDrop
 */
export function acceptDrops(takes, onDrop) {
  const zones = byId("drop-zones", HTMLElement);
  const baselineZone = byId("baseline-zone", HTMLElement);

  document.addEventListener("dragover", (event) => {
    if (!takes().files || !event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    zones.hidden = false;
    baselineZone.hidden = !takes().baseline;
    for (const zone of zones.children) zone.classList.toggle("is-target", zone === event.target);
  });
  zones.addEventListener("dragleave", ({ relatedTarget }) => {
    zones.hidden = relatedTarget === null;
  });
  zones.addEventListener("drop", (event) => {
    event.preventDefault();
    zones.hidden = true;
    const found = Array.from(event.dataTransfer?.items ?? [], filesOf);
    onDrop(
      Promise.all(found).then((lists) => lists.flat()),
      event.target === baselineZone,
    );
  });
}

/**
 * @param {string} id Of a file input.
 * @param {(files: ChosenFile[]) => void} onChoice
 * @returns {() => void} Opens the browser's dialog.
 */
export function acceptChoices(id, onChoice) {
  const input = byId(id, HTMLInputElement);
  input.addEventListener("change", () => {
    const files = [...(input.files ?? [])];
    input.value = ""; // The same file may be chosen again, once it has changed.
    if (files.length === 0) return;
    onChoice(files.map((file) => ({ path: file.webkitRelativePath || file.name, file })));
  });
  return () => input.click();
}
