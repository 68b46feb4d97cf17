// The columns in which deliveries are shown: those that wait, and the records of the past.

import { el } from "./dom.js";
import { absolute, count, unknown } from "./format.js";
import { badge, moment } from "./parts.js";

/** @import { Column, Tone } from "./parts.js" */
/** @import { HistoryRecord, Outcome, Waiting } from "./types.js" */

/** @type {Record<Outcome, Tone>} */
export const outcomeTones = {
  delivered: "good",
  failed: "warn",
  dead: "bad",
  skipped: "quiet",
  cancelled: "quiet",
};

/** @type {Column[]} */
export const waitingColumns = [
  ["Action", "tight"],
  ["Due", "tight"],
  ["Failures", "number"],
  ["Next attempt", "tight"],
  ["Why it waits", "wide"],
];

/** @param {Waiting} waiting */
export function waitingCells({ action, due, attempts, next, reason }) {
  return [action, moment(due), count(attempts), next ? moment(next) : unknown, reason];
}

/** @type {Column[]} */
export const recordColumns = [
  ["Time", "tight"],
  ["Outcome", "tight"],
  ["Action", "tight"],
  ["Detail", "wide"],
];

/** @param {HistoryRecord} record */
export function recordCells({ time, action, outcome, attempt, detail }) {
  return [
    el("time", { datetime: time }, absolute(time)),
    badge(outcomeTones[outcome], outcome),
    action,
    [detail, " ", attempt > 1 && el("small", {}, `attempt ${attempt}`)],
  ];
}

/** @param {HistoryRecord} record */
export function recordKey({ event, time, attempt, outcome }) {
  return `${event} ${time} ${attempt} ${outcome}`;
}
