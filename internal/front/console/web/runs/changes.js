// A run's changes: tick, apply and undo.

import { download, get, post } from "../lib/api.js";
import { code, fill, h, refill } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { input, tick } from "../lib/forms.js";
import { icon } from "../lib/icons.js";
import { live } from "../lib/live.js";
import { action, badge, empty, fold, notice, pager, panel, waiting } from "../lib/parts.js";
import { sealedLink } from "../lib/seal.js";
import { changeRow, groupRow } from "./change.js";
import { inBody, keyOf, nameOf } from "./paths.js";

/** @import { Change, Delivery, Diff, Group } from "../lib/types.js" */
/** @import { RunView } from "./run.js" */
/** @typedef {Change | Group} Item */

const PAGE = 100;
/** A diff of so few files starts with all of them open. */
const FEW = 8;

/** @param {"Applied" | "Undid"} verb @param {Delivery} delivery */
function outcome(verb, { files, commits, conflicts, held = [], receipt }) {
  const link = receipt && sealedLink(receipt);
  const listed = conflicts.slice(0, PAGE).map(({ path, reason }) => [code(path), " ", reason]);
  if (conflicts.length > 0 && files.length + commits.length === 0) {
    return notice("bad", `${count(conflicts.length, "conflict")}, so nothing was changed`, ...listed, link);
  }
  const merged = files.filter((file) => file.merged).length;
  const left = conflicts.length > 0 ? `, with ${count(conflicts.length, "conflict")}` : "";
  return notice(left ? "bad" : "good", `${verb} ${count(files.length, "change")}${left}`, ...listed,
    merged > 0 && `Your own edits to ${count(merged, "file")} were kept.`,
    held.length > 0 && `Left out for their flags: ${count(held.length, "file")}.`,
    ...commits.map(({ branch, not_forwarded }) => ["Branch ", code(branch), not_forwarded ? `: ${not_forwarded}` : " has moved."]), link);
}

/** @param {RunView} view */
export function changes({ path, id, signal, isRunning }) {
  const [list, report, stale] = [h("div", "bare", waiting("Comparing the copy")), h("div", { id: "delivery" }), h("div")];
  /** The ticks that the user has set or cleared. @type {Map<string, boolean>} */
  const ticks = new Map();
  /** @type {Set<string>} */
  const open = new Set();
  /** @type {Diff | undefined} */
  let diff;
  let offset = 0;

  /** Flagged changes come first. @returns {Item[]} */
  const items = () => (diff ? [...diff.files.toSorted((a, b) => Math.sign(b.flags.length) - Math.sign(a.flags.length)), ...diff.ignored] : []);
  const isSafe = (/** @type {Item} */ item) => "change" in item && item.flags.length === 0;
  // A tick counts only for the flags that the user saw.
  const tickKey = (/** @type {Item} */ item) => `${item.flags} ${keyOf(item)}`;
  const isTicked = (/** @type {Item} */ item) => !item.applied && (ticks.get(tickKey(item)) ?? isSafe(item));
  const commits = input({ type: "checkbox", checked: true, onchange: drawButtons });
  const wantsCommits = () => commits.checked && Boolean(diff?.branches.some((branch) => !branch.applied));

  /** @param {"apply" | "undo"} route @param {object} body */
  async function send(route, body) {
    // The outcome appears with the new list, so that no button moves after it.
    const delivery = await post(`${path}/${route}`, body).finally(refresh);
    // A flagged change that is undone must be ticked anew.
    items().filter((item) => item.applied).forEach((item) => ticks.delete(tickKey(item)));
    fill(report, outcome(route === "apply" ? "Applied" : "Undid", delivery));
  }
  let last = Promise.resolve();
  /** Waits for the delivery before it, so that they take effect and are shown in the order of the clicks. @type {typeof send} */
  const deliver = (route, body) => (last = Promise.allSettled([last]).then(() => send(route, body)));
  const apply = action("Apply", report, () => deliver("apply", { ...inBody(items().filter(isTicked)), commits: wantsCommits(), digest: diff?.digest }), "primary");
  const undo = action([icon("undo"), "Undo all"], report, () => deliver("undo", {}));
  const patch = action([icon("download"), "Patch"], report, () => download(`${id}.patch`, `${path}/patch`));

  function drawButtons() {
    const ticked = items().filter(isTicked);
    const flagged = ticked.filter((item) => item.flags.length > 0).length;
    fill(apply, `Apply ${count(ticked.length, "change")}`, flagged > 0 && `, ${flagged} flagged`);
    apply.disabled = isRunning() || (ticked.length === 0 && !wantsCommits());
    undo.disabled = isRunning() || !diff;
    patch.disabled = !diff?.files.length;
  }

  /** @param {Item} item @param {Diff} diff */
  function row(item, diff) {
    const onchange = () => (ticks.set(tickKey(item), box.checked), drawButtons());
    /** @type {HTMLInputElement} */
    const box = input({ type: "checkbox", "aria-label": nameOf(item), "data-key": keyOf(item), checked: isTicked(item), disabled: item.applied, onchange });
    const undoOne = item.applied && action("Undo", report, () => deliver("undo", inBody([item])), "small");
    return "change" in item ? changeRow(item, { path, diff, open }, box, undoOne) : groupRow(item, box, undoOne);
  }

  /** @param {string} label @param {(item: Item) => boolean} isWanted */
  const tickAll = (label, isWanted) =>
    h("button", { type: "button", class: "chip", "data-key": label, onclick: () => (items().forEach((item) => ticks.set(tickKey(item), isWanted(item))), draw()) }, label);

  function draw() {
    if (!diff) return;
    const [shown, all] = [diff, items()];
    if (offset >= all.length) offset = 0;
    drawButtons();
    refill(list,
      all.length + diff.branches.length === 0
        ? empty("file", "No changes", "The copy is the same as your project was when the run began.")
        : h("div", "toolbar", h("span", "dim", isRunning() ? "The run is still going, so nothing can be applied yet." : "Flagged files could run on your machine later, so they start unticked."),
            tickAll("Tick unflagged", isSafe), tickAll("Tick none", () => false)),
      h("ul", "changes", all.slice(offset, offset + PAGE).map((item) => row(item, shown))),
      pager(offset, PAGE, all.length, (next) => ((offset = next), draw())),
      diff.branches.length > 0 && h("div", "toolbar", tick(commits, "Bring the commits home"),
        diff.branches.map(({ ref, to, applied }) => h("span", "", code(`${ref.replace("refs/heads/", "")} ${to.slice(0, 8)}`), " ", applied && badge("applied")))),
      diff.skipped.length > 0 && h("div", "stack", fold(`${count(diff.skipped.length, "path")} cannot be applied`,
        diff.skipped.slice(0, PAGE).map(({ path, reason }) => h("p", "", code(path), " ", h("span", "dim", reason))))));
  }

  const refresh = live({
    signal,
    trouble: stale,
    again: isRunning,
    /** @returns {Promise<[Diff, boolean]>} */
    ask: async () => [await get(`${path}/diff`), isRunning()],
    draw([now]) {
      if (!diff && now.files.length <= FEW) now.files.forEach((change) => open.add(keyOf(change)));
      diff = now;
      draw();
    },
  });
  drawButtons();
  return [stale, report, panel("Changes", [patch, undo, apply], list)];
}
