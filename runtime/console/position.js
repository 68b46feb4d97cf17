// Keeps the reader's position: the scroll offset and the focus. The browser cannot restore them
// itself, since a view is empty until the engine has answered.

import { loading } from "./live.js";
import { currentVisit, remember } from "./place.js";

/** @import { Visit } from "./place.js" */

/** Browsers limit how often the history may be written. */
const saveDelayMs = 100;

let saveTimer = 0;
/** @type {Visit | undefined} */
let toRestore;

/** @param {string} selector */
function focus(selector) {
  /** @type {HTMLElement?} */ (document.querySelector(selector))?.focus({ preventScroll: true });
}

/**
 * Call it before the page changes, and its result afterwards. If the element with the focus has
 * gone by then, the nearest one around it takes the focus.
 */
export function holdFocus() {
  /** @type {Element[]} */
  const around = [];
  for (let at = document.activeElement; at; at = at.parentElement) around.push(at);
  return () => {
    if (!document.activeElement?.matches("body, dialog:not([open]) *")) return;
    const heir = around.find((at) => at.isConnected && at.matches("a, button, [tabindex]"));
    /** @type {HTMLElement | undefined} */ (heir)?.focus({ preventScroll: true });
  };
}

/**
 * Begins a visit, or goes on with an earlier one.
 * @param {boolean} fromConsole
 * @returns {boolean} Whether it is new.
 */
export function arrive(fromConsole) {
  window.clearTimeout(saveTimer);
  const visit = currentVisit();
  toRestore = visit.began ? visit : undefined;
  if (!visit.began) remember({ began: Date.now(), fromConsole });
  return !visit.began;
}

export function startAtTop() {
  window.scrollTo(0, 0);
  focus("h1");
}

/** Ends a drawing. Once the view is complete, an earlier visit gets its position back. */
export function restorePosition() {
  if (!toRestore || loading()) return;
  const { scroll = 0, link } = toRestore;
  toRestore = undefined;
  window.scrollTo(0, scroll);
  if (link && !document.activeElement?.matches("input, dialog *")) {
    focus(`main a[href="${CSS.escape(link)}"]`);
  }
}

/** @param {MouseEvent} event */
function onClick({ target }) {
  const link = /** @type {Element} */ (target).closest("main a")?.getAttribute("href") ?? undefined;
  toRestore = undefined;
  remember({ scroll: window.scrollY, link });
}

function onScroll() {
  window.clearTimeout(saveTimer);
  if (toRestore) return;
  saveTimer = window.setTimeout(() => remember({ scroll: window.scrollY }), saveDelayMs);
}

export function trackPosition() {
  history.scrollRestoration = "manual";
  document.addEventListener("click", onClick, { capture: true });
  window.addEventListener("scroll", onScroll);
}
