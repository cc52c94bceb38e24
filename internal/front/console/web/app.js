// Chooses the page that the address names.

import { auditsPage } from "./audits/audits.js";
import { gatePage } from "./gate/gate.js";
import { ledgerPage } from "./ledger/ledger.js";
import { ApiError, adoptToken, get } from "./lib/api.js";
import { fill, h } from "./lib/dom.js";
import { empty, failure } from "./lib/parts.js";
import { runsPage } from "./runs/runs.js";
import { buildShell, tokenPrompt } from "./shell.js";
import { workPage } from "./work/work.js";

/** @import { Child } from "./lib/dom.js" */
/** @import { IconName } from "./lib/icons.js" */
/** @import { Route } from "./lib/types.js" */
/** @typedef {{name: IconName, title: string, draw: (route: Route) => Child | Promise<Child>}} Page */

/** @type {Page[]} */
const PAGES = [
  { name: "gate", title: "Gate", draw: gatePage },
  { name: "runs", title: "Runs", draw: runsPage },
  { name: "audits", title: "Audits", draw: auditsPage },
  { name: "work", title: "Fixes and tasks", draw: workPage },
  { name: "ledger", title: "Ledger", draw: ledgerPage },
];

/** Takes the token out of the address, so that it is in no bookmark or screenshot. */
const hideToken = () => adoptToken(location.hash) && history.replaceState(null, "", "/#/gate");

hideToken();
const shell = buildShell(PAGES);
let visit = new AbortController();

/** @param {Page | undefined} page @param {string[]} parts @param {AbortSignal} signal */
async function content(page, parts, signal) {
  try {
    const status = await get("/status", {}, signal);
    if (!page) return empty("info", "There is no such page", h("a", { href: "#/gate" }, "Go to the gate"));
    return await page.draw({ parts: parts.map(decodeURIComponent), signal, status });
  } catch (error) {
    return error instanceof ApiError && error.status === 401 ? tokenPrompt(show) : failure(error);
  }
}

async function show() {
  visit.abort();
  const { signal } = (visit = new AbortController());
  const [name, ...parts] = location.hash.slice(2).split("/");
  const page = PAGES.find((page) => page.name === (name || "gate"));
  document.title = page ? `${page.title} · Airlock` : "Airlock";
  shell.mark(page?.name);
  const drawn = await content(page, parts, signal);
  if (!signal.aborted) shell.place(fill(h("div", "page"), drawn));
}

addEventListener("hashchange", () => {
  hideToken();
  show();
});
show();
