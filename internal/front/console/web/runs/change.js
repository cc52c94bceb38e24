// One row of a run's changes.

import { withQuery } from "../lib/api.js";
import { add, code, h } from "../lib/dom.js";
import { command, count, size } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { badge } from "../lib/parts.js";
import { fileLines } from "./lines.js";
import { inQuery, keyOf, nameOf } from "./paths.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { Change, Diff, Group } from "../lib/types.js" */

/** @param {Change | Group} item */
const marks = ({ flags, applied }) => [flags.map((flag) => badge(flag, "warn")), applied && badge("applied")];

/**
 * @param {Change} change
 * @param {{path: string, diff: Diff, open: Set<string>}} run its route, its diff, and the keys of the rows that are open
 * @param {Child} box
 * @param {Child} undo
 */
export function changeRow(change, { path, diff, open }, box, undo) {
  const key = keyOf(change);
  const by = Object.hasOwn(diff.writers, change.path) ? diff.writers[change.path] : undefined;
  const writer = by && (by.call?.command ?? by.call?.tool ?? command(by.argv));
  function ontoggle() {
    if (!details.open) return open.delete(key);
    open.add(key);
    if (details.children.length > 1) return;
    add(details,
      writer && h("p", "writer", "Last changed by ", code(writer)),
      fileLines(withQuery(`${path}/lines?path=${inQuery(change)}`, { digest: diff.digest })));
  }
  /** @type {HTMLDetailsElement} */
  const details = h("details", { open: open.has(key), ontoggle },
    h("summary", { "data-key": `open ${key}` }, icon("chevron"),
      h("span", "name", code(nameOf(change)), change.reasons?.map((reason) => h("small", "warn", `Flagged: ${reason}`))),
      h("span", "row", marks(change), badge(change.change))));
  return h("li", "change", box, details, undo);
}

/** Files that are ticked together, and not shown. @param {Group} group @param {Child} box @param {Child} undo */
export function groupRow(group, box, undo) {
  const what = group.repository ? `A git repository, ${group.repository}` : "Ignored by git";
  return h("li", "change", box,
    h("div", "summary", h("span", "name", code(group.path), h("small", "", `${what}: ${count(group.files, "file")}, ${size(group.bytes)}`)), h("span", "row", marks(group))),
    undo);
}
