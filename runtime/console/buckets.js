// The names of a counter's buckets: `2027-03-14T09`, `2027-03-14` or `2027-03`.

import { wallTime } from "./zones.js";

/** @typedef {"hour" | "day" | "month"} Unit */

const lengths = { hour: 13, day: 10, month: 7 };
const earliest = "0000-01-01T00:00:00Z";

/**
 * @param {Unit} unit
 * @param {string} zone
 */
export function presentBucket(unit, zone) {
  return wallTime(Date.now(), zone).slice(0, lengths[unit]);
}

/**
 * The bucket so many after this one. What names no bucket stays, for the engine to refuse.
 * @param {string} bucket
 * @param {Unit} unit
 * @param {number} steps
 */
export function shifted(bucket, unit, steps) {
  const start = new Date(bucket + earliest.slice(lengths[unit]));
  if (Number.isNaN(start.getTime())) return bucket;
  if (unit === "month") start.setUTCMonth(start.getUTCMonth() + steps);
  else start.setUTCHours(start.getUTCHours() + steps * (unit === "day" ? 24 : 1));
  return start.toISOString().slice(0, lengths[unit]);
}
