// Makes elements. A string only ever becomes a text node or an attribute's value.

/** @typedef {Node | string | false | null | undefined} Child The last three stand for nothing. */
/** @typedef {Record<string, string | number | boolean | undefined>} Attributes */

/**
 * @template {Element} E
 * @param {E} element
 * @param {string | Attributes} attributes A string is the class.
 * @param {(Child | Child[])[]} children
 */
function build(element, attributes, children) {
  const named = typeof attributes === "string" ? { class: attributes || undefined } : attributes;
  for (const [name, value] of Object.entries(named)) {
    if (value !== undefined && value !== false) element.setAttribute(name, String(value));
  }
  return fill(element, ...children);
}

/**
 * Replaces an element's children.
 * @template {Element} E
 * @param {E} element
 * @param {(Child | Child[])[]} children
 */
export function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat()) if (child) element.append(child);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Attributes} attributes
 * @param {(Child | Child[])[]} children
 */
export function html(tag, attributes = {}, ...children) {
  return build(document.createElement(tag), attributes, children);
}

/**
 * @param {keyof SVGElementTagNameMap} tag
 * @param {string | Attributes} attributes
 * @param {(Child | Child[])[]} children
 */
export function svg(tag, attributes, ...children) {
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * @param {string | Attributes} attributes
 * @param {Child | Child[]} label
 * @param {() => void} act
 */
export function button(attributes, label, act) {
  const element = html("button", attributes, label);
  element.type = "button";
  element.addEventListener("click", act);
  return element;
}

/**
 * Sets the CSS variable --share, which the style sheets turn into a length.
 * @param {HTMLElement} element
 * @param {number} share From 0 to 1.
 */
export function sized(element, share) {
  element.style.setProperty("--share", String(share));
  return element;
}

/**
 * An element of index.html.
 * @template {HTMLElement} E
 * @param {string} id
 * @param {new () => E} type
 */
export function byId(id, type) {
  const element = document.getElementById(id);
  if (element instanceof type) return element;
  throw new Error(`the page lacks #${id}`);
}

/**
 * Appends the first of many items, and a button for more. Each press shows four times as many.
 * @template T
 * @param {HTMLElement} parent
 * @param {T[]} items
 * @param {number} count
 * @param {(item: T, index: number) => Node} draw
 * @param {number} start
 */
export function appendSome(parent, items, count, draw, start = 0) {
  const end = Math.min(items.length, start + count);
  for (let i = start; i < end; i++) parent.append(draw(items[i], i));
  if (end === items.length) return parent;
  const more = button("more", `${(items.length - end).toLocaleString("en")} more…`, () => {
    const place = parent.childElementCount - 1;
    more.remove();
    appendSome(parent, items, Math.min(4 * count, 2000), draw, end);
    const first = /** @type {HTMLElement} */ (parent.children[place]);
    first.tabIndex = -1;
    first.focus({ preventScroll: true });
  });
  parent.append(more);
  return parent;
}

/**
 * Leaves a field alone if it has the value, so that its caret stays where it is.
 * @param {HTMLInputElement | HTMLSelectElement} field
 * @param {string} value
 */
export function setValue(field, value) {
  if (field.value !== value) field.value = value;
}

/**
 * A field for a whole number, which acts when Enter is pressed.
 * @param {string} label
 * @param {(number: number) => string | undefined} act Gives its reason, if it refuses the number.
 */
export function numberField(label, act) {
  const attributes = { inputmode: "numeric", placeholder: label, "aria-label": label };
  const field = html("input", { class: "jump", enterkeyhint: "go", ...attributes });
  field.addEventListener("input", () => field.setCustomValidity(""));
  field.addEventListener("keydown", ({ key }) => {
    if (key !== "Enter") return;
    const digits = field.value.replace(/[\s,_]/g, "");
    const refusal = /^\d+$/.test(digits) ? act(Number(digits)) : "Type a whole number.";
    field.setCustomValidity(refusal ?? "");
    field.reportValidity();
  });
  return field;
}
