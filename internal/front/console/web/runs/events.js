// The timeline as a list to search.

import { get } from "../lib/api.js";
import { code, h, refill } from "../lib/dom.js";
import { clock, command, count } from "../lib/format.js";
import { afterTyping, choice, input, tick } from "../lib/forms.js";
import { live } from "../lib/live.js";
import { empty, pager, table } from "../lib/parts.js";
import { within } from "./paths.js";
import { alarm } from "./tree.js";

/** @import { TimelineEvent } from "../lib/types.js" */
/** @import { RunView } from "./run.js" */

const PAGE = 100;
/** How much of one command line is shown. airlock timeline prints all of it. */
const MAX_COMMAND = 2000;

/** @param {TimelineEvent} event @param {string} project */
function subject({ kind, argv, path, from, host, port, count: n }, project) {
  if (kind === "exec" || kind === "fork") {
    const line = command(argv);
    return line.length > MAX_COMMAND ? `${line.slice(0, MAX_COMMAND)}…` : line;
  }
  if (kind === "dropped") return count(n ?? 0, "event");
  return path ? `${from ? `${within(from, project)} → ` : ""}${within(path, project)}` : `${host ?? ""}${port ? `:${port}` : ""}`;
}

/** @param {TimelineEvent} event @param {string} project */
const row = (event, project) => [
  h("span", "dim", clock(event.time)), event.kind, h("span", "dim", String(event.pid)),
  [code(subject(event, project)), " ", alarm(event), event.reason && h("span", "dim", " ", event.reason)],
];

/** @param {RunView} view @param {string} [pid] */
export function events({ path, project, signal, isRunning }, pid) {
  const [list, report] = [h("div", "bare"), h("div")];
  let offset = 0;
  const go = (/** @type {number} */ next) => ((offset = next), refresh());
  const onchange = () => go(0);
  const search = input({ type: "search", "aria-label": "Search events", placeholder: "Search commands, files and hosts", oninput: afterTyping(onchange) });
  const kind = choice({ "aria-label": "Kind", onchange }, [["", "All kinds"], ["exec", "Programs"], ["write,delete,rename", "Changes"], ["read", "Reads"], ["dns,connect,listen", "Network"]]);
  const flagged = input({ type: "checkbox", onchange });
  const refresh = live({
    signal,
    trouble: report,
    again: isRunning,
    /** @returns {Promise<{events: TimelineEvent[], total: number}>} */
    ask: () => get(`${path}/events`, { q: search.value, kind: kind.value, flagged: flagged.checked, pid, offset, limit: PAGE }),
    draw: ({ events, total }) =>
      refill(list,
        total === 0 ? empty("audits", "No event matches", "Reads are recorded only in a run that asks for them.") : table(["Time.wide", "Kind", "Pid.wide.figure", "What.grow"], events.map((event) => row(event, project))),
        pager(offset, PAGE, total, go)),
  });
  const only = pid && h("a", { href: `#${path}/events` }, `Only pid ${pid}: show all`);
  return [report, h("section", "panel", h("header", "filters", search, kind, tick(flagged, "Flagged or refused"), only), list)];
}
