// A web request that waits for a person, exactly as it would be sent.

import { post } from "../lib/api.js";
import { code, h } from "../lib/dom.js";
import { clock } from "../lib/format.js";
import { action, badge, block, facts, notice, panel } from "../lib/parts.js";

/** @import { Field, Form } from "../lib/types.js" */

/** How long Approve stays off, so that a click meant for one request cannot land on the next. */
const SETTLE_MS = 1000;

/** @param {string} title @param {Field[]} fields */
const list = (title, fields) =>
  fields.length > 0 && [h("h3", "", title), facts(fields.map(({ name, value, file }) =>
    [code(name), [file && ["the file ", code(file), ": "], value ? code(value) : h("span", "dim", "empty")]]))];

/** @param {string} path of the job @param {Form} form @param {Element} report */
export function approval(path, { id, digest, method, url, fields, body, headers, repeat, expires }, report) {
  /** @param {boolean} approve */
  const answer = (approve) => () => post(`${path}/answer`, { id, digest, approve });
  const approve = action("Approve and send", report, answer(true), "primary");
  approve.disabled = true;
  setTimeout(() => (approve.disabled = false), SETTLE_MS);
  const shown = panel("The task wants to send this", badge(`expires at ${clock(expires)}`, "warn"), h("div", "stack",
    h("p", "target", code(`${method} ${url}`)),
    repeat && notice("warn", "The same request was already sent"),
    list("Fields", fields), body && [h("h3", "", "Body"), block(body, "whole")], list("Unusual headers", headers),
    h("div", "row", action("Refuse", report, answer(false)), approve, h("small", "", "An approval covers this one request, once."))));
  shown.classList.add("approval");
  return shown;
}
