// The JSON of a proof. Its receipts are taken as written, since JSON.parse would
// reorder their members and respell their numbers.

import { isHex } from "./bytes.js";
import { Fault } from "./fault.js";
import { parseReceipt } from "./receipt.js";

/** @typedef {{checkpoint: string, inclusion: string[], receipt: string, rotations: string[]}} Proof */

/** Reports whether text is meant as a proof. @param {string} text */
export function isProof(text) {
  try {
    return JSON.parse(text)?.proof_version !== undefined;
  } catch {
    return false;
  }
}

/**
 * Splits a valid JSON object or array at its own commas and colons, and drops
 * the white space outside strings.
 * @param {string} json
 */
function split(json) {
  const parts = [""];
  for (let i = 0, depth = 0, quoted = false; i < json.length; i++) {
    let piece = json[i];
    if (quoted && piece === "\\") piece += json[++i];
    else if (piece === '"') quoted = !quoted;
    else if (!quoted) {
      if ("{[".includes(piece) && ++depth === 1) continue;
      if (("}]".includes(piece) && --depth === 0) || " \t\r\n".includes(piece)) continue;
      if (depth === 1 && ",:".includes(piece)) {
        parts.push("");
        continue;
      }
    }
    parts[parts.length - 1] += piece;
  }
  return parts[0] === "" ? [] : parts;
}

/**
 * @param {string} text something that {@link isProof} accepts
 * @returns {Proof}
 */
export function parseProof(text) {
  const value = JSON.parse(text);
  const parts = split(text);
  /** @type {Map<string, string>} */
  const written = new Map();
  for (let i = 0; i < parts.length; i += 2) written.set(JSON.parse(parts[i]), parts[i + 1]);
  const fits =
    [...written.keys()].sort().join() === "checkpoint,inclusion,proof_version,receipt,rotations" &&
    written.get("proof_version") === "1" &&
    typeof value.checkpoint === "string" &&
    Array.isArray(value.rotations) &&
    Array.isArray(value.inclusion) &&
    value.inclusion.every((/** @type {unknown} */ hash) => isHex(hash, 32));
  if (!fits) throw new Fault("encoding", "it is not a proof of version 1, which has checkpoint, inclusion, proof_version, receipt and rotations");
  const receipt = written.get("receipt") ?? "";
  const rotations = split(written.get("rotations") ?? "");
  for (const line of [receipt, ...rotations]) parseReceipt(line);
  return { checkpoint: value.checkpoint, inclusion: value.inclusion, receipt, rotations };
}
