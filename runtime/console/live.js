// Keeps fresh what the page shows. A view asks for something while it is drawn, and that is read
// again and again until a drawing no longer asks for it.

import { request } from "./api.js";
import { tokenRefusal } from "./token.js";

/** @import { Problem } from "./api.js" */

const intervalMs = 1_000;
const patienceMs = 3_000;

/** The pace of what is costly to read: once, and then only when the reader asks. */
export const onDemand = Infinity;

/**
 * With neither `value` nor `problem`, the first answer is still to come.
 * @template T
 * @typedef {object} Reading
 * @property {T} [value] The last that was read. It outlasts a later problem.
 * @property {number} [time] When `value` came.
 * @property {Problem} [problem] Why the last read failed.
 * @property {boolean} busy Whether a read is under way.
 * @property {boolean} overdue Whether that is taking too long.
 * @property {() => Promise<void>} read Reads it again now.
 */

/** Sends `change` when the page should be drawn again. */
export const changes = new EventTarget();

export function redraw() {
  changes.dispatchEvent(new Event("change"));
}

class Feed {
  /** @type {any} */
  value;
  /** @type {number | undefined} */
  time;
  /** @type {Problem | undefined} */
  problem;
  wanted = true;
  busy = false;
  #last = { started: 0 };

  /**
   * @param {() => Promise<unknown>} source
   * @param {number} everyMs
   */
  constructor(source, everyMs) {
    this.source = source;
    this.everyMs = everyMs;
  }

  get #age() {
    return performance.now() - this.#last.started;
  }

  get overdue() {
    return this.busy && this.#age > patienceMs;
  }

  get due() {
    return !this.busy && this.#age >= this.everyMs - intervalMs;
  }

  /** Supersedes a read under way, whose answer may be from before a write. */
  async read() {
    const mine = (this.#last = { started: performance.now() });
    this.busy = true;
    const outcome = await this.source().then(
      (value) => ({ value, time: Date.now(), problem: undefined }),
      (problem) => ({ problem }),
    );
    if (this.#last !== mine) return;
    Object.assign(this, outcome, { busy: false });
    redraw();
  }
}

/** @type {Map<string, Feed>} */
const feeds = new Map();

/**
 * Keeps calling `source`, which may make several requests.
 * @template T
 * @param {unknown[]} name Tells it from all else that is read. A new name starts afresh.
 * @param {() => Promise<T>} source
 * @returns {Reading<T>}
 */
export function follow(name, source, everyMs = intervalMs) {
  const key = JSON.stringify(name);
  let feed = feeds.get(key);
  if (!feed) {
    feeds.set(key, (feed = new Feed(source, everyMs)));
    feed.read();
  }
  return Object.assign(feed, { source, wanted: true });
}

/**
 * Keeps reading one path.
 * @param {string[]} path
 * @param {Record<string, string>} [query]
 * @param {number} [everyMs]
 */
export function watch(path, query, everyMs) {
  return follow([path, query], () => request("GET", path, query), everyMs);
}

/** Ends a drawing: forgets what it did not ask for. */
export function forgetUnwatched() {
  for (const [key, feed] of feeds) {
    if (!feed.wanted) feeds.delete(key);
    feed.wanted = false;
  }
}

/** Whether anything on the page still waits for its first answer. */
export function loading() {
  return [...feeds.values()].some(({ time, problem }) => !time && !problem);
}

/** After a write, reads at once all that is kept fresh. */
export async function refresh() {
  const fresh = [...feeds.values()].filter(({ everyMs }) => everyMs !== onDemand);
  await Promise.all(fresh.map((feed) => feed.read()));
}

function poll() {
  if (document.hidden || tokenRefusal()) return;
  for (const feed of feeds.values()) {
    if (feed.due) feed.read();
    else if (feed.overdue) redraw();
  }
}

export function startPolling() {
  window.setInterval(poll, intervalMs);
  document.addEventListener("visibilitychange", poll);
}
