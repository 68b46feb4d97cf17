// The dead letters, as they were when they were read: a search, groups by reason, and the list.

import { may } from "./access.js";
import { el } from "./dom.js";
import { fateOf, followRetries, isDead } from "./fates.js";
import { count, countOf } from "./format.js";
import { deadBadge, deadCount } from "./job_state.js";
import { batchButtons, subjectOf } from "./letter_commands.js";
import { groupsOf, matching, namesOf, readPile } from "./letter_search.js";
import { letterTable } from "./letter_table.js";
import { follow, onDemand, redraw } from "./live.js";
import { pageSize, pager } from "./pager.js";
import { callout, card, empty, heading, rereader, searchField, tabs, whenRead } from "./parts.js";
import { goTo, linkTo } from "./place.js";

/** @import { Batch } from "./letter_commands.js" */
/** @import { GroupedLetter, Pile } from "./letter_search.js" */
/** @import { Scene } from "./main.js" */
/** @import { Place } from "./place.js" */
/** @import { Letter, Status } from "./types.js" */

const mostGroups = 12;

/**
 * The letters that are ticked. A command takes only those that the search and the group show.
 * @type {WeakSet<Letter>}
 */
const selected = new WeakSet();

/** @param {Letter} letter */
function checkbox(letter) {
  const toggle = () => {
    if (!selected.delete(letter)) selected.add(letter);
    redraw();
  };
  return el("input", {
    type: "checkbox",
    "aria-label": `Select ${subjectOf(letter)}`,
    checked: selected.has(letter) && isDead(letter),
    disabled: !isDead(letter),
    onclick: toggle,
  });
}

/**
 * What Retry and Drop act on: the selection, or else all that the place lists.
 * @param {Scene} scene
 * @param {Pile} pile
 * @param {Letter[]} listed
 * @returns {Batch}
 */
function batchOf({ status, place }, { partial }, listed) {
  const dead = listed.filter(isDead);
  const ticked = dead.filter((letter) => selected.has(letter));
  if (ticked.length > 0) {
    const size = ticked.length;
    return { label: `${count(size)} selected`, size, letters: ticked, names: [] };
  }
  const narrowed = place.q || place.reason || place.id;
  const names = narrowed ? [] : partial;
  const size = names.reduce(
    (sum, name) => sum + deadCount(status, name).known,
    dead.filter(({ name }) => !names.includes(name)).length,
  );
  return { label: `${narrowed ? "these" : "all"} ${count(size)}`, size, letters: dead, names };
}

/**
 * Such as "401 letters: 398 delivered, 3 waiting".
 * @param {Letter[]} listed
 */
function summaryOf(listed) {
  const labels = listed.flatMap((letter) => fateOf(letter)?.label ?? []);
  const counts = [...new Set(labels)]
    .sort()
    .map((label) => `${count(labels.filter((other) => other === label).length)} ${label}`);
  return [countOf(listed.length, "letter"), counts.join(", ")].filter(Boolean).join(": ");
}

/**
 * @param {Place} place
 * @param {GroupedLetter[]} letters
 */
function groupCard(place, letters) {
  const groups = groupsOf(letters);
  /** @type {(reason: string, members: Letter[]) => HTMLElement} */
  const link = (reason, members) =>
    el(
      "a",
      {
        href: linkTo({ ...place, reason, cursor: undefined }),
        "data-key": reason,
        "aria-current": String(reason === (place.reason ?? "")),
      },
      el("span", {}, reason || "Any reason"),
      el("strong", {}, count(members.filter(isDead).length)),
    );
  const hidden = groups.length - mostGroups;
  return card(
    "groups",
    [el("h2", {}, "By reason")],
    link("", letters),
    groups.slice(0, mostGroups).map(([reason, members]) => link(reason, members)),
    hidden > 0 && el("small", {}, `And ${countOf(hidden, "rarer reason")}; the search finds them.`),
  );
}

/**
 * @param {Place} place
 * @param {Pile} pile
 */
function nothingListed({ q, reason, id, cursor }, { gaps }) {
  if (gaps.length > 0) return empty("None in what was read", "There may be letters in the rest.");
  if (q || reason || id || cursor) return empty("No such letters", "None matches this place.");
  return empty(
    "No dead letters",
    "A delivery that fails for good, or a count without a row, waits here.",
  );
}

/**
 * @param {Scene} scene
 * @param {Pile} pile
 * @param {Letter[]} listed
 */
function listParts(scene, pile, listed) {
  const { place } = scene;
  const start = Number(place.cursor ?? 0);
  const page = listed.slice(start, start + pageSize);
  const next = start + pageSize < listed.length ? String(start + pageSize) : null;
  const summary = el("strong", { class: "tally", role: "status" }, summaryOf(listed));
  const buttons = el("div", { class: "buttons" }, batchButtons(batchOf(scene, pile, listed)));
  const detail = pile.gaps.join(" ");
  return [
    detail && callout({ tone: "warn", title: "This is not all.", detail }),
    listed.length > 0 && el("div", { class: "tools" }, summary, buttons),
    page.length > 0
      ? letterTable(page, may("admin") ? checkbox : undefined)
      : nothingListed(place, pile),
    pager(place, next),
  ];
}

/**
 * @param {Status} status
 * @param {Place} place
 */
function nameTabs(status, place) {
  const choices = ["", ...namesOf(status, { view: "dead" })].map((name) => ({
    label: name || "All",
    to: { view: "dead", name, q: place.q },
    current: name === (place.name ?? ""),
    mark: name && deadBadge(status, name),
  }));
  return tabs("Rules and counters", choices);
}

/** @param {Scene} scene */
export function letters(scene) {
  const { status, place } = scene;
  const now = deadCount(status, place.name);
  const read = async () => ({ ...(await readPile(status, place)), counted: now });
  const reading = follow(["letters", place.name, place.id], read, onDemand);
  followRetries();
  const pile = reading.value;
  const changed = pile && JSON.stringify(pile.counted) !== JSON.stringify(now);
  // An empty list has no rows to hold still.
  if (changed && pile.letters.length === 0 && !reading.busy) reading.read();

  const found = matching(pile?.letters ?? [], place.q ?? "");
  const listed = found.filter(({ group }) => !place.reason || group === place.reason);
  const search = searchField({ label: "Id or reason", verb: "Search", value: place.q }, (q) =>
    goTo({ ...place, q, reason: undefined, cursor: undefined }),
  );
  const list = card(
    "letters",
    [search, rereader(reading, changed)],
    whenRead(reading, (pile) => listParts(scene, pile, listed)),
  );
  return [
    heading(place.id ? `Dead letters of “${place.id}”` : "Dead letters", nameTabs(status, place)),
    el("div", { class: "split" }, found.length > 0 && groupCard(place, found), list),
  ];
}
