// Numbers and times as text.

/** @import { Amount } from "./types.js" */

export const unknown = "–";

const whole = new Intl.NumberFormat("en");
const rough = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const calendar = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "long" });
const clock = new Intl.DateTimeFormat("en-GB", { timeStyle: "medium" });
const wall = new Intl.DateTimeFormat("en-GB", {
  ...{ weekday: "short", day: "numeric", month: "short", year: "numeric" },
  ...{ hour: "2-digit", minute: "2-digit", timeZone: "UTC" },
});

/** @param {number | null | undefined} value */
export function count(value) {
  return value === null || value === undefined ? unknown : whole.format(value);
}

/** @param {Amount} value A number keeps every digit. */
export function amount(value) {
  if (value === null || typeof value === "string") return value ?? unknown;
  const digits = typeof value === "number" ? String(value) : value.rawJSON;
  return digits.replace(/\d+/, (first) => whole.format(BigInt(first)));
}

/** @param {Amount} value */
export function isNothing(value) {
  return value === null || (typeof value !== "string" && /^[0.]+$/.test(amount(value)));
}

/**
 * @param {number} value
 * @param {string} noun One whose plural ends in "s".
 */
export function countOf(value, noun) {
  return `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
}

/** @param {number} value */
export function roughly(value) {
  return rough.format(value < 10 ? Math.round(value * 100) / 100 : value);
}

/** @type {[string, number][]} */
const units = [
  ["y", 365.25 * 86_400],
  ["d", 86_400],
  ["h", 3_600],
  ["min", 60],
  ["s", 1],
  ["ms", 0.001],
];

/** @param {number} seconds */
export function duration(seconds) {
  const [unit, size] = units.find(([, size]) => seconds >= size) ?? units[units.length - 1];
  const amount = seconds / size;
  const digits = Number(amount.toFixed(amount < 10 ? 1 : 0));
  return seconds === 0 ? "0" : `${digits}\u00a0${unit}`;
}

/** @param {string} time RFC 3339. */
export function relative(time) {
  const seconds = Math.round((Date.parse(time) - Date.now()) / 1000);
  if (seconds === 0) return "now";
  return seconds > 0 ? `in ${duration(seconds)}` : `${duration(-seconds)} ago`;
}

/** @param {string} time RFC 3339. It is shown in the browser's zone. */
export function absolute(time) {
  return calendar.format(new Date(time));
}

/** @param {number} time It is shown in the browser's zone. */
export function timeOfDay(time) {
  return clock.format(time);
}

/** @param {string} local A time on some wall clock, such as `2027-03-14T09:00:00`. */
export function wallClock(local) {
  return wall.format(new Date(`${local}Z`));
}

/** @param {string} text */
export function capitalized(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/**
 * @param {string} text
 * @param {number} length
 */
export function clipped(text, length) {
  return text.length > length ? `${text.slice(0, length)}…` : text;
}
