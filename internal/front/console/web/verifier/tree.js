// The Merkle tree of RFC 6962.

import { sha256, utf8 } from "./bytes.js";

/** @import { Bytes } from "./bytes.js" */

/** @param {string} line */
export const leafHash = (line) => sha256([0], utf8(line));

/** @param {Bytes} left @param {Bytes} right */
const nodeHash = (left, right) => sha256([1], left, right);

/** Computes a root leaf by leaf, holding one hash for each complete subtree. */
export class Tree {
  /** @type {{size: number, hash: Promise<Bytes>}[]} */
  #subtrees = [];

  /** @param {Bytes} leaf */
  add(leaf) {
    let right = { size: 1, hash: Promise.resolve(leaf) };
    for (let left; (left = this.#subtrees.at(-1)) && left.size === right.size; this.#subtrees.pop()) {
      right = { size: 2 * right.size, hash: Promise.all([left.hash, right.hash]).then(([l, r]) => nodeHash(l, r)) };
    }
    this.#subtrees.push(right);
  }

  async root() {
    const hashes = await Promise.all(this.#subtrees.map((subtree) => subtree.hash));
    let root = hashes.pop() ?? (await sha256());
    for (const left of hashes.reverse()) root = await nodeHash(left, root);
    return root;
  }
}

/**
 * Returns the root that an audit path gives, or null if its length is wrong.
 * @param {Bytes} leaf
 * @param {number} index
 * @param {number} size
 * @param {Bytes[]} path from the leaf up
 * @returns {Promise<Bytes | null>}
 */
export async function rootOfPath(leaf, index, size, path) {
  const sibling = path.at(-1);
  if (size === 1 || !sibling) return size === 1 && !sibling ? leaf : null;
  let split = 1;
  while (2 * split < size) split *= 2;
  const isLeft = index < split;
  const below = await rootOfPath(leaf, isLeft ? index : index - split, isLeft ? split : size - split, path.slice(0, -1));
  return below && (isLeft ? nodeHash(below, sibling) : nodeHash(sibling, below));
}
