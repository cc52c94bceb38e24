// What several pages show.

import { ApiError } from "./api.js";
import { code, fill, h } from "./dom.js";
import { number, sentence } from "./format.js";
import { icon } from "./icons.js";

/** @import { Child } from "./dom.js" */
/** @import { IconName } from "./icons.js" */
/** @import { Problem } from "./types.js" */
/** @typedef {"good" | "bad" | "warn" | "info" | "plain"} Tone */

/** @type {[Tone, string][]} */
const TONES = [
  ["good", "allow allowed pass fixed answered intact ran applied approved added"],
  ["bad", "deny denied block blocked fail failed refused critical high gone deleted conflict"],
  ["warn", "quarantine killed medium partial changed invalid unfinished expired modified"],
  ["info", "contained running"],
];

/** The colour of one of the API's verdicts or states. @param {string} word @returns {Tone} */
export const toneOf = (word) => TONES.find(([, words]) => words.split(" ").includes(word))?.[0] ?? "plain";

/** @param {string} text @param {Tone} [tone] */
export const badge = (text, tone = toneOf(text)) => h("span", `badge ${tone}${text === "running" ? " pulse" : ""}`, text);

/** @param {Child} title @param {Child} [lede] @param {...Child} actions */
export const heading = (title, lede, ...actions) =>
  h("header", "heading", h("div", "", h("h1", "", title), lede && h("p", "lede", lede)), h("div", "row", actions));

/** The way back from a detail to its list. @param {string} href @param {string} text */
export const back = (href, text) => h("a", { class: "back", href }, icon("chevron"), text);

/** @param {Child} title @param {Child} actions @param {...Child} content */
export const panel = (title, actions, ...content) =>
  h("section", "panel", h("header", "", h("h2", "", title), actions && h("div", "row", actions)), content);

/** @param {string} label @param {string} current a href @param {[href: string, text: string][]} links */
export const tabs = (label, current, links) =>
  h("nav", { class: "tabs", "aria-label": label }, links.map(([href, text]) => h("a", { href, "data-key": href, "aria-current": href === current && "page" }, text)));

/** Says why there is nothing, and what would bring something. @param {IconName} picture @param {string} title @param {Child} text @param {string} [example] */
export const empty = (picture, title, text, example) =>
  h("div", "empty", icon(picture), h("h3", "", title), h("p", "", text), example && code(example));

/** @param {Tone} tone @param {Child} title @param {...Child} content */
export const notice = (tone, title, ...content) =>
  h("div", { class: `notice ${tone}`, role: tone === "bad" ? "alert" : "status" },
    icon(tone === "good" ? "check" : tone === "bad" || tone === "warn" ? "alert" : "info"),
    h("div", "", h("strong", "", title), content.map((part) => part && h("div", "", part))));

/** @param {Problem} problem @param {Tone} [tone] */
export const trouble = ({ error, hint }, tone = "bad") => notice(tone, sentence(error), hint && sentence(hint));

/** @param {unknown} error */
export function failure(error) {
  if (error instanceof ApiError) return trouble({ error: error.message, hint: error.hint });
  const [what, hint] = (error instanceof Error ? error.message : String(error)).split("\nhint: ");
  return trouble({ error: what, hint });
}

/** @param {string} text */
export const waiting = (text) => h("p", { class: "waiting", role: "status" }, text);

/** Text that keeps its lines. It takes the keyboard, since it may scroll. @param {string} text @param {string} [kind] */
export const block = (text, kind = "") => h("pre", { class: `block ${kind}`, tabindex: 0 }, text.replace(/\n$/, ""));

/** @param {Child} title @param {...Child} content */
export const fold = (title, ...content) => h("details", "fold", h("summary", "", icon("chevron"), title), h("div", "stack", content));

/** Names and values. A row with no value is left out. @param {[name: Child, value: Child][]} rows */
export const facts = (rows) => h("dl", "facts", rows.map(([name, value]) => value && [h("dt", "", name), h("dd", "", value)]));

/** @param {[value: string, label: string, tone?: Tone][]} figures */
export const stats = (figures) =>
  h("div", "stats", figures.map(([value, label, tone = "plain"]) => h("div", `stat ${tone}`, h("strong", "", value), h("span", "", label))));

/**
 * A column's title may end in a class: "When.wide" is left out on a phone,
 * "Count.figure" is set to the right, and "Command.grow" takes the spare room.
 * @param {string[]} columns
 * @param {Child[][]} rows
 */
export function table(columns, rows) {
  const parts = columns.map((column) => column.split("."));
  const kinds = parts.map(([, ...classes]) => classes.join(" "));
  return h("div", "table", h("table", "",
    h("thead", "", h("tr", "", parts.map(([title], i) => h("th", { class: kinds[i], scope: "col" }, title)))),
    h("tbody", "", rows.map((cells) => h("tr", "", cells.map((cell, i) => h("td", kinds[i], cell)))))));
}

/** @param {Child} label @param {() => unknown} onclick @param {boolean} [enabled] */
const turn = (label, onclick, enabled = true) => h("button", { type: "button", class: "small", "data-key": String(label), disabled: !enabled, onclick }, label);

/** Steps through a list that has more than one page. @param {number} offset @param {number} size @param {number} total @param {(offset: number) => unknown} go */
export const pager = (offset, size, total, go) =>
  (total > size || offset > 0) && h("div", "pager",
    h("span", "", `${number(Math.min(offset + 1, total))}–${number(Math.min(offset + size, total))} of ${number(total)}`),
    turn("Previous", () => go(Math.max(offset - size, 0)), offset > 0),
    turn("Next", () => go(offset + size), offset + size < total),
    turn("Last", () => go(Math.max(Math.ceil(total / size) - 1, 0) * size), offset + size < total));

/**
 * A button that is busy while its work lasts, and shows a failure in `report`.
 * @param {Child} label
 * @param {Element} report
 * @param {() => unknown} work
 * @param {string} [kind]
 */
export function action(label, report, work, kind = "") {
  /** @type {Element | undefined} */
  let shown;
  const button = h("button", { type: "button", class: kind, onclick }, label);
  async function onclick() {
    if (button.ariaBusy) return;
    button.ariaBusy = "true";
    shown?.remove();
    try {
      await work();
    } catch (error) {
      fill(report, (shown = failure(error)));
    } finally {
      button.ariaBusy = null;
    }
  }
  return button;
}

/** @param {number} index */
export const receiptLink = (index) => h("a", { href: `#/ledger/${index}`, "data-key": `receipt ${index}` }, `Receipt ${index}`);
