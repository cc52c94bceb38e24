// Fields and forms.

import { h } from "./dom.js";

/** @import { Attributes, Child } from "./dom.js" */

const VERBATIM = { spellcheck: "false", autocomplete: "off", autocapitalize: "off" };

/** @param {Attributes} attributes */
export const input = (attributes) => h("input", { type: "text", ...VERBATIM, ...attributes });

/** @param {Attributes} attributes @param {string} [value] */
export const area = (attributes, value = "") => Object.assign(h("textarea", { ...VERBATIM, ...attributes }), { value });

/** @param {Attributes} attributes @param {[value: string, text: string][]} options */
export const choice = (attributes, options) => h("select", attributes, options.map(([value, text]) => h("option", { value }, text)));

/** @param {string} label @param {Element} control @param {Child} [help] */
export const field = (label, control, help) => h("label", "field", h("span", "", label), control, help && h("small", "", help));

/** @param {Element} box @param {Child} label */
export const tick = (box, label) => h("label", "tick", box, label);

/** Buttons that fill in an example. @template T @param {[name: string, example: T][]} examples @param {(example: T) => void} take */
export const presets = (examples, take) =>
  h("div", { class: "row", role: "group", "aria-label": "Examples" },
    h("span", "dim", "Try"), examples.map(([name, example]) => h("button", { type: "button", class: "chip", onclick: () => take(example) }, name)));

/**
 * A form that presses `button` on Enter in a field, or on Ctrl+Enter in a text area.
 * @param {HTMLButtonElement} button
 * @param {...Child} content
 */
export function form(button, ...content) {
  /** @param {KeyboardEvent} event */
  function onkeydown(event) {
    const inField = event.target instanceof HTMLInputElement && event.target.type === "text";
    if (event.key !== "Enter" || event.isComposing || !(inField || event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    button.click();
  }
  return h("div", { class: "stack", role: "group", onkeydown }, content);
}

/** Waits for a pause in typing. @param {() => unknown} work */
export function afterTyping(work) {
  let timer = 0;
  return () => {
    clearTimeout(timer);
    timer = window.setTimeout(work, 200);
  };
}
