// What came of a fix or a task.

import { download, withQuery } from "../lib/api.js";
import { code, h } from "../lib/dom.js";
import { count, sentence, size } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { action, badge, block, fold, notice, panel, receiptLink, table } from "../lib/parts.js";
import { sealedLink } from "../lib/seal.js";

/** @import { Answer, Verdict, Work } from "../lib/types.js" */

/** How much of a patch is shown. The download has all of it. */
const SHOWN_LINES = 500;

/** @param {string} label @param {string} name @param {string} path of the job @param {Element} report */
const saver = (label, name, path, report) =>
  action([icon("download"), label], report, () => download(name.split("/").at(-1) ?? name, withQuery(`${path}/file`, { name })), "small");

/** @param {Work} work */
const record = ({ steps, usage, tier, run, receipt }) =>
  h("ul", "dots", h("li", "", sealedLink(receipt)), run && h("li", "", h("a", { href: `#/runs/${run}` }, "Timeline")),
    h("li", "", `${count(steps, "step")}, ${count(usage.input_tokens + usage.output_tokens, "token")}, ${tier} sandboxes`));

/** @param {Work} work */
const notes = ({ notes }) => (notes?.length ? notice("plain", "Notes", ...notes) : null);

/** @param {string} run */
const review = (run) => h("a", { href: `#/runs/${run}/changes` }, "Review and apply");

/** @param {string} patch */
function patchLines(patch) {
  const lines = patch.replace(/\n$/, "").split("\n");
  /** @type {Record<string, string>} */
  const kinds = { "+": "added", "-": "removed", " ": "context" };
  const kindOf = (/** @type {string} */ line) => (/^(\+\+\+|---) ("?[ab]\/|\/dev\/null)/.test(line) ? "hunk" : (kinds[line[0]] ?? "hunk"));
  return [
    h("div", "lines", lines.slice(0, SHOWN_LINES).map((line) => h("div", kindOf(line), h("span", "", line)))),
    lines.length > SHOWN_LINES && h("small", "", `The download has ${count(lines.length - SHOWN_LINES, "more line")}.`),
  ];
}

/** @param {Work & Verdict} fix @param {string} path of the job @param {Element} report */
export function fixResult(fix, path, report) {
  const { outcome, reasons, cases, suite, checks_by, checks, patch, claim, run } = fix;
  const isFixed = outcome === "fixed";
  return [
    notice(isFixed ? "good" : "bad", outcome[0].toUpperCase() + outcome.slice(1),
      ...(reasons ?? []), isFixed && "The judge ran every case before and after the patch, in sandboxes that the fixer never touched."),
    record(fix),
    patch && panel(isFixed ? "Patch" : "A patch that did not pass", [isFixed && run && review(run), saver("Download the patch", "fix.patch", path, report)],
      h("div", "stack", patchLines(patch), claim && fold("What the fixer says, which proves nothing", block(claim, "prose")))),
    cases?.length ? panel(checks_by === "model" ? "Model-written cases" : "Your cases", checks && saver("Checks", "checks.toml", path, report),
      table(["Case.grow", "Before", "After"], cases.map(({ name, before, after, why }) =>
        [[code(name), why && h("small", "row", why)], before && badge(before), after && badge(after)])),
      suite && h("p", "pager", h("span", "", `The project's suite: ${count(suite.tests, "test")}, ${count(suite.regressions?.length ?? 0, "regression")}`))) : null,
    notes(fix),
  ];
}

/** @param {Work & Answer} task @param {string} path of the job @param {Element} report */
export function taskResult(task, path, report) {
  const { status, answer, reason, citations, forms, files, run } = task;
  return [
    reason && notice("warn", sentence(reason)),
    record(task),
    // An address that a model chose stays text, since following it could carry data out.
    panel("The model's answer", badge(status), h("div", "stack", answer ? block(answer, "prose whole") : h("p", "dim", "It gave none."),
      citations.map(({ url, title, quote }) => h("blockquote", "", h("p", "", quote), h("small", "", title && [title, " · "], code(url)))))),
    forms.length > 0 && panel("Requests that needed you", null, h("ul", "rows", forms.map(({ method, url, decision, receipt }) =>
      h("li", "fate", h("div", "", h("div", "clip", code(`${method} ${url}`)), h("small", "", receiptLink(receipt))), badge(decision))))),
    files.length > 0 && panel("Files", run && review(run), h("ul", "rows", files.map((file) =>
      h("li", "fate", h("span", "", code(file.name), " ", h("small", "", size(file.size))), saver("Download", file.name, path, report))))),
    notes(task),
  ];
}
