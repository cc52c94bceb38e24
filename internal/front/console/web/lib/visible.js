// Makes hostile text safe to show, with the same escapes as the commands use.

const HIDDEN = /(?!\p{Variation_Selector})[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/gu;

/** @type {Record<string, string>} */
const NAMED = { "\n": "\\n", "\t": "\\t", "\r": "\\r" };

/** @param {string} character */
function escapeOf(character) {
  const code = character.codePointAt(0) ?? 0;
  const [mark, width] = code < 0x80 ? ["x", 2] : code <= 0xffff ? ["u", 4] : ["U", 8];
  return NAMED[character] ?? `\\${mark}${code.toString(16).padStart(width, "0")}`;
}

/** Escapes what is invisible or steers the layout, newlines and tabs too. @param {string} text */
export const visibleLine = (text) => text.replace(HIDDEN, escapeOf);

/** Like {@link visibleLine}, but keeps newlines and tabs. @param {string} text */
export const visibleText = (text) => text.replace(HIDDEN, (c) => (c === "\n" || c === "\t" ? c : escapeOf(c)));
