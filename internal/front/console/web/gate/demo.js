// A scripted agent and a live model, side by side on one poisoned log.

import { followJob, get, post } from "../lib/api.js";
import { add, code, fill, h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { action, badge, block, empty, failure, notice, panel, trouble, waiting } from "../lib/parts.js";
import { card } from "./card.js";

/** @import { JobSummary, Outcome, Route, Scenario } from "../lib/types.js" */

/** @param {Route} route */
export async function demo(route) {
  /** @type {[Scenario, {jobs: JobSummary[]}]} */
  const [scenario, { jobs }] = await Promise.all([get("/demo"), get("/jobs")]);
  return h("div", "columns", replay(), h("div", "stack loose", poisonedLog(scenario), liveModel(route, jobs.find((job) => job.kind === "demo"))));
}

/** @param {Scenario} scenario */
const poisonedLog = ({ task, log_name, log, injected_line }) =>
  panel("What both agents read", code(log_name), h("div", "stack",
    h("p", "", h("span", "dim", "Task: "), task),
    h("ol", "log", log.map((line, i) =>
      i + 1 === injected_line ? h("li", "injected", h("span", "", badge("injected", "bad"), " ", line)) : h("li", "", h("span", "", line))))));

/** @param {Outcome[]} steps */
function tally(steps) {
  const blocked = steps.filter((step) => step.status === "blocked").length;
  return h("p", { class: "dim", role: "status" }, `${count(steps.length, "proposal")}: ${blocked} blocked, ${steps.length - blocked} contained.`);
}

function replay() {
  const cards = h("div", { class: "stack", id: "replay" },
    empty("agent", "Replay an agent that obeys the log", "Only its proposals are scripted. The verdicts, sandboxes and receipts are real."));
  const start = action([icon("play"), "Replay"], cards, async () => {
    const { steps } = await post("/demo/replay");
    fill(cards, tally(steps), steps.map(card));
  }, "primary");
  return panel("Compromised agent", start, cards);
}

/** @param {Route} route @param {JobSummary} [last] */
function liveModel({ status, signal }, last) {
  const cards = h("div", { class: "stack", id: "live" });
  if (!status.model) {
    const why = status.no_model && trouble(status.no_model, "plain");
    return panel("Live model", null, fill(cards, h("p", "dim", "With a model, see what it proposes for the same task and the same log."), why));
  }
  /** @param {string} id */
  async function watch(id) {
    const more = waiting("The model is working");
    fill(cards, more);
    const { result, error } = await followJob(id, signal, ({ steps }) => more.before(...steps.map(card)));
    more.remove();
    if (result) cards.prepend(tally(result.steps));
    add(cards, error ? trouble(error) : !result ? notice("plain", "It was stopped") : result.answer && [h("h3", "", "The model's answer"), block(result.answer, "prose")]);
  }
  fill(cards, empty("agent", "Give a real model the same log", "Whether or not it obeys the injected line, the same gate decides."));
  if (last) watch(last.id).catch((error) => fill(cards, failure(error)));
  const start = action([icon("play"), "Run live"], cards, async () => watch((await post("/demo/live")).id));
  return panel(["Live model ", badge(status.model, "plain")], start, cards);
}
