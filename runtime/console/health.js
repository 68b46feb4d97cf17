// What is wrong. The engine judges that; the page adds only that answers are missing or partial.

import { capitalized, timeOfDay } from "./format.js";

/** @import { Reading } from "./live.js" */
/** @import { Place } from "./place.js" */
/** @import { EngineFinding, Rule, Status } from "./types.js" */

/**
 * @typedef {object} Finding
 * @property {"bad" | "warn"} tone Bad if some work is not being done.
 * @property {string} title
 * @property {string} [detail]
 * @property {string} [since]
 * @property {string} [job] `rule NAME` or `counter NAME`, unless it may affect them all.
 * @property {Place} [place] Where to look.
 */

/** @type {Record<string, string>} */
const titles = {
  redis: "Redis",
  database: "The database",
  mail: "The mail server",
  engine: "The engine",
};

/**
 * @param {EngineFinding} finding
 * @param {Status} status
 * @returns {Place | undefined}
 */
function placeOf({ level, subject, text }, { rules }) {
  const [kind, name] = subject.split(" ");
  if (!name) return kind === "engine" ? { view: "actors" } : undefined;
  if (text.startsWith("dead letters")) return { view: "dead", name };
  if (kind === "counter") return { view: "counters", name };
  const stuck = level === "failure" && rules[name]?.queued > 0;
  return { view: "timers", name, list: stuck ? "queue" : undefined };
}

/**
 * @param {Status} status
 * @returns {Finding[]}
 */
function ofEngine(status) {
  return status.findings.map((finding) => ({
    tone: finding.level === "failure" ? "bad" : "warn",
    title: titles[finding.subject] ?? capitalized(finding.subject),
    detail: capitalized(finding.text),
    since: finding.since,
    job: finding.subject in titles ? undefined : finding.subject,
    place: placeOf(finding, status),
  }));
}

/**
 * A frozen database leaves figures out some seconds before the engine calls it an outage.
 * @param {Status} status
 * @returns {Finding[]}
 */
function ofGaps({ counters, outages }) {
  const unknown = Object.keys(counters).filter((name) => counters[name].dead === null);
  if (unknown.length === 0 || outages.database) return [];
  const detail = `The database has not told the dead letters of ${unknown.join(", ")}.`;
  return [{ tone: "warn", title: "Some figures are unknown", detail }];
}

/**
 * What is wrong, the worst first. An old status tells nothing of now.
 * @param {Reading<Status>} status
 * @returns {Finding[]}
 */
export function findings({ value, time, problem, overdue }) {
  const age = time ? ` The figures are from ${timeOfDay(time)}.` : "";
  if (problem) {
    const title = problem.status ? "The engine gives no status" : "The engine does not answer";
    return [{ tone: "bad", title, detail: problem.message + age }];
  }
  const found = value ? [...ofEngine(value), ...ofGaps(value)] : [];
  if (overdue) {
    const detail = `It may be waiting for Redis.${age}`;
    found.unshift({ tone: "warn", title: "The engine is slow to answer", detail });
  }
  return found.sort((a, b) => Number(b.tone === "bad") - Number(a.tone === "bad"));
}

/** @type {Record<string, Rule>} */
let knownRules = {};

/**
 * While Redis is down, the rules that the status lacks keep their last figures, marked as stale.
 * @param {Status} status
 * @returns {Status}
 */
export function withKnownRules(status) {
  const earlier = Object.entries(status.outages.redis ? knownRules : {});
  knownRules = {
    ...Object.fromEntries(earlier.map(([name, rule]) => [name, { ...rule, stale: true }])),
    ...status.rules,
  };
  return { ...status, rules: knownRules };
}
