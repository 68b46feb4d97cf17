// Keeps the rows of a live list in their places, so that a click opens the row that was aimed at.
// Each row shows its latest values. One that has left stays, greyed, and new ones wait for Refresh.

import { redraw } from "./live.js";
import { currentVisit } from "./place.js";

/**
 * @template T
 * @typedef {object} Page
 * @property {T[]} items
 * @property {string | null} next
 */

/**
 * A view has one such list at most.
 * @type {{visit?: number, items: Map<string, any>, next: string | null} | undefined}
 */
let held;

/** Lets the list take the rows that it has now. */
export function releaseRows() {
  held = undefined;
  redraw();
}

/**
 * @template T
 * @param {Page<T>} page As it is now.
 * @param {(item: T) => string} keyOf
 * @returns {{rows: {key: string, item: T, gone: boolean}[], next: string | null, changed: boolean}}
 */
export function steady({ items, next }, keyOf) {
  const fresh = new Map(items.map((item) => [keyOf(item), item]));
  const order = [...fresh.keys()];
  const visit = currentVisit().began;
  // Neither rows that join at the end nor an empty list can put another row under the pointer.
  const moves = [...(held?.items.keys() ?? [])].some((key, at) => key !== order[at]);
  if (!held || held.visit !== visit || !moves || fresh.size === 0) {
    held = { visit, items: fresh, next };
  }
  const shown = held.items;
  for (const [key, item] of fresh) {
    if (shown.has(key)) shown.set(key, item);
  }
  const rows = Array.from(shown, ([key, item]) => ({ key, item, gone: !fresh.has(key) }));
  return { rows, next: held.next, changed: shown !== fresh };
}
