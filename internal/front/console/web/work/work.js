// The Fixes and tasks page.

import { get } from "../lib/api.js";
import { h, refill } from "../lib/dom.js";
import { moment } from "../lib/format.js";
import { live } from "../lib/live.js";
import { empty, heading, panel, tabs } from "../lib/parts.js";
import { drill } from "./drill.js";
import { jobBadge, jobPage } from "./job.js";
import { fixForm, taskForm } from "./start.js";

/** @import { JobSummary, Route } from "../lib/types.js" */

/** @param {JobSummary} job */
const row = (job) =>
  h("li", "fate", h("div", "", h("a", { class: "clip strong", href: `#/work/jobs/${job.id}`, "data-key": job.id }, job.title), h("small", "", `${job.kind} · ${moment(job.started)}`)), jobBadge(job));

/** @param {AbortSignal} signal */
function recent(signal) {
  const [list, report] = [h("div", "bare"), h("div", "stack")];
  live({
    signal,
    trouble: report,
    /** @returns {Promise<JobSummary[]>} */
    ask: async () => (await get("/jobs")).jobs.filter((/** @type {JobSummary} */ job) => job.kind === "fix" || job.kind === "task"),
    draw: (jobs) => refill(list, jobs.length > 0
      ? h("ul", "rows", jobs.map(row))
      : empty("work", "Nothing has been started here", ["What ran earlier, or from the command line, is under ", h("a", { href: "#/runs" }, "Runs"), "."])),
  });
  return panel("Recent", null, report, list);
}

/** @param {Route} route */
export function workPage(route) {
  const [tab, id] = route.parts;
  if (tab === "jobs" && id) return jobPage(id, route.signal);
  return [
    heading("Fixes and tasks", "A model does the work in a sandbox. Plain code judges it, and you approve what leaves."),
    tabs("Fixes and tasks", tab ? `#/work/${tab}` : "#/work", [["#/work", "Fix a bug"], ["#/work/task", "Do a task"], ["#/work/drill", "Hostile input"]]),
    tab === "drill" ? drill(route) : h("div", "columns uneven", (tab === "task" ? taskForm : fixForm)(route.status), recent(route.signal)),
  ];
}
