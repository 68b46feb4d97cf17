// Pages through a list. The engine's cursors only lead forward, so each visit keeps the way back.

import { el } from "./dom.js";
import { button } from "./parts.js";
import { currentVisit, goTo } from "./place.js";

/** @import { Place } from "./place.js" */

export const pageSize = 25;

/**
 * @param {Place} place
 * @param {string | null | undefined} next Null on the last page, undefined until it is known.
 */
export function pager(place, next) {
  const { cursor = "" } = place;
  const { trail } = currentVisit();
  if (!cursor && !next && !trail) return undefined;
  /** @type {(label: string, to: string | null | undefined, trail?: string[]) => HTMLElement} */
  const turn = (label, to, trail = []) =>
    button(
      label,
      typeof to === "string" && to !== cursor && (() => goTo({ ...place, cursor: to }, { trail })),
    );
  return el(
    "nav",
    { class: "pager", "aria-label": "Pages" },
    turn("First", ""),
    turn("Previous", trail?.at(-1), trail?.slice(0, -1)),
    turn("Next", next, [...(trail ?? []), cursor]),
  );
}
