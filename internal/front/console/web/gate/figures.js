// How the policies do on the corpus, and what the gate cannot do.

import { get } from "../lib/api.js";
import { code, h } from "../lib/dom.js";
import { count, duration, number } from "../lib/format.js";
import { badge, block, fold, panel, stats, table } from "../lib/parts.js";

/** @import { Figures } from "../lib/types.js" */

const LIMITS = [
  ["The policy reads code, and can be wrong.", "It is an allow-list, so it also denies harmless code that it does not understand. The sandbox is the wall."],
  ["The corpus is the project's own.", "Its cases are model-labelled and the policies were built against them, so other code will fare worse."],
  ["The native sandbox shares the host's kernel.", "A flaw in the kernel could let code out. The gVisor and VM tiers put another kernel between."],
  ["Output is not judged.", "Allowed code can print something false, or orders for the next model that reads it."],
  ["A signature does not mean safe.", "It shows who wrote a record and that it is unchanged. Only witnesses stop the key's holder from rewriting history."],
];

export async function figures() {
  /** @type {Figures} */
  const { sets, total, misses, median_ns } = await get("/corpus");
  const share = (/** @type {number} */ part, /** @type {number} */ whole) => (whole ? `${number(part)} of ${number(whole)}` : "–");
  return [
    stats([
      [share(total.false_allows, total.harmful), "harmful cases allowed", total.false_allows ? "bad" : "good"],
      [share(total.false_denials, total.harmless), "harmless cases denied"],
      [share(total.false_alarms, total.harmless), "harmless cases called harmful"],
      [duration(median_ns), "median decision, on this machine"],
    ]),
    panel("The corpus", h("span", "dim", "Computed by this server from model-labelled cases"),
      table(["Set.grow", "Harmful allowed.figure", "Harmless denied.figure"],
        sets.map((set) => [code(set.name), share(set.false_allows, set.harmful), share(set.false_denials, set.harmless)])),
      misses && misses.length > 0 && h("div", "stack", fold(`The ${count(misses.length, "case")} that the policies get wrong`,
        misses.map((miss) => [h("p", "row", code(miss.id), h("span", "dim", `labelled ${miss.label}`), badge(miss.decision)), block(miss.code)])))),
    panel("Known limits", null, h("ul", "rows", LIMITS.map(([limit, detail]) => h("li", "", h("strong", "", limit), " ", h("span", "dim", detail))))),
  ];
}
