// Keeps a page up to date for as long as it is shown.

import { fill } from "./dom.js";
import { failure } from "./parts.js";

/** How long a page waits before it asks again, in milliseconds. */
const PAUSE = 1500;

/**
 * Draws what `ask` returns, now and whenever it differs. A failure is shown in
 * `trouble` until an answer comes again. A hidden tab asks nothing.
 * @template T
 * @param {{signal: AbortSignal, trouble: Element, ask: () => Promise<T>, draw: (answer: T) => void, again?: () => boolean}} view
 *   `again` says whether the answer may still change by itself
 * @returns {() => Promise<void>} asks at once, as after a change of the question
 */
export function live({ signal, trouble, ask, draw, again = () => true }) {
  let [drawn, turn, timer] = ["", 0, 0];
  async function refresh() {
    const mine = ++turn;
    const isCurrent = () => mine === turn && !signal.aborted;
    let more = again(); // as it was before the answer, so that the last change is not missed
    clearTimeout(timer);
    try {
      const answer = await ask();
      if (!isCurrent()) return;
      const text = JSON.stringify(answer);
      if (text !== drawn) draw(answer);
      drawn = text;
      fill(trouble);
    } catch (error) {
      if (!isCurrent()) return;
      const notice = failure(error);
      if (notice.textContent !== trouble.textContent) fill(trouble, notice);
      more = true;
    }
    if (more) wait();
  }
  function wait() {
    timer = window.setTimeout(() => signal.aborted || (document.hidden ? wait() : refresh()), PAUSE);
  }
  refresh();
  return refresh;
}
