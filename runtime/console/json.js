// JSON whose numbers keep all their digits.

/** @import { Exact } from "./types.js" */

/**
 * A number that JavaScript would round or spell otherwise becomes an `Exact`, if the browser shows
 * a reviver the source text. `JSON.stringify` writes it as it came.
 * @param {string} text
 */
export function parseJson(text) {
  // A browser that gives the source text also has this.
  const { rawJSON } = /** @type {JSON & {rawJSON(text: string): Exact}} */ (JSON);
  /** @type {(key: string, value: unknown, context?: {source?: string}) => unknown} */
  const revive = (_key, value, { source } = {}) =>
    typeof value === "number" && source && source !== String(value) ? rawJSON(source) : value;
  return JSON.parse(text, revive);
}
