// The Audits page: start one, and list those that are kept.

import { followJob, get, post } from "../lib/api.js";
import { code, fill, h, refill } from "../lib/dom.js";
import { moment, number } from "../lib/format.js";
import { field, form, input, tick } from "../lib/forms.js";
import { live } from "../lib/live.js";
import { action, badge, empty, heading, notice, pager, panel, table, toneOf, trouble, waiting } from "../lib/parts.js";
import { scorecard, stageRow } from "./scorecard.js";

/** @import { AuditSummary, Problem, Route } from "../lib/types.js" */

const PAGE = 100;

/** @param {Route} route */
function newAudit({ status, signal }) {
  const target = input({ name: "target", placeholder: "~/.claude/skills/pdf, a git URL or npm:NAME" });
  const useModel = input({ type: "checkbox", checked: Boolean(status.model), disabled: !status.model });
  const useSandbox = input({ type: "checkbox", checked: true });
  const progress = h("div", "stack");
  const start = action("Audit", progress, async () => {
    const { id } = await post("/audits", { target: target.value.trim(), no_llm: !useModel.disabled && !useModel.checked, no_sandbox: !useSandbox.checked });
    const stages = h("ul", "rows");
    fill(progress, stages, h("div", "row", waiting("Auditing"), action("Stop", progress, () => post(`/jobs/${id}/stop`), "small")));
    const { result, error } = await followJob(id, signal, ({ steps }) => stages.append(...steps.map(stageRow)));
    if (result) location.hash = `#/audits/${result.id}`;
    else fill(progress, error ? trouble(error) : notice("plain", "The audit was stopped"));
  }, "primary");
  return h("section", "panel", form(start,
    field("Skill, plugin or MCP server", target, ["A folder, a file or an archive may be relative to ", code(status.dir)]),
    h("div", "row wide-gap", start, tick(useSandbox, "Try it in a sandbox"), tick(useModel, status.model ? "Ask the model" : "Ask a model (none is set)")),
    progress));
}

/** @param {AuditSummary} audit */
const row = ({ id, grade, verdict, target, findings, time }) => [
  h("span", `grade ${toneOf(verdict)}`, grade),
  h("a", { href: `#/audits/${id}`, "data-key": id }, code(target)),
  badge(verdict), number(findings), h("span", "dim", moment(time)),
];

/** @param {Route} route */
export async function auditsPage(route) {
  if (route.parts[0]) return scorecard(await get(`/audits/${encodeURIComponent(route.parts[0])}`));
  const [list, report] = [h("div", "bare"), h("div")];
  let offset = 0;
  const refresh = live({
    signal: route.signal,
    trouble: report,
    /** @returns {Promise<{audits: AuditSummary[], total: number, damage?: Problem}>} */
    ask: () => get("/audits", { offset }),
    draw: ({ audits, total, damage }) =>
      refill(list,
        total === 0
          ? empty("audits", "No audits yet", "Name an extension above, or audit all that your agents have installed.", "airlock audit --installed")
          : table(["Grade", "Target.grow", "Verdict", "Findings.figure.wide", "When.wide"], audits.map(row)),
        pager(offset, PAGE, total, (next) => ((offset = next), refresh())),
        damage && h("div", "stack", trouble(damage, "warn"))),
  });
  return [heading("Audits", "Find out what an extension does before an agent loads it."), newAudit(route), report, panel("Scorecards", null, list)];
}
