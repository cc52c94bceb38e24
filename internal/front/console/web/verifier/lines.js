// Files as text, and text as the lines of an export.

import { MAX_RECEIPT } from "./receipt.js";

/** @typedef {Iterable<string> | AsyncIterable<string>} Pieces a text, in pieces of any size */

/**
 * Decodes UTF-8, or UTF-16 that starts with a byte order mark. The mark is kept.
 * @param {AsyncIterable<Uint8Array> | Iterable<Uint8Array>} chunks
 * @returns {AsyncGenerator<string>}
 */
export async function* decode(chunks) {
  let decoder;
  for await (const chunk of chunks) {
    const mark = chunk[0] * 256 + chunk[1];
    decoder ??= new TextDecoder(mark === 0xfffe ? "utf-16le" : mark === 0xfeff ? "utf-16be" : "utf-8", { ignoreBOM: true });
    yield decoder.decode(chunk, { stream: true });
  }
  yield decoder?.decode() ?? "";
}

/**
 * Yields the lines that are not blank, without their ends. It stops at a line
 * that is too long for a receipt, and yields the start of it.
 * @param {Pieces} pieces
 * @returns {AsyncGenerator<string>}
 */
export async function* receiptLines(pieces) {
  /** @param {string} line */
  const isBlank = (line) => !/[^ \t]/.test(line);
  let rest = "";
  let begun = false;
  for await (const piece of pieces) {
    const lines = (begun ? rest + piece : piece.replace(/^\uFEFF/, "")).split(/\r?\n/);
    begun ||= piece !== "";
    rest = lines.pop() ?? "";
    yield* lines.filter((line) => !isBlank(line));
    if (rest.length > MAX_RECEIPT + 1) return yield rest;
  }
  if (!isBlank(rest)) yield rest;
}
