// Reads dead letters, and searches and groups them. The engine only lists them.

import { readList, searchBound } from "./api.js";
import { count } from "./format.js";
import { deadCount } from "./job_state.js";
import { subjectOf } from "./letter_commands.js";

/** @import { Problem } from "./api.js" */
/** @import { Place } from "./place.js" */
/** @import { Letter, Status } from "./types.js" */

/** @typedef {Letter & {group: string}} GroupedLetter */

/**
 * @typedef {object} Pile
 * @property {GroupedLetter[]} letters
 * @property {string[]} partial The names that have more letters than were read.
 * @property {string[]} gaps Why letters are missing, for the reader.
 */

/**
 * A reason without what differs from one letter to the next: addresses, queue ids, long numbers.
 * @param {Letter} letter
 */
function groupOf(letter) {
  const subject = subjectOf(letter);
  const quoted = letter.kind === "counter" ? [subject, letter.field] : [subject];
  return letter.reason
    .replace(/"([^"]*)"/g, (whole, inner) => (quoted.includes(inner) ? '"…"' : whole))
    .replace(/[^\s<>()"]+@[^\s<>()":,;]+/g, "…")
    .replace(/\b(?=[a-z:.-]*\d)[a-z\d][a-z\d:.-]{7,}\b|\b\d{4,}\b/gi, "…");
}

/**
 * The rules and counters whose letters a place lists.
 * @param {Status} status
 * @param {Place} place
 */
export function namesOf({ rules, counters }, { name }) {
  return name ? [name] : [...new Set([...Object.keys(rules), ...Object.keys(counters)])];
}

/**
 * Name by name, so that an outage of one server does not hide the letters in the other.
 * @param {Status} status
 * @param {Place} place
 * @returns {Promise<Pile>}
 */
export async function readPile(status, place) {
  /** @type {Pile} */
  const pile = { letters: [], partial: [], gaps: [] };
  if (status.outages.redis && Object.keys(status.rules).length === 0) {
    pile.gaps.push("The letters of the rules are unknown while Redis is unavailable.");
  }
  for (const name of namesOf(status, place)) {
    if (deadCount(status, name).partial) {
      pile.gaps.push(`The letters of ${name} are unknown while their server does not answer.`);
      continue;
    }
    try {
      const query = { name, id: place.id ?? "" };
      const { items, partial } = await readList(["v1", "dead"], query, "letters");
      pile.letters.push(...items.map((letter) => ({ ...letter, group: groupOf(letter) })));
      if (!partial) continue;
      pile.partial.push(name);
      pile.gaps.push(`Only ${count(searchBound)} letters of ${name} were read.`);
    } catch (problem) {
      const { message } = /** @type {Problem} */ (problem);
      pile.gaps.push(`The letters of ${name} cannot be read: ${message}`);
    }
  }
  return pile;
}

/**
 * Those with the text in their id or reason, in any letter case.
 * @param {GroupedLetter[]} letters
 * @param {string} text
 */
export function matching(letters, text) {
  const part = text.trim().toLowerCase();
  return letters.filter((letter) =>
    [subjectOf(letter), letter.reason].some((whole) => whole.toLowerCase().includes(part)),
  );
}

/**
 * The largest group first.
 * @param {GroupedLetter[]} letters
 */
export function groupsOf(letters) {
  /** @type {Map<string, GroupedLetter[]>} */
  const groups = new Map(letters.map(({ group }) => [group, []]));
  for (const letter of letters) groups.get(letter.group)?.push(letter);
  return [...groups].sort(([, a], [, b]) => b.length - a.length);
}
