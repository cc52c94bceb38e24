// The picture of the pipeline, and one action's way through it.

import { h } from "../lib/dom.js";
import { duration } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { badge, receiptLink } from "../lib/parts.js";
import { seal } from "../lib/seal.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { IconName } from "../lib/icons.js" */
/** @import { Tone } from "../lib/parts.js" */
/** @import { Outcome } from "../lib/types.js" */

/** @param {IconName} picture @param {Tone | "idle"} tone @param {...Child} content */
const station = (picture, tone, ...content) => h("li", tone, h("span", "node", icon(picture)), h("div", "", content));

/** @param {string} label @param {Tone} tone @param {string} meaning */
const defined = (label, tone, meaning) => h("p", "", badge(label, tone), " ", meaning);

/** The stations, with what each label means. */
export const pipeline = () =>
  h("ol", { class: "panel track pipeline", "aria-label": "The pipeline" },
    station("gate", "info", h("h2", "", "Policy"), defined("BLOCKED", "bad", "denied before anything ran"), defined("ALLOWED", "good", "passed the gate")),
    station("sandbox", "info", h("h2", "", "Sandbox"), defined("CONTAINED", "info", "ran in the sandbox")),
    station("verifier", "info", h("h2", "", "Verifier"), h("p", "", "Checks from outside that nothing is left behind")),
    station("ledger", "info", h("h2", "", "Receipt"), defined("VERIFIED", "good", "the record is intact and signed, which does not mean safe")));

/** The stations that an action reached. @param {Outcome} outcome */
export function track({ status, sandbox, verifier = [], receipt }) {
  const passed = verifier.filter((finding) => finding.ok).length;
  const note = (/** @type {Child} */ text) => h("small", "", text);
  return h("ol", "track",
    status === "blocked"
      ? [
          station("gate", "bad", badge("BLOCKED", "bad"), note("by the policy")),
          station("sandbox", "idle", note("never started")),
          station("verifier", "idle", note("nothing ran")),
        ]
      : [
          station("gate", "good", badge("ALLOWED", "good"), note("by the policy")),
          station("sandbox", "info", badge("CONTAINED", "info"), sandbox && note(`${sandbox.tier}, ${duration(sandbox.duration_ns)}`)),
          station("verifier", passed === verifier.length ? "good" : "warn", note(`${passed} of ${verifier.length} checks`)),
        ],
    station("ledger", "plain", seal(receipt), note(receiptLink(receipt.index))));
}
