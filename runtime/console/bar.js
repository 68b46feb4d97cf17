// The top of every view: the links to the views, the Find field, and the engine's state.

import { limitOfToken } from "./access.js";
import { el } from "./dom.js";
import { deadBadge } from "./job_state.js";
import { badge, button, searchField } from "./parts.js";
import { goTo, linkTo } from "./place.js";
import { currentToken, setToken } from "./token.js";

/** @import { Finding } from "./health.js" */
/** @import { Place } from "./place.js" */
/** @import { Status } from "./types.js" */

export function brand() {
  const icon = el("img", { src: "console/icon.svg", alt: "", width: 24, height: 24 });
  return el("span", { class: "brand" }, icon, "ticktally");
}

/**
 * @param {{view: string, title: string}[]} views
 * @param {Place} place
 * @param {Status} [status]
 */
export function navigation(views, place, status) {
  const links = views.map(({ view, title }) =>
    el(
      "a",
      { href: linkTo({ view }), "aria-current": view === place.view && "page" },
      title,
      view === "dead" && status && deadBadge(status),
    ),
  );
  return el("nav", { "aria-label": "Views" }, links);
}

/** @param {Place} place */
export function finder({ view, q }) {
  const field = { label: "Address or id", verb: "Find", value: view === "find" ? q : "" };
  return searchField(field, (q) => q && goTo({ view: "find", q }));
}

function signOut() {
  setToken("");
  location.reload();
}

/**
 * @param {Finding[]} found
 * @param {Status} [status]
 */
export function engineState(found, status) {
  const limit = limitOfToken();
  const state = found[0]
    ? badge(found[0].tone, `${found.length} to look at`)
    : status && badge("good", "healthy");
  return el(
    "div",
    { class: "engine" },
    limit && el("small", { class: "limit", title: limit.detail }, limit.label),
    state && el("a", { href: linkTo({ view: "overview" }) }, state),
    currentToken() && button("Sign out", signOut),
  );
}
