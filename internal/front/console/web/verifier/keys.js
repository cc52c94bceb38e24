// Key files, rotations, and the keys of witnesses.

import { fromBase64, fromHex, isHex, sha256, toHex, utf8 } from "./bytes.js";
import { Fault } from "./fault.js";
import { encodeText } from "./receipt.js";

/** @import { Receipt } from "./receipt.js" */
/** @typedef {{name: string, id: string, key: string}} NoteKey the id and the key are in hex */
/** @typedef {{log: string, terms: {key: string, from: number}[]}} Keys */
/** @typedef {{witnesses: NoteKey[], quorum: number}} Policy */

const LEDGER = 0x01;
const WITNESS = 0x04;

/** @param {string} name @param {number} type @param {string} key @returns {Promise<NoteKey>} */
async function noteKey(name, type, key) {
  return { name, key, id: toHex((await sha256(utf8(`${name}\n`), [type], fromHex(key))).slice(0, 4)) };
}

/** @param {string} text NAME+ID+BASE64 @param {number} type */
async function parseNoteKey(text, type) {
  const [, name, id, encoded = ""] = /^([^+\s]+)\+([0-9a-f]{8})\+(.*)$/.exec(text) ?? [];
  const raw = fromBase64(encoded);
  const parsed = raw?.length === 33 && raw[0] === type ? await noteKey(name, type, toHex(raw.slice(1))) : null;
  if (!parsed || parsed.id !== id) {
    throw new Error(`${JSON.stringify(text.slice(0, 120))} is not the key of a ${type === LEDGER ? "ledger" : "witness"}\nhint: a key has the form NAME+ID+BASE64; airlock key prints a ledger's`);
  }
  return parsed;
}

/** @param {string} text what `airlock key --json` prints */
function linesOfJSON(text) {
  try {
    return /** @type {{key: string, from: number}[]} */ (JSON.parse(text).keys).map(({ key, from }) => `${key} from ${from}`);
  } catch (cause) {
    throw new Error("the key file is not the JSON of a ledger's keys\nhint: airlock key prints one", { cause });
  }
}

/**
 * Reads what `airlock key` prints, with or without --json.
 * @param {string} text
 * @returns {Promise<Keys>}
 */
export async function parseKeys(text) {
  const lines = text.trim().startsWith("{") ? linesOfJSON(text.trim()) : text.split("\n");
  /** @type {Keys} */
  const keys = { log: "", terms: [] };
  for (const line of lines.map((line) => line.trim()).filter((line) => line && !line.startsWith("#"))) {
    const [, written = line, from = "0"] = /^(\S+) from (\d{1,15})$/.exec(line) ?? [];
    const { name, key } = await parseNoteKey(written, LEDGER);
    const last = keys.terms.at(-1);
    if (last && (name !== keys.log || Number(from) <= last.from)) {
      throw new Error("the key file mixes ledgers, or its keys are out of order\nhint: airlock key prints one");
    }
    keys.log = name;
    keys.terms.push({ key, from: Number(from) });
  }
  if (keys.terms.length === 0) throw new Error("the key file holds no key\nhint: airlock key prints one");
  return keys;
}

/**
 * @param {string[]} verifierKeys
 * @param {number} [quorum] more than half, if it is left out
 * @returns {Promise<Policy>}
 */
export async function parsePolicy(verifierKeys, quorum = Math.floor(verifierKeys.length / 2) + 1) {
  const witnesses = await Promise.all(verifierKeys.map((text) => parseNoteKey(text, WITNESS)));
  if (new Set(witnesses.map((w) => w.key)).size < witnesses.length) throw new Error("a witness's key is named twice");
  if (!Number.isInteger(quorum) || quorum < 1 || quorum > witnesses.length) {
    throw new Error(`the quorum must be from 1 to the number of witnesses, which is ${witnesses.length}`);
  }
  return { witnesses, quorum };
}

/** @param {Keys} keys @param {number} index */
const keyAt = (keys, index) => keys.terms.findLast((term) => term.from <= index)?.key;

/** The key that signs a checkpoint of so many receipts. @param {Keys} keys @param {number} size */
export async function checkpointKey(keys, size) {
  const key = keyAt(keys, size);
  return key ? noteKey(keys.log, LEDGER, key) : null;
}

/** @param {Keys} keys @param {Receipt} receipt */
export function checkKey(keys, receipt) {
  if (receipt.log !== encodeText(keys.log)) throw new Fault("key", "it is from another ledger than the key");
  if (receipt.key !== keyAt(keys, receipt.index)) throw new Fault("key", "it is signed by a key that is not trusted for its place");
}

/**
 * Returns the keys as they are after a verified receipt.
 * @param {Keys} keys
 * @param {Receipt} receipt
 * @returns {Keys}
 */
export function follow(keys, receipt) {
  if (receipt.kind !== "rotate-key") return keys;
  const key = receipt.context.next_key;
  if (!isHex(key, 32)) throw new Fault("key", "it rotates the key, but names no next key");
  const known = keys.terms.find((term) => term.from > receipt.index);
  if (!known) return { log: keys.log, terms: [...keys.terms, { key, from: receipt.index + 1 }] };
  if (known.key !== key || known.from !== receipt.index + 1) throw new Fault("key", "it rotates the key otherwise than the key file says");
  return keys;
}
