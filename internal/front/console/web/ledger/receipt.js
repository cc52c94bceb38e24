// One receipt, which the browser checks again whenever it is edited.

import { download, get } from "../lib/api.js";
import { code, fill, h } from "../lib/dom.js";
import { sentence } from "../lib/format.js";
import { area, field } from "../lib/forms.js";
import { icon } from "../lib/icons.js";
import { action, back, badge, facts, failure, fold, heading, notice, panel } from "../lib/parts.js";
import { decodeText, lineOf } from "../verifier/receipt.js";
import { Fault, parseKeys, verifyFile } from "../verifier/verify.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { Ledger, Receipt } from "../lib/types.js" */

/** @param {unknown} value @returns {Child} */
function valueOf(value) {
  if (typeof value !== "object" || value === null) return code(decodeText(String(value)));
  if (!Array.isArray(value)) return members(value);
  return value.length === 0 ? h("span", "dim", "none") : h("div", "items", value.map((item) => h("div", "", valueOf(item))));
}

/** @param {object} object */
const members = (object) => facts(Object.entries(object).map(([name, value]) => [decodeText(name), valueOf(value)]));

/** Changes the last digit of the year, so that the receipt stays well formed. @param {string} line */
function tamper(line) {
  const at = line.lastIndexOf('"time":"') + '"time":"202'.length;
  const digit = String(Number(line[at]) ^ 1);
  const shown = [line.slice(at - 11, at), h("mark", "", digit), line.slice(at + 1, at + 22)];
  return { text: line.slice(0, at) + digit + line.slice(at + 1), change: h("code", "", shown) };
}

/** @param {string} line @param {string} keyFile */
function checker(line, keyFile) {
  const verdict = h("div", { id: "verdict" });
  const oninput = () => check();
  const [text, keys] = [area({ rows: 12, class: "exact", oninput }, line), area({ rows: 3, class: "exact", oninput }, keyFile)];
  let turn = 0;

  /** @param {Child} change */
  async function judge(change) {
    try {
      const { receipt } = await verifyFile(text.value, await parseKeys(keys.value));
      return notice("good", "VERIFIED", `Receipt ${receipt.index} matches its hash, and the ledger's key signed it. That does not mean that the action was safe.`);
    } catch (error) {
      return error instanceof Fault ? notice("bad", "NOT INTACT", `${sentence(error.message)}.`, change) : failure(error);
    }
  }
  /** @param {Child} [change] */
  async function check(change) {
    const mine = ++turn;
    const result = await judge(change);
    if (mine === turn) fill(verdict, result);
  }
  check();
  /** @param {string} label @param {{text: string, change?: Child}} version */
  const show = (label, version) => h("button", { type: "button", onclick: () => ((text.value = version.text), check(version.change)) }, label);
  return panel("Checked in this browser", null, h("div", "stack", verdict,
    h("div", "row", show("Change one character", tamper(line)), show("Restore", { text: line })),
    field("Receipt", text, "Edit it, or paste any receipt or proof. Only this copy changes."),
    fold("Public key", field("Key file", keys, "It came from this server. To rely on the server for nothing, paste the key that was published."))));
}

/** @param {string} name */
export async function receiptPage(name) {
  /** @type {[Receipt, Ledger]} */
  const [receipt, ledger] = await Promise.all([get(`/receipts/${encodeURIComponent(name)}`), get("/ledger")]);
  const { index, kind, decision, time, subject, context, hash, prev } = receipt;
  const report = h("div");
  return [
    back("#/ledger", "Ledger"),
    heading([`Receipt ${index} `, badge(decodeText(decision))], `${decodeText(kind)} · ${time}`,
      action([icon("download"), "Receipt"], report, () => download(`receipt-${index}.json`, `/receipts/${index}`)),
      action([icon("download"), "Proof"], report, () => download(`proof-${index}.json`, `/receipts/${index}/proof`))),
    report,
    h("div", "columns",
      checker(lineOf(receipt), ledger.keys),
      panel("What the ledger holds", null, h("div", "stack record",
        h("h3", "", "Subject"), members(subject), h("h3", "", "Context"), members(context), h("h3", "", "Chain"),
        facts([["hash", code(hash)], ["follows", index > 0 ? h("a", { href: `#/ledger/${index - 1}` }, code(prev)) : "nothing"]])))),
  ];
}
