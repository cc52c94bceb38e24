// One run: its facts, and a tab for each view of it.

import { get } from "../lib/api.js";
import { code, h, refill } from "../lib/dom.js";
import { command, count, duration, moment } from "../lib/format.js";
import { live } from "../lib/live.js";
import { back, badge, heading, notice, receiptLink, tabs } from "../lib/parts.js";
import { changes } from "./changes.js";
import { events } from "./events.js";
import { tree } from "./tree.js";

/** @import { Route, Run } from "../lib/types.js" */
/** @typedef {{path: string, id: string, project: string, signal: AbortSignal, isRunning: () => boolean}} RunView */

/** @param {Run} run */
export function statusBadge({ status, sessions }) {
  const result = sessions.at(-1)?.result;
  if (status !== "finished" || !result) return badge(status);
  return result.exit_code === 0 ? badge(status, "good") : badge(result.limit_hit ? `${result.limit_hit} limit` : `exit ${result.exit_code}`, "warn");
}

/** @param {Run} run */
function summary(run) {
  const last = run.sessions.at(-1);
  const parts = last && [
    code(run.project), `${last.tier} sandbox`, `network: ${last.network}`, moment(last.started),
    last.result && duration(last.result.duration_ns), ...(last.receipts ?? []).map(receiptLink),
  ];
  return [
    heading([run.name || run.id, " ", statusBadge(run)], h("span", "clip", code(command(run.argv)))),
    h("ul", "dots", parts?.map((part) => part && h("li", "", part))),
    last?.error && notice("bad", "The sandbox failed", last.error),
    last?.timeline?.dropped ? notice("warn", `The timeline is missing ${count(last.timeline.dropped, "event")}`, "They were over its limits.") : null,
  ];
}

/** @param {Route} route */
export async function runPage({ parts: [name, tab, filter], signal }) {
  /** @type {Run} */
  let run = await get(`/runs/${encodeURIComponent(name)}`);
  const path = `/runs/${run.id}`;
  const [top, report] = [h("div", "stack", summary(run)), h("div")];
  /** @type {RunView} */
  const view = { path, id: run.id, project: run.project, signal, isRunning: () => run.status === "running" };
  const body = h("div", "stack loose");
  const drawBody = () => refill(body, tab === "changes" ? changes(view) : tab === "events" ? events(view, filter) : tree(view));
  drawBody();
  live({
    signal,
    trouble: report,
    /** @returns {Promise<Run>} */
    ask: () => get(path),
    draw(now) {
      const isResumed = now.sessions.length > run.sessions.length;
      run = now;
      refill(top, summary(run));
      if (isResumed) drawBody();
    },
  });
  return [
    back("#/runs", "Runs"), top, report,
    tabs("Run", `#${path}${tab ? `/${tab}` : ""}`, [[`#${path}`, "Timeline"], [`#${path}/changes`, "Changes"], [`#${path}/events`, "Events"]]),
    body,
  ];
}
