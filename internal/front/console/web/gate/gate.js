// The Gate page.

import { heading, tabs } from "../lib/parts.js";
import { arena } from "./arena.js";
import { demo } from "./demo.js";
import { figures } from "./figures.js";
import { pipeline } from "./pipeline.js";

/** @import { Route } from "../lib/types.js" */

/** @param {Route} route */
export async function gatePage(route) {
  const [tab] = route.parts;
  return [
    heading("Gate", "Assume that the agent is already compromised. Each action is judged by its code, never by its intent."),
    tabs("Gate", tab ? `#/gate/${tab}` : "#/gate", [["#/gate", "Compromised agent"], ["#/gate/arena", "Arena"], ["#/gate/figures", "Figures and limits"]]),
    tab === "figures" ? await figures() : [pipeline(), tab === "arena" ? arena(route) : await demo(route)],
  ];
}
