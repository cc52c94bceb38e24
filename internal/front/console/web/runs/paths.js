// A path is any bytes. One that is not UTF-8 travels as base64.

import { fromBase64, utf8 } from "../verifier/bytes.js";

/** @typedef {{path: string, path_base64?: string}} Named */

/** @param {Named} named */
const bytesOf = ({ path, path_base64 }) => (path_base64 && fromBase64(path_base64)) || utf8(path);

/** @param {number} byte */
const hex = (byte) => byte.toString(16).padStart(2, "0");

/** Shortens a path inside the project. @param {string} path @param {string} project */
export const within = (path, project) => (path.startsWith(`${project}/`) ? path.slice(project.length + 1) : path);

/** Tells paths apart, even those that read the same. @param {Named} named */
export const keyOf = ({ path, path_base64 }) => (path_base64 ? `raw ${path_base64}` : `path ${path}`);

/** @param {Named} named */
export const nameOf = (named) =>
  named.path_base64 ? Array.from(bytesOf(named), (byte) => (byte < 0x80 ? String.fromCharCode(byte) : `\\x${hex(byte)}`)).join("") : named.path;

/** @param {Named} named */
export const inQuery = (named) => Array.from(bytesOf(named), (byte) => `%${hex(byte)}`).join("");

/** The members with which apply and undo name files. @param {Named[]} list */
export const inBody = (list) => ({
  files: list.flatMap(({ path, path_base64 }) => (path_base64 ? [] : path)),
  files_base64: list.flatMap(({ path_base64 }) => path_base64 ?? []),
});
