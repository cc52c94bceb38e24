// The Ledger page: browse and search.

import { download, get, save } from "../lib/api.js";
import { code, h, refill } from "../lib/dom.js";
import { clock, count, moment } from "../lib/format.js";
import { afterTyping, input } from "../lib/forms.js";
import { icon } from "../lib/icons.js";
import { live } from "../lib/live.js";
import { action, badge, empty, heading, table } from "../lib/parts.js";
import { decodeText } from "../verifier/receipt.js";
import { checkChain, standing } from "./chain.js";
import { receiptPage } from "./receipt.js";

/** @import { Receipt, Route } from "../lib/types.js" */

const PAGE = 50;
/** The members of a receipt's context that say most in a line. */
const TELLING = ["run", "target", "lang", "status", "grade", "tier", "channel"];

/** @param {Receipt} receipt */
function row({ index, kind, decision, context, time, hash }) {
  const told = TELLING.map((name) => context[name]).filter((value) => typeof value === "string");
  return [
    h("a", { class: "strong", href: `#/ledger/${index}`, "data-key": index }, String(index)),
    decodeText(kind), badge(decodeText(decision)),
    h("div", "clip dim", told.map(decodeText).join(" · ")),
    h("span", "dim", code(hash.slice(0, 12))),
    h("span", { class: "dim", title: clock(time) }, moment(time)),
  ];
}

/** @param {AbortSignal} signal */
function receipts(signal) {
  const [list, report] = [h("div", "bare"), h("div")];
  /** The `before` of each page up to the one that is shown. */
  let trail = [0];
  const go = (/** @type {number[]} */ next) => ((trail = next), refresh());
  const oninput = afterTyping(() => go([0]));
  const [q, kind, decision] = ["Search receipts", "Kind", "Decision"].map((label) => input({ type: "search", "aria-label": label, placeholder: label, oninput }));
  const refresh = live({
    signal,
    trouble: report,
    // A search may read the whole ledger, so only the newest page is kept up to date.
    again: () => trail.length === 1 && !(q.value || kind.value || decision.value),
    /** @returns {Promise<{receipts: Receipt[], next: number, size: number}>} */
    ask: () => get("/receipts", { q: q.value, kind: kind.value.trim(), decision: decision.value.trim(), before: trail.at(-1), limit: PAGE }),
    draw({ receipts, next, size }) {
      const turn = (/** @type {string} */ label, /** @type {number[] | false} */ to) =>
        h("button", { type: "button", class: "small", "data-key": label, disabled: !to, onclick: () => to && go(to) }, label);
      refill(list,
        size === 0 ? empty("ledger", "No receipts yet", ["Every decision gets one. Make the first in the ", h("a", { href: "#/gate/arena" }, "Arena"), "."])
        : receipts.length === 0 ? empty("audits", "No receipt matches", `None of the ${count(size, "receipt")} fits. They hold digests of code and output, not the text.`)
        : table(["Receipt", "Kind", "Decision", "About.grow.wide", "Hash.wide", "When"], receipts.map(row)),
        (next > 0 || trail.length > 1) && h("div", "pager", turn("Newer", trail.length > 1 && trail.slice(0, -1)), turn("Older", next > 0 && [...trail, next])));
    },
  });
  return [report, h("section", "panel", h("header", "filters", q, kind, decision), list)];
}

/** @param {Route} route */
export function ledgerPage(route) {
  if (route.parts[0]) return receiptPage(route.parts[0]);
  const report = h("div", { id: "chain" });
  return [
    heading("Ledger", "Every decision is signed and chained to the one before it.",
      action([icon("key"), "Key"], report, async () => save("airlock.key", (await get("/ledger")).keys)),
      action([icon("download"), "Export"], report, () => download("receipts.jsonl", "/ledger/export")),
      action([icon("check"), "Check the chain"], report, () => checkChain(report, route.signal), "primary")),
    report, standing(route.signal), receipts(route.signal),
  ];
}
