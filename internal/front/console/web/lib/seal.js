// The VERIFIED label, which only this browser's own check can give.

import { lineOf } from "../verifier/receipt.js";
import { Fault, parseKeys, verifyFile } from "../verifier/verify.js";
import { get } from "./api.js";
import { h } from "./dom.js";
import { badge, receiptLink } from "./parts.js";

/** @import { Receipt } from "./types.js" */

/** Returns a label that settles once the receipt is checked. @param {Receipt} receipt */
export function seal(receipt) {
  const pending = badge("checking", "plain");
  verdictOn(receipt).then((label) => pending.replaceWith(label));
  return pending;
}

/** @param {Receipt} receipt */
async function verdictOn(receipt) {
  try {
    const { receipts } = await get("/receipts", { before: receipt.index + 1, limit: 1 });
    if (receipts[0]?.hash !== receipt.hash) {
      return Object.assign(badge("not in this ledger", "warn"), { title: "Its ledger was moved aside or cut short, or it was changed." });
    }
    await verifyFile(lineOf(receipt), await parseKeys((await get("/ledger")).keys));
    return Object.assign(badge("VERIFIED", "good"), { title: "The record is intact and signed. That does not mean safe." });
  } catch (error) {
    const label = error instanceof Fault ? badge("NOT INTACT", "bad") : badge("not checked", "warn");
    return Object.assign(label, { title: error instanceof Error ? error.message : "" });
  }
}

/** A link to a receipt, with its label. @param {Receipt} receipt */
export const sealedLink = (receipt) => h("span", "row", receiptLink(receipt.index), seal(receipt));
