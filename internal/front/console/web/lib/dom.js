// The only way in which pages make elements. A string always becomes visible
// text, and never markup.

import { visibleLine, visibleText } from "./visible.js";

/** @typedef {Node | string | false | null | undefined | Children} Child */
/** @typedef {Array<Child>} Children */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: any) => unknown)>} Attributes */

/** @param {Children} children @returns {(Node | string)[]} */
const nodesOf = (children) =>
  children.flatMap((child) => (Array.isArray(child) ? nodesOf(child) : typeof child === "string" ? visibleText(child) : child || []));

/**
 * Makes an element. An attribute that is a function listens: `onclick`.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Attributes} [attributes] a string is the class
 * @param {...Child} children
 */
export function h(tag, attributes = "", ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(typeof attributes === "string" ? { class: attributes || undefined } : attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (value !== undefined && value !== false) element.setAttribute(name, value === true ? "" : visibleLine(String(value)));
  }
  return fill(element, children);
}

/**
 * Replaces an element's content.
 * @template {Element} E
 * @param {E} element
 * @param {...Child} children
 */
export function fill(element, ...children) {
  element.replaceChildren(...nodesOf(children));
  return element;
}

/** @param {Element} element @param {...Child} children */
export const add = (element, ...children) => element.append(...nodesOf(children));

/** A name or a command, which stays on one line of its own direction. @param {string} text */
export const code = (text) => h("code", "", visibleLine(text));

/**
 * Like {@link fill} for content that is drawn again and again: the keyboard's
 * place is kept if the focused element has a `data-key`.
 * @param {Element} element
 * @param {...Child} children
 */
export function refill(element, ...children) {
  const focused = document.activeElement;
  const key = focused && element.contains(focused) && focused.getAttribute("data-key");
  fill(element, children);
  const again = key && element.querySelector(`[data-key="${CSS.escape(key)}"]`);
  if (again instanceof HTMLElement) again.focus({ preventScroll: true });
}
