// Builds elements. Strings only ever become text, so nothing from a device can become markup.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Partial<HTMLButtonElement> | Partial<HTMLAnchorElement>} Properties */

/**
 * @template {Element} E
 * @param {E} parent
 * @param {Child[]} children
 */
export function fill(parent, ...children) {
  parent.replaceChildren(...children.flatMap((child) => child || []));
  return parent;
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Properties} properties
 * @param {Child[]} children
 */
export function el(tag, properties, ...children) {
  return fill(Object.assign(document.createElement(tag), properties), ...children);
}

/**
 * @template {HTMLElement} E
 * @param {string} id
 * @param {new () => E} type
 */
export function byId(id, type) {
  const element = document.getElementById(id);
  if (element instanceof type) return element;
  throw new TypeError(`#${id} is not a ${type.name}`);
}

/**
 * @param {string} text
 * @param {() => unknown} onclick
 * @param {Properties} properties
 */
export const button = (text, onclick, properties = {}) =>
  el("button", { type: "button", onclick, ...properties }, text);

/** @param {Record<string, Child>} facts Those with no value are left out. */
export function factList(facts) {
  const pairs = Object.entries(facts).filter(([, value]) => value);
  return el(
    "dl",
    { className: "facts" },
    ...pairs.flatMap(([name, value]) => [el("dt", {}, name), el("dd", {}, value)]),
  );
}

/**
 * @param {"good" | "bad" | ""} tone
 * @param {Child[]} children
 */
export const notice = (tone, ...children) => el("p", { className: `notice ${tone}` }, ...children);

/**
 * @param {HTMLDialogElement} dialog
 * @param {string} title
 * @param {Child[]} children
 */
export function present(dialog, title, ...children) {
  const close = button("Close", () => dialog.close());
  fill(dialog, el("div", { className: "heading" }, el("h2", {}, title), close), ...children);
  if (!dialog.open) dialog.showModal();
}

/** @param {unknown} error */
export const reasonOf = (error) => (error instanceof Error ? error.message : `${error}`);
