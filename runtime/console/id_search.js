// Searches all rules for the ids that contain some text. The engine searches the timers. An id
// whose timer has ended is left only in the queue, the history or a letter, which are read here.

import { fitsInPath, readList, request, searchBound } from "./api.js";
import { count } from "./format.js";

/** @import { Problem } from "./api.js" */
/** @import { HistoryRecord, Rule } from "./types.js" */

/** The most ids that are listed for one rule. */
const mostIds = 50;

/**
 * @typedef {object} Hit
 * @property {string} id
 * @property {string} rule
 * @property {string} state Such as `due` or `delivered`.
 * @property {string} time
 */

class Search {
  /**
   * By rule, and then by id. The first that is found of an id stays.
   * @type {Map<string, Map<string, Hit>>}
   */
  hits = new Map();
  /**
   * What was not searched, or not listed.
   * @type {Set<string>}
   */
  gaps = new Set();

  /** @param {string} text */
  constructor(text) {
    // A space within it may belong to the id, or may be a slip.
    this.spellings = [...new Set([text.trim(), text.replace(/\s/g, "")])];
    this.folded = this.spellings.map((spelling) => spelling.toLowerCase());
  }

  /** @param {string} rule */
  tooMany(rule) {
    this.gaps.add(`Rule ${rule} has over ${mostIds} such ids. Type more of the one you want.`);
  }

  /** @param {Hit} hit */
  add(hit) {
    const ids = this.hits.get(hit.rule) ?? new Map();
    this.hits.set(hit.rule, ids);
    if (ids.has(hit.id)) return;
    if (ids.size < mostIds) ids.set(hit.id, hit);
    else this.tooMany(hit.rule);
  }

  /** @param {string} rule */
  async timers(rule) {
    for (const q of this.spellings) {
      const page = await request("GET", ["v1", "timers", rule], { q, limit: String(mostIds) });
      for (const { id, due } of page.timers) this.add({ id, rule, state: "due", time: due });
      if (page.next) this.tooMany(rule);
    }
  }

  /**
   * @param {string} what For the reader.
   * @param {Parameters<typeof readList>} list
   * @param {(item: any) => Omit<Hit, "id"> | undefined} hitOf
   */
  async scan(what, list, hitOf) {
    const { items, partial } = await readList(...list);
    for (const item of items) {
      const hit = hitOf(item);
      if (hit && this.folded.some((part) => item.id.toLowerCase().includes(part))) {
        this.add({ id: item.id, ...hit });
      }
    }
    if (partial) this.gaps.add(`Only ${count(searchBound)} ${what} were searched.`);
    return partial;
  }

  /** @param {string} rule */
  queue(rule) {
    return this.scan(
      `waiting deliveries of ${rule}`,
      [["v1", "queue", rule], {}, "deliveries"],
      ({ due }) => ({ rule, state: "waiting, due", time: due }),
    );
  }

  /** @param {string} rule */
  letters(rule) {
    return this.scan(
      `dead letters of ${rule}`,
      [["v1", "dead"], { name: rule }, "letters"],
      ({ kind, died }) => (kind === "timer" ? { rule, state: "dead", time: died } : undefined),
    );
  }

  /**
   * Past the bound, a whole id is still found.
   * @param {string} rule
   */
  async history(rule) {
    /** @param {HistoryRecord} record */
    const hitOf = ({ outcome, time }) => ({ rule, state: outcome, time });
    const what = `records of ${rule}, the newest,`;
    if (!(await this.scan(what, [["v1", "history"], { rule }, "records"], hitOf))) return;
    this.gaps.add("An id whose timer ended before them is found only if you type all of it.");
    for (const id of new Set([...this.spellings, ...this.folded].filter(fitsInPath))) {
      const { past } = await request("GET", ["v1", "timers", rule, id, "history"]);
      if (past.length > 0) this.add({ id, ...hitOf(past[0]) });
    }
  }
}

/**
 * It makes one request at a time, since each may be a scan.
 * @param {string} text
 * @param {Record<string, Rule>} rules
 */
export async function searchIds(text, rules) {
  const search = new Search(text);
  for (const [name, { queued, dead, history }] of Object.entries(rules)) {
    try {
      await search.timers(name);
      if (queued > 0) await search.queue(name);
      if (dead > 0) await search.letters(name);
      if (history) await search.history(name);
    } catch (problem) {
      const { message } = /** @type {Problem} */ (problem);
      search.gaps.add(`Rule ${name} could not be searched in full: ${message}`);
    }
  }
  const hits = [...search.hits.values()].flatMap((ids) => [...ids.values()]);
  return { hits, gaps: [...search.gaps] };
}
