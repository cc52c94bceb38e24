// The chain as a whole: its head, its witnesses, and the browser's check of all of it.

import { get, request } from "../lib/api.js";
import { code, fill, h } from "../lib/dom.js";
import { count, number, sentence } from "../lib/format.js";
import { live } from "../lib/live.js";
import { badge, notice, panel, stats, trouble } from "../lib/parts.js";
import { Fault, parseKeys, verifyChain } from "../verifier/verify.js";

/** @import { Ledger } from "../lib/types.js" */

/** @param {AbortSignal} signal */
export function standing(signal) {
  const [shown, report] = [h("div", "stack loose"), h("div")];
  live({
    signal,
    trouble: report,
    /** @returns {Promise<Ledger>} */
    ask: () => get("/ledger"),
    draw({ checkpoint, witnesses: { witnesses, unwitnessed, quorum, rewritten }, witness_problem }) {
      fill(shown,
        rewritten && notice("bad", "History has been rewritten", "The ledger contradicts a checkpoint that a witness cosigned."),
        witness_problem && trouble(witness_problem, "warn"),
        stats([
          [number(checkpoint.size), "receipts"],
          [checkpoint.root.slice(0, 12), "root of the Merkle tree"],
          witnesses?.length ? [number(unwitnessed), "not yet witnessed", unwitnessed ? "warn" : "good"] : ["No witnesses", "so the key's holder could rewrite history"],
        ]),
        witnesses?.length ? panel("Witnesses", h("span", "dim", `${quorum} of ${witnesses.length} must cosign`), h("ul", "rows", witnesses.map(({ name, cosigned, problem }) =>
          h("li", "row", code(name), badge(`has cosigned ${count(cosigned, "receipt")}`, cosigned >= checkpoint.size ? "good" : "plain"), problem && h("span", "warn", problem))))) : null);
    },
  });
  return [report, shown];
}

/** Reads a download piece by piece, in browsers whose streams cannot be iterated too. @param {Response} response */
async function* textOf({ body }) {
  const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
  try {
    for (let piece; (piece = await reader?.read()) && !piece.done; ) yield piece.value;
  } finally {
    await reader?.cancel();
  }
}

/** Checks every receipt, link and the checkpoint in this browser. @param {Element} report @param {AbortSignal} signal */
export async function checkChain(report, signal) {
  /** @type {Ledger} */
  const { keys, checkpoint } = await get("/ledger");
  const bar = h("progress", { max: Math.max(checkpoint.size, 1), value: 0, "aria-label": "Receipts checked" });
  fill(report, notice("plain", `Checking ${count(checkpoint.size, "receipt")} in this browser`, bar));
  const trust = { keys: await parseKeys(keys), checkpoint: checkpoint.note, progress: (/** @type {number} */ done) => (bar.value = done) };
  try {
    const { receipts } = await verifyChain(textOf(await request("/ledger/export", { signal })), trust);
    fill(report, notice("good", `VERIFIED: ${count(receipts, "receipt")}, with no gap`, "This browser checked each hash, signature and link, and the checkpoint. That does not mean that the actions were safe."));
  } catch (error) {
    if (!(error instanceof Fault)) throw error;
    fill(report, notice("bad", "NOT INTACT", sentence(error.message)));
  }
}
