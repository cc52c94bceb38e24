// Checkpoints, and the signatures of the ledger and its witnesses on them.

import { fromBase64, isSigned, toHex, utf8 } from "./bytes.js";
import { Fault } from "./fault.js";
import { checkpointKey } from "./keys.js";

/** @import { Bytes } from "./bytes.js" */
/** @import { Keys, NoteKey, Policy } from "./keys.js" */
/**
 * @typedef {object} Checkpoint
 * @property {string} log
 * @property {number} size
 * @property {string} root in hex
 * @property {string} text what is signed
 * @property {{name: string, id: string, signature: Bytes}[]} signatures
 */

const MAX_CHECKPOINT = 65536;
const MAX_SIGNATURES = 100;

const malformed = () => new Fault("checkpoint", "the checkpoint is malformed: it should be a name, a size, a root, a blank line and signatures");

/**
 * Checks the form of a signed note, and no signature.
 * @param {string} note
 * @returns {Checkpoint}
 */
export function parseNote(note) {
  const [log, size, encodedRoot = "", blank, ...lines] = note.split("\n");
  const root = fromBase64(encodedRoot);
  const isFramed = blank === "" && lines.pop() === "" && lines.length >= 1 && lines.length <= MAX_SIGNATURES;
  const isSize = /^(0|[1-9]\d*)$/.test(size) && Number.isSafeInteger(Number(size));
  if (!isFramed || !isSize || root?.length !== 32 || utf8(note).length > MAX_CHECKPOINT || /[\0-\t\v-\x1f]/.test(note)) throw malformed();
  const signatures = lines.map((line) => {
    const [, name, encoded = ""] = /^— ([^\p{White_Space}+]+) (\S+)$/u.exec(line) ?? [];
    const raw = fromBase64(encoded);
    if (!raw || raw.length < 5) throw malformed();
    return { name, id: toHex(raw.slice(0, 4)), signature: raw.slice(4) };
  });
  return { log, size: Number(size), root: toHex(root), text: `${log}\n${size}\n${encodedRoot}\n`, signatures };
}

/**
 * Reads what `airlock checkpoint` prints, with or without --json.
 * @param {string} file
 */
export function parseCheckpoint(file) {
  const text = file.replace(/^\uFEFF?[ \t\n]*/, "");
  if (!text.startsWith("{")) {
    const lines = text.split("\n");
    return parseNote(lines.slice(0, lines.findLastIndex((line) => /[^ \t]/.test(line)) + 1).join("\n") + "\n");
  }
  let stated;
  try {
    stated = JSON.parse(text);
  } catch {
    throw malformed();
  }
  const checkpoint = parseNote(String(stated.note));
  if (stated.log !== checkpoint.log || stated.size !== checkpoint.size || stated.root !== checkpoint.root) {
    throw new Fault("checkpoint", "the checkpoint's JSON says otherwise than its signed note");
  }
  return checkpoint;
}

/** @param {Checkpoint} checkpoint @param {NoteKey} key */
const signatureOf = (checkpoint, key) => checkpoint.signatures.find(({ name, id }) => name === key.name && id === key.id)?.signature;

/** @param {Checkpoint} checkpoint @param {NoteKey} witness */
async function hasCosigned(checkpoint, witness) {
  const signature = signatureOf(checkpoint, witness);
  if (signature?.length !== 8 + 64) return false;
  const time = new DataView(signature.buffer).getBigUint64(0);
  return isSigned(witness.key, signature.slice(8), `cosignature/v1\ntime ${time}\n${checkpoint.text}`);
}

/**
 * Checks that the ledger signed a checkpoint and that it meets the policy.
 * @param {Checkpoint} checkpoint
 * @param {Keys} keys
 * @param {Policy} [policy]
 * @returns {Promise<string[]>} the policy's witnesses that cosigned
 */
export async function checkCheckpoint(checkpoint, keys, policy) {
  const key = checkpoint.log === keys.log ? await checkpointKey(keys, checkpoint.size) : null;
  const signature = key && signatureOf(checkpoint, key);
  if (!key || signature?.length !== 64 || !(await isSigned(key.key, signature, checkpoint.text))) {
    throw new Fault("checkpoint", "the checkpoint has no valid signature by the ledger's key");
  }
  const cosigners = [];
  for (const witness of policy?.witnesses ?? []) {
    if (await hasCosigned(checkpoint, witness)) cosigners.push(witness.name);
  }
  if (policy && cosigners.length < policy.quorum) {
    throw new Fault("quorum", `the checkpoint is cosigned by ${cosigners.length} of the witnesses, and needs ${policy.quorum}`);
  }
  return cosigners;
}
