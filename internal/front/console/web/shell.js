// What surrounds every page: navigation, the server's state and the theme.

import { adoptToken, get } from "./lib/api.js";
import { code, fill, h, refill } from "./lib/dom.js";
import { field, form, input } from "./lib/forms.js";
import { icon } from "./lib/icons.js";
import { live } from "./lib/live.js";
import { action, facts } from "./lib/parts.js";

/** @import { Page } from "./app.js" */
/** @import { Status } from "./lib/types.js" */

const THEME = "airlock-theme";

/** Follows the system until it is pressed. */
function themeSwitch() {
  const root = document.documentElement;
  const chosen = localStorage.getItem(THEME);
  if (chosen) root.dataset.theme = chosen;
  function onclick() {
    const isDark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    localStorage.setItem(THEME, (root.dataset.theme = isDark ? "light" : "dark"));
  }
  const label = "Switch between light and dark";
  return h("button", { type: "button", class: "quiet theme", "aria-label": label, title: label, onclick }, icon("theme"));
}

/** @param {Page[]} pages */
export function buildShell(pages) {
  const main = h("main", { tabindex: -1 });
  const [state, approvals] = [h("div", "server"), h("span", { class: "count", title: "Waiting for your approval" })];
  const links = pages.map(({ name, title }) => h("a", { href: `#/${name}` }, icon(name), h("span", "", title), name === "work" && approvals));
  const refresh = live({
    signal: new AbortController().signal,
    trouble: h("div"),
    /** @returns {Promise<Status | null>} */
    ask: () => get("/status").catch(() => null),
    draw(status) {
      fill(approvals, status?.approvals ? String(status.approvals) : "");
      fill(state,
        status && facts([["Sandbox", status.tier], ["Policy", status.policy], ["Model", status.model ?? "none"]]),
        h("p", `link ${status ? "good" : "bad"}`, status ? `Connected · ${status.version}` : "Not connected"));
    },
  });
  fill(document.body,
    h("button", { type: "button", class: "skip", onclick: () => main.focus() }, "Skip to the page"),
    h("aside", "side",
      h("div", "brand", h("img", { src: "/logo.svg", alt: "", width: 28, height: 28 }), h("strong", "", "Airlock"), themeSwitch()),
      h("nav", { "aria-label": "Pages" }, links),
      state),
    main);
  return {
    /** @param {string | undefined} name */
    mark(name) {
      pages.forEach((page, i) => (links[i].ariaCurrent = page.name === name ? "page" : null));
      refresh();
    },
    /** Shows a page, and leaves the keyboard on the same tab or at its start. @param {Element} page */
    place(page) {
      refill(main, page);
      if (!main.contains(document.activeElement)) main.focus({ preventScroll: true });
      scrollTo(0, 0);
    },
  };
}

/** @param {() => unknown} retry */
export function tokenPrompt(retry) {
  const [link, report] = [input({ placeholder: "http://127.0.0.1:…/#token=…" }), h("div")];
  const connect = action("Connect", report, () => {
    if (!adoptToken(link.value)) throw new Error("that link has no token\nhint: copy all of it, up to the end of the line");
    return retry();
  }, "primary");
  return h("section", "panel prompt", h("div", "stack", icon("key"), h("h1", "", "This tab needs the console's link"),
    h("p", "dim", "Each start of ", code("airlock serve"), " prints a link with a new token. Open it, or paste it here."),
    form(connect, field("Link", link), h("div", "row", connect)), report));
}
