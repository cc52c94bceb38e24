// One file's diff, with line numbers.

import { get } from "../lib/api.js";
import { add, h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { action } from "../lib/parts.js";

/** How much of one line is shown before it is folded. */
const MAX_LINE = 2000;

/** @param {string} text */
function lineText(text) {
  if (text.length <= MAX_LINE) return text;
  /** @type {HTMLButtonElement} */
  const rest = h("button", { type: "button", class: "small", onclick: () => rest.replaceWith(h("span", "", text.slice(MAX_LINE))) },
    `Show ${count(text.length - MAX_LINE, "more character")}`);
  return [text.slice(0, MAX_LINE), rest];
}

/** @param {string} url of the lines route, with the path and the digest */
export function fileLines(url) {
  const [rows, report] = [h("div", "lines"), h("div")];
  let [offset, before, after] = [0, 0, 0];

  /** @param {{kind: string, text: string}} line */
  function row({ kind, text }) {
    const hunk = kind === "hunk" && /-(\d+)\S* \+(\d+)/.exec(text);
    if (hunk) [before, after] = [Number(hunk[1]), Number(hunk[2])];
    const left = (kind === "context" || kind === "removed") && String(before++);
    const right = (kind === "context" || kind === "added") && String(after++);
    return h("div", kind, h("i", "", left), h("i", "", right), h("span", "", lineText(text)));
  }
  const more = action("Loading", report, async () => {
    const { lines, total } = await get(url, { offset });
    add(rows, lines.map(row));
    offset += lines.length;
    more.textContent = `Show more of ${count(total - offset, "line")}`;
    more.hidden = offset >= total;
  }, "small");
  more.click();
  return h("div", "diff", rows, more, report);
}
