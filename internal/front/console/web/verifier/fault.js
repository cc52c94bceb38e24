/** @typedef {"encoding" | "hash" | "signature" | "order" | "link" | "key" | "checkpoint" | "quorum" | "truncated" | "history"} Cause */

/** The verdict that a record is not intact. Any other error means that no verdict was reached. */
export class Fault extends Error {
  /**
   * @param {Cause} cause the check that failed
   * @param {string} message
   * @param {number} [index] in a chain, the place of the first bad or missing receipt
   */
  constructor(cause, message, index) {
    super(message);
    this.cause = cause;
    this.index = index;
  }
}
