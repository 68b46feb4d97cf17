// Where the reader is. It is kept in the URL's fragment, as `#timers?name=birthday&id=7`, so that
// links, reloading and the back button work.

/**
 * @typedef {"name" | "id" | "list" | "outcome" | "q" | "reason" | "column" | "bucket" | "cursor"}
 *   Parameter
 */
/** @typedef {{view: string} & Partial<Record<Parameter, string>>} Place */

/**
 * What the browser's history keeps beside the URL. It too outlasts a reload and the back button.
 * @typedef {object} Visit
 * @property {number} [began] Tells it from other visits to the same place.
 * @property {boolean} [fromConsole] Whether Back leads to another place of the console.
 * @property {string[]} [trail] The cursors of the pages before this one.
 * @property {number} [scroll]
 * @property {string} [link] The one by which the reader left.
 */

/** @returns {Place} */
export function currentPlace() {
  const [view, ...query] = location.hash.slice(1).split("?");
  return { ...Object.fromEntries(new URLSearchParams(query.join("?"))), view };
}

/** @param {Place} place */
export function linkTo({ view, ...selection }) {
  const query = String(new URLSearchParams(Object.entries(selection).filter(([, value]) => value)));
  return `#${view}${query && "?"}${query}`;
}

/** @returns {Visit} */
export function currentVisit() {
  return history.state ?? {};
}

/** @param {Visit} more */
export function remember(more) {
  history.replaceState({ ...currentVisit(), ...more }, "");
}

/**
 * @param {Place} place
 * @param {Visit} [visit]
 */
export function goTo(place, visit = {}) {
  const link = linkTo(place);
  if (link === location.hash) return;
  history.pushState(visit, "", link);
  window.dispatchEvent(new Event("popstate"));
}
