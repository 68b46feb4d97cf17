// The frame of the console. Each view is a function from a scene to elements, and the whole page is
// drawn again whenever an answer comes or the reader moves.

import { setScopes } from "./access.js";
import { actors } from "./actors.js";
import { brand, engineState, finder, navigation } from "./bar.js";
import { counters } from "./counters.js";
import { byId, el, patch } from "./dom.js";
import { find } from "./find.js";
import { findings, withKnownRules } from "./health.js";
import { letters } from "./letters.js";
import { changes, forgetUnwatched, startPolling, watch } from "./live.js";
import { overview } from "./overview.js";
import { callout, whenRead } from "./parts.js";
import { currentPlace, currentVisit, goTo } from "./place.js";
import { arrive, holdFocus, restorePosition, startAtTop, trackPosition } from "./position.js";
import { addSample } from "./samples.js";
import { signIn } from "./sign_in.js";
import { timers } from "./timers.js";
import { distrustCachedPage, tokenRefusal } from "./token.js";

/** @import { Problem } from "./api.js" */
/** @import { Child } from "./dom.js" */
/** @import { Finding } from "./health.js" */
/** @import { Reading } from "./live.js" */
/** @import { Place } from "./place.js" */
/** @import { Status } from "./types.js" */

/**
 * @typedef {object} Scene
 * @property {Place} place
 * @property {Status} status The last that was read.
 * @property {boolean} stale Whether a newer status is overdue.
 * @property {Finding[]} found
 * @property {Problem} [chartProblem] Why there are no metrics, although there is a status.
 */

/** @type {{view: string, title: string, draw: (scene: Scene) => Child[]}[]} */
const views = [
  { view: "overview", title: "Overview", draw: overview },
  { view: "timers", title: "Timers", draw: timers },
  { view: "counters", title: "Counters", draw: counters },
  { view: "dead", title: "Dead letters", draw: letters },
  { view: "actors", title: "Engine", draw: actors },
  { view: "find", title: "Find", draw: find },
];
const linkedViews = views.filter(({ draw }) => draw !== find);

function drawSignIn() {
  const arriving = !document.querySelector(".sign-in");
  document.title = "Token · ticktally";
  patch(byId("bar"), brand());
  patch(byId("view"), signIn());
  if (arriving) document.querySelector("input")?.focus();
}

function drawConsole() {
  /** @type {Reading<Status>} */
  const reading = watch(["v1", "status"]);
  /** @type {Reading<string>} */
  const metrics = watch(["metrics"]);
  // A sample waits for both answers of a poll.
  if (reading.value && !reading.busy && metrics.value && metrics.time) {
    addSample(reading.value, metrics.value, metrics.time);
  }
  const status = reading.value && withKnownRules(reading.value);
  setScopes(status?.allow ?? []);

  const found = findings(reading);
  const asked = currentPlace();
  const { view, title, draw } = views.find(({ view }) => view === asked.view) ?? views[0];
  const place = { ...asked, view };
  const stale = Boolean(reading.problem || reading.overdue);
  const chartProblem = reading.problem ? undefined : metrics.problem;
  const content = status
    ? draw({ place, status, stale, found, chartProblem })
    : whenRead(reading, () => undefined);
  // What is not about one rule or counter affects every view. The overview lists it anyway.
  const general = status && draw !== overview ? found.filter(({ job }) => !job) : [];

  document.title = `${found.length > 0 ? `(${found.length}) ` : ""}${title} · ticktally`;
  const links = navigation(linkedViews, place, status);
  patch(byId("bar"), brand(), links, finder(place), engineState(found, status));
  const style = { class: stale ? "stack unanswered" : "stack", "data-key": view };
  patch(byId("view"), el("div", style, general.map(callout), content));
}

function drawPage() {
  const restoreFocus = holdFocus();
  if (tokenRefusal()) drawSignIn();
  else drawConsole();
  forgetUnwatched();
  restoreFocus();
  restorePosition();
}

let lastPlace = currentPlace();

/** Another list or page of the same thing leaves the focus on the link or button that led there. */
function onMove() {
  const [from, to] = [lastPlace, currentPlace()];
  lastPlace = to;
  const isNew = arrive(true);
  drawPage();
  if (isNew && (to.view !== from.view || to.id !== from.id || to.view === "find")) startAtTop();
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  const occupied = document.querySelector("dialog[open], input:focus:not([type=checkbox])");
  if (occupied || event.ctrlKey || event.metaKey || event.altKey) return;
  const field = document.querySelector("input");
  if (event.key === "/" && field) {
    event.preventDefault();
    field.focus();
    field.select();
  } else if (event.key === "Escape" && lastPlace.id) {
    if (currentVisit().fromConsole) history.back();
    else goTo({ ...lastPlace, id: undefined });
  }
}

changes.addEventListener("change", drawPage);
window.addEventListener("popstate", onMove);
document.addEventListener("keydown", onKey);
distrustCachedPage();
trackPosition();
startPolling();
arrive(false);
drawPage();
