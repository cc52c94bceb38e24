// A verifier of Airlock's ledger, written from docs/formats/ledger.md. It needs
// only WebCrypto, so it runs in a browser and under Node. What is not intact is
// thrown as a Fault.

import { fromHex, toHex } from "./bytes.js";
import { checkCheckpoint, parseCheckpoint, parseNote } from "./checkpoint.js";
import { Fault } from "./fault.js";
import { checkKey, follow } from "./keys.js";
import { receiptLines } from "./lines.js";
import { isProof, parseProof } from "./proof.js";
import { unseal } from "./receipt.js";
import { leafHash, rootOfPath, Tree } from "./tree.js";

export { Fault } from "./fault.js";
export { parseKeys, parsePolicy } from "./keys.js";

/** @import { Keys, Policy } from "./keys.js" */
/** @import { Pieces } from "./lines.js" */
/** @import { Receipt } from "./receipt.js" */
/** @typedef {{receipt: Receipt, checkpointed?: number, cosigners: string[]}} Proven */
/** @typedef {{log: string, receipts: number, root: string, checkpointed: number, cosigners: string[]}} Report */

/** The longest file of one receipt or one proof. */
export const MAX_FILE = 4 << 20;

/** How many receipts of a chain are with WebCrypto at once. */
const BATCH = 256;

/** @param {string} line @param {Keys} keys */
async function authenticate(line, keys) {
  const receipt = await unseal(line);
  checkKey(keys, receipt);
  return receipt;
}

/**
 * Checks a file of one receipt or one proof.
 * @param {string} file
 * @param {Keys} keys
 * @param {Policy} [policy] only a proof can meet one
 * @returns {Promise<Proven>}
 */
export async function verifyFile(file, keys, policy) {
  if (file.length > MAX_FILE) throw new Fault("encoding", "it is longer than a receipt or a proof may be");
  const text = file.replace(/^\uFEFF/, "");
  if (isProof(text)) return verifyProof(text, keys, policy);
  const lines = [];
  for await (const line of receiptLines([file])) lines.push(line);
  if (lines.length !== 1) throw new Fault("encoding", `it has ${lines.length} lines, and a receipt has one`);
  const receipt = await authenticate(lines[0], keys);
  if (policy) throw new Fault("quorum", "it is a bare receipt, which no witness signs");
  return { receipt, cosigners: [] };
}

/** @param {string} text @param {Keys} keys @param {Policy} [policy] @returns {Promise<Proven>} */
async function verifyProof(text, keys, policy) {
  const proof = parseProof(text);
  for (const line of proof.rotations) keys = follow(keys, await authenticate(line, keys));
  const receipt = await authenticate(proof.receipt, keys);
  const checkpoint = parseNote(proof.checkpoint);
  const cosigners = await checkCheckpoint(checkpoint, keys, policy);
  const root = receipt.index < checkpoint.size && (await rootOfPath(await leafHash(proof.receipt), receipt.index, checkpoint.size, proof.inclusion.map(fromHex)));
  if (!root || toHex(root) !== checkpoint.root) throw new Fault("history", "the proof does not lead from the receipt to the checkpoint's root");
  return { receipt, checkpointed: checkpoint.size, cosigners };
}

/** Yields each line's own checks in order, while later ones are under way. @param {Pieces} pieces */
async function* unsealAll(pieces) {
  let batch = [];
  for await (const line of receiptLines(pieces)) {
    const checked = Promise.all([unseal(line), leafHash(line)]);
    checked.catch(() => {}); // it is awaited in its turn, unless an earlier one fails
    if (batch.push({ checked }) === BATCH) {
      yield* batch;
      batch = [];
    }
  }
  yield* batch;
}

/**
 * Checks an export, in little memory.
 * @param {Pieces} pieces
 * @param {{keys: Keys, checkpoint?: string, policy?: Policy, progress?: (receipts: number) => void}} trust
 * @returns {Promise<Report>}
 */
export async function verifyChain(pieces, { keys, checkpoint: file, policy, progress }) {
  const checkpoint = file === undefined ? null : parseCheckpoint(file);
  if (policy && !checkpoint) throw new Fault("quorum", "witnesses sign checkpoints, and none was given");
  const tree = new Tree();
  let [count, prev, covered] = [0, "0".repeat(64), await tree.root()];
  for await (const { checked } of unsealAll(pieces)) {
    try {
      const [receipt, leaf] = await checked;
      if (receipt.index !== count) throw new Fault("order", `receipt ${receipt.index} stands in its place`);
      if (receipt.prev !== prev) throw new Fault("link", "it does not follow the receipt before it");
      checkKey(keys, receipt);
      [keys, prev] = [follow(keys, receipt), receipt.hash];
      tree.add(leaf);
    } catch (error) {
      throw error instanceof Fault ? new Fault(error.cause, `receipt ${count}: ${error.message}`, count) : error;
    }
    if (++count === checkpoint?.size) covered = await tree.root();
    if (count % BATCH === 0) progress?.(count);
  }
  if (!checkpoint && count === 0) throw new Fault("truncated", "it holds no receipts", 0);
  const cosigners = checkpoint ? await checkCheckpoint(checkpoint, keys, policy) : [];
  if (checkpoint && count < checkpoint.size) throw new Fault("truncated", `it has ${count} receipts, and the checkpoint has ${checkpoint.size}`, count);
  if (checkpoint && toHex(covered) !== checkpoint.root) throw new Fault("history", "the checkpoint is of other receipts than these");
  return { log: keys.log, receipts: count, root: toHex(await tree.root()), checkpointed: checkpoint?.size ?? 0, cosigners };
}
