// One receipt: its one valid encoding, its hash and its signature.

import { fromHex, isHex, isSigned, sha256, toHex, utf8 } from "./bytes.js";
import { Fault } from "./fault.js";

/**
 * Its strings are still percent-encoded; see {@link decodeText}.
 * @typedef {object} Receipt
 * @property {Record<string, any>} context
 * @property {string} decision
 * @property {string} hash
 * @property {number} index
 * @property {string} key
 * @property {string} kind
 * @property {string} log
 * @property {string} prev
 * @property {string} signature
 * @property {Record<string, string>} subject
 * @property {string} time
 * @property {1} version
 */

export const MAX_RECEIPT = 262144;
const MAX_DEPTH = 16;

/** @param {number} byte */
const isPlain = (byte) => byte >= 0x20 && byte <= 0x7e && !'"\\<>&%'.includes(String.fromCharCode(byte));

/** @param {string} text @returns {string} text as a receipt holds it */
export const encodeText = (text) =>
  Array.from(utf8(text), (b) => (isPlain(b) ? String.fromCharCode(b) : "%" + b.toString(16).toUpperCase().padStart(2, "0"))).join("");

/** Decodes a receipt's string to show it. Bytes that are not UTF-8 stay encoded. @param {string} text */
export function decodeText(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/** @param {unknown} value @returns {value is Record<string, unknown>} */
const isObject = (value) => typeof value === "object" && value !== null && !Array.isArray(value);

/** @param {unknown} value */
const isString = (value) => typeof value === "string";

/** @type {Record<keyof Receipt, (value: unknown) => boolean>} */
const MEMBERS = {
  context: isObject,
  decision: isString,
  hash: (v) => isHex(v, 32),
  index: (v) => typeof v === "number" && v >= 0,
  key: (v) => isHex(v, 32),
  kind: isString,
  log: isString,
  prev: (v) => isHex(v, 32),
  signature: (v) => isHex(v, 64),
  subject: (v) => isObject(v) && Object.values(v).every(isString),
  time: (v) => typeof v === "string" && /^\d{4}-/.test(v) && new Date(v).toJSON() === v,
  version: (v) => v === 1,
};

/** @param {string} what */
const malformed = (what) => new Fault("encoding", `it is not a receipt in its one valid encoding: ${what}`);

/** @param {unknown} value @param {number} depth @returns {string} */
function encode(value, depth) {
  if (typeof value === "string") {
    const rest = value.replace(/%([0-9A-F]{2})/g, (escape, hex) => (isPlain(parseInt(hex, 16)) ? escape : ""));
    if (/[^ -~]|["\\<>&%]/.test(rest)) throw malformed("a string is wrongly escaped");
    return `"${value}"`;
  }
  if (typeof value === "number" && !Number.isSafeInteger(value)) throw malformed("a number is not a small enough integer");
  if (typeof value !== "object" || value === null) return String(value);
  if (depth > MAX_DEPTH) throw malformed("it nests too deeply");
  if (!isObject(value)) return `[${/** @type {unknown[]} */ (value).map((item) => encode(item, depth + 1)).join(",")}]`;
  const members = Object.keys(value).sort().map((name) => `${encode(name, depth)}:${encode(value[name], depth + 1)}`);
  return `{${members.join(",")}}`;
}

/**
 * Checks the encoding and nothing else.
 * @param {string} line
 * @returns {Receipt}
 */
export function parseReceipt(line) {
  if (line.length > MAX_RECEIPT) throw malformed("it is too long");
  let value;
  try {
    value = JSON.parse(line);
  } catch {
    throw malformed("it is not JSON");
  }
  if (!isObject(value) || Object.keys(value).length !== Object.keys(MEMBERS).length) throw malformed("it has other members than a receipt");
  for (const [name, fits] of Object.entries(MEMBERS)) {
    if (!fits(value[name])) throw malformed(`its ${name} is missing or malformed`);
  }
  if (encode(value, 0) !== line) throw malformed("its spacing, order or spelling differs");
  return /** @type {Receipt} */ (value);
}

/**
 * Checks a receipt against the key that it names itself. That means nothing
 * until that key is found in a trusted key file.
 * @param {string} line
 */
export async function unseal(line) {
  const receipt = parseReceipt(line);
  const { hash, signature, ...body } = receipt;
  if (toHex(await sha256(utf8(encode(body, 0)))) !== hash) {
    throw new Fault("hash", "its content does not match its hash, so it was changed after it was signed");
  }
  if (!(await isSigned(receipt.key, fromHex(signature), `airlock receipt v1 ${hash}`))) {
    throw new Fault("signature", "its signature is not valid, so it was changed after it was signed");
  }
  return receipt;
}

/** Writes a receipt that came inside other JSON as its one line. @param {Receipt} receipt */
export const lineOf = (receipt) => encode(receipt, 0);
