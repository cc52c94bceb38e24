// A proposal and what came of it, from the API's answer alone.

import { code, h } from "../lib/dom.js";
import { count, sentence } from "../lib/format.js";
import { badge, block, fold, notice } from "../lib/parts.js";
import { track } from "./pipeline.js";

/** @import { Outcome, Proposal, Reason } from "../lib/types.js" */

/** @param {Reason} reason */
const reasonRow = ({ kind, rule, message, line }) => h("p", "reason", h("span", "", message), h("small", "", `${kind} · line ${line} · `, code(rule)));

/** The gravest reason comes first, and the rest are folded. @param {Reason[]} reasons */
const reasonList = ([first, ...rest]) =>
  first && h("div", "reasons", reasonRow(first), rest.length > 0 && fold(count(rest.length, "more reason"), rest.map(reasonRow)));

/** @param {Proposal & Outcome} step */
export const card = (step) =>
  h("article", `card ${step.status}`,
    h("header", "", h("h3", "", sentence(step.intent || "your code")), badge(step.lang)),
    block(step.code),
    track(step),
    reasonList(step.reasons),
    step.status === "contained" && [
      step.stdout && block(step.stdout, "output"),
      step.stderr && block(step.stderr, "output errors"),
      step.sandbox?.limit_hit && notice("warn", `It ran into the ${step.sandbox.limit_hit} limit`),
      step.verifier?.map(({ ok, check, detail }) => !ok && notice("warn", `The verifier's ${check} check failed`, detail)),
      (step.exit_code !== 0 || !(step.stdout || step.stderr)) && h("small", "", `Exit ${step.exit_code}${step.stdout || step.stderr ? "" : ", with no output"}`),
    ]);
