// How one rule or counter is doing, as the engine's findings have it.

import { el } from "./dom.js";
import { count } from "./format.js";
import { badge, callout } from "./parts.js";
import { linkTo } from "./place.js";

/** @import { Scene } from "./main.js" */
/** @import { Status } from "./types.js" */

/** @typedef {"rule" | "counter"} Kind */

/**
 * @param {Scene} scene
 * @param {Kind} kind
 * @param {string} name
 */
export function findingsOf({ found }, kind, name) {
  return found.filter(({ job }) => job === `${kind} ${name}`);
}

/**
 * @param {Scene} scene
 * @param {Kind} kind
 * @param {string} name
 */
export function jobCallouts(scene, kind, name) {
  return findingsOf(scene, kind, name).map(callout);
}

/**
 * Undefined if nothing is wrong.
 * @param {Scene} scene
 * @param {Kind} kind
 * @param {string} name
 */
export function troubleBadge(scene, kind, name) {
  const { rules, counters, outages } = scene.status;
  const rule = kind === "rule" ? rules[name] : undefined;
  const [worst] = findingsOf(scene, kind, name);
  const lacksServer = rule ? rule.action.includes("mail") && outages.mail : outages.database;
  if (scene.stale || rule?.stale) return badge("quiet", "unknown");
  if (worst?.tone === "bad") return badge("bad", "failing");
  if (rule?.paused) return badge("warn", "paused");
  if (lacksServer || outages.redis) return badge("warn", "waiting");
  if (!rule && counters[name].dead === null) return badge("quiet", "unknown");
  return worst && badge("warn", "attention");
}

/**
 * How many dead letters a rule or counter has, as a link to them.
 * @param {string} name
 * @param {number | null} dead
 */
export function deadFigure(name, dead) {
  if (dead === null) return el("span", { class: "muted" }, "unknown");
  if (dead === 0) return "0";
  return el("a", { class: "flagged", href: linkTo({ view: "dead", name }) }, count(dead));
}

/**
 * The dead letters of one name, or of all. A rule and a counter may share a name.
 * @param {Status} status
 * @param {string} [name]
 * @returns {{known: number, partial: boolean}}
 */
export function deadCount({ rules, counters, outages }, name) {
  const jobs = [...Object.entries(rules), ...Object.entries(counters)]
    .filter(([own]) => !name || own === name)
    .map(([, { dead }]) => dead);
  const lacksRules = Boolean(outages.redis) && (!name || Object.hasOwn(rules, name));
  return {
    known: jobs.reduce((/** @type {number} */ sum, dead) => sum + (dead ?? 0), 0),
    partial: lacksRules || jobs.includes(null),
  };
}

/**
 * An unknown count never passes for 0.
 * @param {Status} status
 * @param {string} [name]
 */
export function deadBadge(status, name) {
  const { known, partial } = deadCount(status, name);
  if (known === 0) return partial && badge("quiet", "?");
  return badge("warn", `${count(known)}${partial ? "+?" : ""}`);
}
