// The start of a key's values, with buttons that open all of them.

/** @import {Feature, Field, Tensor, Value} from "./report.js" */
import { button, html } from "./dom.js";
import { picture } from "./pictures.js";
import { counted, countText, sizeText, valueText } from "./text.js";
import { openFeatures, openValue, openValues } from "./viewer.js";

const SHOWN_VALUES = 24;
const SHOWN_FEATURES = 10;
const SHOWN_CHARACTERS = 240;

/**
 * @param {string} title
 * @param {Tensor} tensor
 */
function tensorItem(title, tensor) {
  const { values } = tensor;
  const opener = () => openValue(title, tensor);
  return html(
    "div",
    "values tensor",
    html("span", "shape", valueText(tensor)),
    values.slice(0, SHOWN_VALUES / 2).map((value) => valueItem(title, value)),
    values.length > 1 && button("more", `All ${counted(values.length, "value")}`, opener),
  );
}

/**
 * @param {string} title
 * @param {Value} value
 * @returns {HTMLElement}
 */
export function valueItem(title, value) {
  if (typeof value !== "object") return html("span", "value", valueText(value));
  if (value.kind === "tensor") return tensorItem(title, value);
  const opener = () => openValue(title, value);
  const image = picture(value);
  if (image) return button("thumbnail", image, opener);
  const text = valueText(value, SHOWN_CHARACTERS);
  const item = html("span", `value is-${value.kind}`, text);
  if (text.includes("…") && !value.is_cut) {
    item.append(" ", button("more", `All ${sizeText(value.size)}`, opener));
  }
  return item;
}

/**
 * @param {string} title
 * @param {Feature} feature
 */
function valueList(title, { type, values }) {
  if (values.length === 0) return html("div", "muted", type ? "empty" : "no kind");
  const isLong = values.length > SHOWN_VALUES;
  const opener = () => openValues(title, values);
  return html(
    "div",
    "values",
    values.slice(0, SHOWN_VALUES).map((value) => valueItem(title, value)),
    isLong && button("more", `All ${counted(values.length, "value")}`, opener),
  );
}

/**
 * @param {string} title
 * @param {Field} field
 * @param {number} [marked] The step or example at fault.
 */
export function fieldValues(title, { section, features }, marked) {
  if (section === "features") return valueList(title, features[0]);
  if (features.length === 0) return html("div", "muted", "no steps");
  const noun = section === "feature_lists" ? "step" : "example";
  const shown = features.filter(({ index }, i) => i < SHOWN_FEATURES || index === marked);
  const rows = shown.map((feature) =>
    html(
      "div",
      feature.index === marked ? "step is-marked" : "step",
      html("span", { class: "muted", title: noun }, countText(feature.index)),
      valueList(`${title}, ${noun} ${feature.index}`, feature),
    ),
  );
  const opener = () => openFeatures(title, features, noun);
  const isLong = shown.length < features.length;
  return html(
    "div",
    "steps",
    rows,
    isLong && button("more", `All ${counted(features.length, noun)}`, opener),
  );
}
