// The Runs page: the list.

import { get } from "../lib/api.js";
import { code, h, refill } from "../lib/dom.js";
import { command, moment } from "../lib/format.js";
import { live } from "../lib/live.js";
import { badge, empty, heading, pager, table, trouble } from "../lib/parts.js";
import { runPage, statusBadge } from "./run.js";

/** @import { Problem, Route, Run } from "../lib/types.js" */

const PAGE = 100;

/** @param {Run} run */
function row(run) {
  const { changes, timeline } = run.sessions.at(-1) ?? {};
  const changed = changes ? changes.added + changes.modified + changes.deleted : 0;
  const flagged = (changes?.flagged ?? 0) + (timeline?.flagged ?? 0);
  return [
    h("a", { class: "strong", href: `#/runs/${run.id}${changed ? "/changes" : ""}`, "data-key": run.id }, run.name || run.id),
    h("div", "clip", code(command(run.argv))),
    h("span", "dim", run.project.split("/").at(-1)),
    h("span", "row tight",
      changed ? changes && h("span", "tally", h("span", "good", `+${changes.added}`), h("span", "warn", `~${changes.modified}`), h("span", "bad", `−${changes.deleted}`)) : changes && h("span", "dim", "none"),
      flagged > 0 && badge(`${flagged} flagged`, "warn")),
    statusBadge(run),
    h("span", "dim", run.sessions[0] && moment(run.sessions[0].started)),
  ];
}

/** @param {Route} route */
export function runsPage(route) {
  if (route.parts[0]) return runPage(route);
  const [list, report] = [h("section", "panel"), h("div")];
  let offset = 0;
  const refresh = live({
    signal: route.signal,
    trouble: report,
    /** @returns {Promise<{runs: Run[], total: number, damaged: Problem[]}>} */
    ask: () => get("/runs", { offset }),
    draw: ({ runs, total, damaged }) =>
      refill(list,
        total === 0
          ? empty("runs", "No runs yet", "Start an agent or any command on a copy of your project. It appears here while it works.", "airlock run claude")
          : table(["Run", "Command.grow.wide", "Project.wide", "Changes", "Status", "Started.wide"], runs.map(row)),
        pager(offset, PAGE, total, (next) => ((offset = next), refresh())),
        damaged.length > 0 && h("div", "stack", damaged.map((problem) => trouble(problem, "warn")))),
  });
  return [heading("Runs", "Each run works on a copy. Nothing reaches your project until you apply it."), report, list];
}
