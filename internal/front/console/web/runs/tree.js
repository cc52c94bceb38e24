// The timeline as a tree of processes, with their files and hosts.

import { get } from "../lib/api.js";
import { code, h, refill } from "../lib/dom.js";
import { command, count } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { live } from "../lib/live.js";
import { badge, empty, panel } from "../lib/parts.js";
import { visibleLine } from "../lib/visible.js";
import { within } from "./paths.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { Branch, Touch } from "../lib/types.js" */
/** @import { RunView } from "./run.js" */

/** Why something stands out. @param {{flagged?: boolean, refused?: boolean}} event */
export const alarm = ({ flagged, refused }) => (refused ? badge("refused") : flagged && badge("flagged", "warn"));

/** @param {Touch} touch @param {"file" | "host"} picture @param {string} project */
const touchRow = (touch, picture, project) =>
  h("li", "touch", icon(picture), h("span", "verb", touch.kind),
    h("span", "", touch.from && [code(within(touch.from, project)), " → "], code(within(touch.what, project)), " ", alarm(touch), touch.reason && h("span", "dim", " ", touch.reason)));

/** @param {RunView} view */
export function tree({ path, project, signal, isRunning }) {
  const [body, total, report] = [h("div", "tree"), h("span", "dim"), h("div")];
  /** The ids of the processes that the user has closed. @type {Set<string>} */
  const closed = new Set();
  /** The pieces that the user has asked for, by id and offset. @type {Map<string, {branch: string, offset: number}>} */
  const wanted = new Map([[":0", { branch: "", offset: 0 }]]);
  /** @type {Record<string, Branch>} */
  let pieces = {};

  /** Follows a branch through the pieces that continue it. @param {Branch} branch @returns {Child} */
  function children(branch) {
    const piece = `${branch.id}:${branch.next}`;
    const rest = branch.next < branch.child_count && pieces[piece];
    const place = (/** @type {Branch} */ child) => Number(child.id.split(".").at(-1));
    if (rest) return [branch.children.filter((child) => place(child) < branch.next).map(node), children(rest)];
    const onclick = () => (wanted.set(piece, { branch: branch.id, offset: branch.next }), refresh());
    const left = branch.child_count - branch.next;
    return [
      branch.children.map(node),
      left > 0 && h("li", "", h("button", { type: "button", class: "small", "data-key": `more ${branch.id}`, onclick }, `Show more of ${count(left, "process", "processes")}`)),
    ];
  }

  /** @param {Branch} branch */
  function content(branch) {
    const unlisted = branch.file_count - branch.files.length + branch.contact_count - branch.contacts.length;
    return h("ul", "",
      branch.contacts.map((touch) => touchRow(touch, ["dns", "connect", "listen", "request", "placeholder"].includes(touch.kind) ? "host" : "file", project)),
      branch.files.map((touch) => touchRow(touch, "file", project)),
      unlisted > 0 && h("li", "touch", h("a", { href: `#${path}/events/${branch.pid}` }, `and ${count(unlisted, "more event")}`)),
      children(branch));
  }

  /** @param {Branch} branch @returns {Child} */
  function node(branch) {
    const title = [
      h("span", "clip", branch.step ? visibleLine(branch.step) : code(command(branch.argv) || "(a fork)")),
      branch.alarmed && h("span", { class: "warn", title: "Something here was flagged or refused" }, icon("alert")),
      branch.pid > 0 && h("small", "", `pid ${branch.pid}`),
    ];
    if (branch.file_count + branch.contact_count + branch.child_count === 0) return h("li", "", h("div", "process leaf", title));
    const ontoggle = () => (details.open ? closed.delete(branch.id) : closed.add(branch.id));
    /** @type {HTMLDetailsElement} */
    const details = h("details", { open: !closed.has(branch.id), ontoggle },
      h("summary", { class: "process", "data-key": branch.id }, icon("chevron"), title), content(branch));
    return h("li", "", details);
  }

  const refresh = live({
    signal,
    trouble: report,
    again: isRunning,
    /** @returns {Promise<[string, {events: number, branch: Branch}][]>} */
    ask: () => Promise.all([...wanted].map(async ([key, query]) => [key, await get(`${path}/tree`, query)])),
    draw(answers) {
      const [[, { events, branch }]] = answers;
      pieces = Object.fromEntries(answers.map(([key, answer]) => [key, answer.branch]));
      refill(total, count(events, "event"));
      refill(body, events === 0 ? empty("runs", "Nothing has happened yet", "Programs appear here as they start, with the files and hosts that they touch.") : content(branch));
    },
  });
  return [report, panel("Processes", total, body)];
}
