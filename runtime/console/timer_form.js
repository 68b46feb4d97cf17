// The fields in which a timer is added or moved, and the request that follows from them.

import { Problem } from "./api.js";
import { parseJson } from "./json.js";
import { instantOf, wallTime } from "./zones.js";

/** @import { Answers, Field } from "./dialog.js" */
/** @import { Rule, Timer } from "./types.js" */

/**
 * @param {Rule} rule
 * @returns {Field[]}
 */
export function timingFields({ zone, repeat }) {
  const forms = "A date (1990-03-14 or --03-14), a time in its zone (2027-03-14 09:00)";
  return [
    { name: "when", label: "When", hint: `${forms}, or a wait (15m, 30d).` },
    { name: "zone", label: "Zone", placeholder: `${zone}, as the rule says` },
    { name: "repeat", label: "Repeat", placeholder: `${repeat ?? "none"}, as the rule says` },
  ];
}

/**
 * What those fields hold for a timer as it is.
 * @param {Timer} timer
 * @returns {Answers}
 */
export function timingAnswers({ date, due, zone = "", repeat = "", next = [] }) {
  const time = next[0] && wallTime(Date.parse(due), next[0].zone).replace("T", " ");
  return { when: date ?? time?.replace(/:00$/, "") ?? "", zone, repeat };
}

/**
 * @param {string} wall
 * @param {string} zone
 */
function timeIn(wall, zone) {
  let time;
  try {
    time = instantOf(wall, zone);
  } catch {
    throw new Problem(`“${zone}” is no time zone. Write one such as Europe/Berlin.`);
  }
  if (time === undefined) throw new Problem(`The clocks of ${zone} never show that time.`);
  return time;
}

/**
 * @param {string} when
 * @param {string} zone
 */
function anchorOf(when, zone) {
  if (/^(\d{4}|-)-\d\d-\d\d$/.test(when)) return { date: when };
  const [, day, minute, second = ":00"] =
    when.match(/^(\d{4}-\d\d-\d\d)[ T](\d\d:\d\d)(:\d\d)?$/) ?? [];
  if (day) {
    const time = timeIn(`${day}T${minute}${second}`, zone);
    // The engine would send it at once, which a slip in the year should not cause.
    if (time < Date.now()) throw new Problem(`That time has passed in ${zone}.`);
    return { at: new Date(time).toISOString() };
  }
  // Under a cron line it may be empty.
  if (/^(\d+[a-z]+)*$/.test(when)) return { in: when || null };
  throw new Problem("Write a date such as 1990-03-14, a time such as 2027-03-14 09:00, or 15m.");
}

/**
 * The members of a PUT that say when. Throws a `Problem`.
 * @param {Answers} answers
 * @param {Rule} rule
 */
export function timingOf({ when, zone, repeat }, rule) {
  return { ...anchorOf(when, zone || rule.zone), zone: zone || null, repeat: repeat || null };
}

/** @param {string} text */
export function dataOf(text) {
  try {
    return text ? parseJson(text) : null;
  } catch {
    throw new Problem('The data is not JSON. Write it like {"name": "Ada"}.');
  }
}
