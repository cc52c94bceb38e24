// Encodings and the two primitives that the ledger's format needs.

/** @typedef {Uint8Array<ArrayBuffer>} Bytes */

/** @param {string} text @returns {Bytes} */
export const utf8 = (text) => new TextEncoder().encode(text);

/** @param {Bytes} bytes */
export const toHex = (bytes) => Array.from(bytes, (b) => b.toString(16).padStart(2, "0")).join("");

/** @param {string} hex @returns {Bytes} */
export function fromHex(hex) {
  const bytes = new Uint8Array(hex.length / 2);
  for (let i = 0; i < bytes.length; i++) bytes[i] = parseInt(hex.slice(2 * i, 2 * i + 2), 16);
  return bytes;
}

/** @param {unknown} value @param {number} size in bytes @returns {value is string} */
export const isHex = (value, size) => typeof value === "string" && value.length === 2 * size && /^[0-9a-f]*$/.test(value);

/**
 * Reads base64 in its one valid spelling.
 * @param {string} text
 * @returns {Bytes | null}
 */
export function fromBase64(text) {
  if (text.length % 4 !== 0 || !/^[A-Za-z0-9+/]*={0,2}$/.test(text)) return null;
  const binary = atob(text);
  return btoa(binary) === text ? Uint8Array.from(binary, (c) => c.charCodeAt(0)) : null;
}

/** @param {...ArrayLike<number>} parts @returns {Promise<Bytes>} */
export async function sha256(...parts) {
  const whole = new Uint8Array(parts.reduce((size, part) => size + part.length, 0));
  let at = 0;
  for (const part of parts) {
    whole.set(part, at);
    at += part.length;
  }
  return new Uint8Array(await crypto.subtle.digest("SHA-256", whole));
}

// A chain is signed by one key for long stretches, so the last is kept.
/** @type {{hex: string, key: Promise<CryptoKey>} | undefined} */
let imported;

/**
 * Checks an Ed25519 signature. It throws if this WebCrypto has no Ed25519,
 * since that is no verdict.
 * @param {string} publicKey in hex
 * @param {Bytes} signature
 * @param {string} message
 */
export async function isSigned(publicKey, signature, message) {
  if (imported?.hex !== publicKey) {
    imported = { hex: publicKey, key: crypto.subtle.importKey("raw", fromHex(publicKey), "Ed25519", false, ["verify"]) };
  }
  try {
    return await crypto.subtle.verify("Ed25519", await imported.key, signature, utf8(message));
  } catch (cause) {
    if (cause instanceof DOMException && cause.name === "DataError") return false;
    throw new Error("this WebCrypto cannot check Ed25519 signatures\nhint: use a current browser, or Node 20 or later", { cause });
  }
}
