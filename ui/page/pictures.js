// JPEG and PNG values, as pictures.

/** @import {Key, StoredRecord, Value} from "./report.js" */
import { html } from "./dom.js";
import { valueText } from "./text.js";

/**
 * @param {Value} value
 * @returns {HTMLImageElement | undefined} Nothing, unless the value is a whole picture.
 */
export function picture(value) {
  if (typeof value !== "object" || (value.kind !== "jpeg" && value.kind !== "png"))
    return undefined;
  if (value.is_cut || typeof value.start === "string") return undefined;
  const about = valueText(value);
  const image = html("img", { class: "picture", alt: about, title: about, decoding: "async" });
  image.addEventListener("load", () => {
    image.title = `${image.naturalWidth} × ${image.naturalHeight} ${about}`;
    image.classList.toggle("is-tiny", image.naturalWidth <= 32);
  });
  image.addEventListener("error", () => {
    image.replaceWith(html("span", "muted", `unreadable ${about}`));
  });
  image.src = `data:image/${value.kind};base64,${value.start.b64}`;
  return image;
}

/**
 * @param {StoredRecord} record
 * @param {Key} key
 */
export function fieldOf({ fields = [] }, { key, section }) {
  return fields.find((field) => field.key === key && field.section === section);
}

/**
 * Some values of a key that holds pictures, each from another record.
 * @param {StoredRecord[]} records
 * @param {Key} key
 * @param {number} limit
 */
export function picturesOf(records, key, limit) {
  if (key.content !== "jpeg" && key.content !== "png") return [];
  return records
    .flatMap((record) => fieldOf(record, key)?.features[0]?.values[0] ?? [])
    .slice(0, limit);
}
