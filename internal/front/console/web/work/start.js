// The forms that start a fix and a task.

import { post } from "../lib/api.js";
import { code, h } from "../lib/dom.js";
import { area, choice, field, form, input, tick } from "../lib/forms.js";
import { icon } from "../lib/icons.js";
import { action, fold, panel, trouble } from "../lib/parts.js";

/** @import { Status } from "../lib/types.js" */

/** As base64, this leaves room in the API's 8 MiB. */
const MAX_INPUTS = 5 << 20;

/** @param {string} label @param {Element} report @param {string} path @param {() => object | Promise<object>} body */
const starter = (label, report, path, body) =>
  action([icon("play"), label], report, async () => (location.hash = `#/work/jobs/${(await post(path, await body())).id}`), "primary");

/** @param {Status} status */
export function fixForm({ dir: here, model, no_model }) {
  const text = area({ name: "report", rows: 8, class: "prose", placeholder: "What was done, what happened, and what should have. Or the address of a GitHub issue." });
  const dir = input({ name: "dir", placeholder: here });
  const checks = area({ name: "checks", rows: 6, placeholder: 'editable = ["src/**"]\n\n[[case]]' });
  const agent = choice({ name: "agent" }, [["", model ?? "The model"], ["claude", "Claude Code"], ["codex", "Codex"]]);
  const report = h("div");
  const start = starter("Fix it", report, "/fixes", () => ({ report: text.value, dir: dir.value.trim(), checks: checks.value, agent: agent.value }));
  return panel("From a report to a judged patch", null, form(start,
    no_model && trouble(no_model, "warn"),
    field("Bug report", text), field("Project", dir, "It is copied, and not changed."),
    fold("Checks and fixer", field("Checks", checks, "Without them, a model writes checks that the fixer never sees."), field("Fixer", agent)),
    h("div", "row", start), report));
}

/** @param {File} file @returns {Promise<{name: string, data: string}>} */
const encode = (file) =>
  new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve({ name: file.name, data: String(reader.result).replace(/^data:(.*,)?/, "") });
    reader.onerror = () => reject(new Error(`cannot read ${file.name}\nhint: choose it again`));
    reader.readAsDataURL(file);
  });

/** @param {Status} status */
export function taskForm({ no_model }) {
  const goal = area({ name: "goal", rows: 5, class: "prose", placeholder: "Plot the revenue by month" });
  const [files, hosts] = [input({ type: "file", multiple: true }), input({ name: "hosts", placeholder: "go.dev pkg.go.dev" })];
  const offline = field("Files", files, "Each action on them goes through the gate, with no network.");
  const online = field("Hosts", hosts, ["Its browser reaches only these. Each ", code("POST"), " waits for your approval."]);
  const onchange = () => ([offline.hidden, online.hidden] = [browses.checked, !browses.checked]);
  /** @type {HTMLInputElement} */
  const browses = input({ type: "radio", name: "kind", onchange });
  onchange();
  const report = h("div");
  const start = starter("Start", report, "/tasks", async () => {
    if (browses.checked) {
      const allow = hosts.value.split(/[\s,]+/).filter(Boolean);
      if (allow.length === 0) throw new Error("no host is named\nhint: list those that the browser may reach");
      return { goal: goal.value, allow };
    }
    const chosen = [...(files.files ?? [])];
    if (chosen.reduce((sum, file) => sum + file.size, 0) > MAX_INPUTS) throw new Error("the files are larger than 5 MiB\nhint: airlock task --input takes larger ones");
    return { goal: goal.value, inputs: await Promise.all(chosen.map(encode)) };
  });
  return panel("Files or the web, never both", null, form(start,
    no_model && trouble(no_model, "warn"),
    field("Goal", goal),
    h("div", { class: "row wide-gap", role: "radiogroup", "aria-label": "Kind of task" }, tick(input({ type: "radio", name: "kind", checked: true, onchange }), "Analyse files"), tick(browses, "Use the web")),
    offline, online, h("div", "row", start), report));
}
