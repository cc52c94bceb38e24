// A fix or a task while it works, and once it has ended.

import { followJob, get, post } from "../lib/api.js";
import { add, code, fill, h, refill } from "../lib/dom.js";
import { clock, moment } from "../lib/format.js";
import { action, back, badge, block, failure, fold, heading, notice, panel, receiptLink, trouble, waiting } from "../lib/parts.js";
import { visibleLine } from "../lib/visible.js";
import { approval } from "./approval.js";
import { fixResult, taskResult } from "./result.js";

/** @import { Job, JobSummary, Step } from "../lib/types.js" */

/** @param {JobSummary} job */
export const jobBadge = ({ state, waiting }) => (waiting ? badge("needs you", "warn") : badge(state));

/** @param {Step} step */
function stepRow({ time, stage, tool, summary, detail, receipt }) {
  const said = tool ? code(summary) : visibleLine(summary);
  return h("li", "step", h("span", "", badge(stage, tool ? "info" : "plain")),
    h("div", "", said, h("small", "row", clock(time), receipt !== undefined && receiptLink(receipt)), detail && fold("Arguments", block(detail))));
}

/** @param {string} id @param {AbortSignal} signal */
export async function jobPage(id, signal) {
  const path = `/jobs/${encodeURIComponent(id)}`;
  /** @type {Job} */
  const first = await get(path);
  const [top, report, asking, steps] = [h("div"), h("div"), h("div", { "aria-live": "polite" }), h("ol", { class: "rows", id: "steps" })];
  const result = h("div", { class: "stack loose", id: "result" }, h("section", "panel", h("div", "stack", waiting("Working. You can leave this page."))));
  const stop = action("Stop", report, () => post(`${path}/stop`));
  stop.dataset.key = "stop";
  let shownForm = "";

  /** @param {Job} job */
  function draw(job) {
    refill(top, heading([job.title, " ", jobBadge(job)], `${job.kind} · ${moment(job.started)}`, job.state === "running" && stop));
    add(steps, job.steps.map(stepRow));
    if ((job.form?.id ?? "") !== shownForm) fill(asking, job.form && approval(path, job.form, report));
    shownForm = job.form?.id ?? "";
    if (job.error) fill(result, trouble(job.error));
    else if (job.result) fill(result, (job.kind === "fix" ? fixResult : taskResult)(job.result, path, report));
    else if (job.state === "stopped") fill(result, notice("plain", "It was stopped", "What it had done is under Runs."));
  }
  followJob(id, signal, draw).catch((error) => fill(report, failure(error)));
  return [
    back(first.kind === "task" ? "#/work/task" : "#/work", "Fixes and tasks"), top, report,
    h("div", "columns uneven", h("div", "stack loose", asking, result), panel("Steps", null, steps)),
  ];
}
