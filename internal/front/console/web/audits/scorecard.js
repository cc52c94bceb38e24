// One audit: its verdict, its stages, and each finding with the line that it cites.

import { save } from "../lib/api.js";
import { code, h, refill } from "../lib/dom.js";
import { command, count, moment, sentence } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { back, badge, empty, facts, pager, panel, toneOf } from "../lib/parts.js";
import { sealedLink } from "../lib/seal.js";

/** @import { Audit, AuditStage, Finding, Place } from "../lib/types.js" */

const PAGE = 50;

/** @param {Place} place */
const placeOf = ({ path, line }) => code(line ? `${path}:${line}` : path);

/** @param {AuditStage} stage */
export const stageRow = ({ name, status, detail }) =>
  h("li", "stage", h("strong", "", name), badge(status, status === "ran" ? "plain" : status === "skipped" ? "warn" : toneOf(status)), h("span", "dim", detail));

/** @param {Finding} finding */
const findingRow = (finding) =>
  h("li", "finding stack",
    h("div", "row", finding.accepted ? badge("accepted") : badge(finding.severity), h("strong", "", placeOf(finding))),
    h("p", "", finding.message, finding.source && [" (from ", placeOf(finding.source), ")"]),
    finding.excerpt && h("div", `cited ${toneOf(finding.severity)}`, finding.line > 0 && h("i", "", String(finding.line)), h("span", "", finding.excerpt)),
    h("small", "", `${finding.stage} · `, code(finding.rule), " · ", code(finding.digest.slice(0, 12))));

/** @param {Finding[]} findings */
function findingList(findings) {
  if (findings.length === 0) return empty("check", "Nothing was found", "That covers only the stages that ran.");
  const list = h("div", "bare");
  /** @param {number} offset */
  const go = (offset) => refill(list, h("ul", "rows", findings.slice(offset, offset + PAGE).map(findingRow)), pager(offset, PAGE, findings.length, go));
  go(0);
  return list;
}

/** @param {Audit} audit */
export function scorecard(audit) {
  const { verdict, grade, tier, reason, target, findings, stages, artifact, receipt } = audit;
  const entries = artifact.entry_points ?? [];
  const onclick = () => save(`audit-${audit.id}.json`, JSON.stringify(audit, null, 2));
  return [
    back("#/audits", "Audits"),
    h("section", "panel verdict",
      h("span", { class: `grade large ${toneOf(verdict)}`, title: "Grade" }, grade),
      h("div", "", h("h1", "", code(target.name), " ", badge(verdict)), h("p", "lede", sentence(reason))),
      h("button", { type: "button", onclick }, icon("download"), "Report")),
    h("div", "columns uneven",
      panel("Findings", h("span", "dim", count(findings.length, "finding")), findingList(findings)),
      h("div", "stack loose",
        panel("Stages", null, h("ul", "rows", stages.map(stageRow))),
        panel("Artifact", null, h("div", "stack", facts([
          ["Calls itself", artifact.name && code(artifact.name)], ["Says", artifact.description],
          ["Source", `${target.kind}, ${count(artifact.files.length, "file")}`], ["Version", target.resolved && code(target.resolved)],
          ["Trust", tier], ["Coverage", audit.coverage],
          ["Digest", h("div", "clip", code(artifact.digest))], ["Audited", moment(receipt.time)], ["Record", sealedLink(receipt)],
        ]))),
        entries.length > 0 && panel("What it can start", h("span", "dim", count(entries.length, "entry point")), h("ul", "rows", entries.slice(0, PAGE).map((entry) =>
          h("li", "", h("div", "clip", code(entry.command?.trim() || command(entry.argv))), h("small", "", `${entry.kind} · `, placeOf(entry)))))))),
  ];
}
