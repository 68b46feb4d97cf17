// The lists of a rule: its timers, those of the next week, its queue and its history.

import { request } from "./api.js";
import { commandButton } from "./commands.js";
import {
  outcomeTones,
  recordCells,
  recordColumns,
  recordKey,
  waitingCells,
  waitingColumns,
} from "./deliveries.js";
import { el } from "./dom.js";
import { absolute, clipped, count } from "./format.js";
import { follow } from "./live.js";
import { pageSize, pager } from "./pager.js";
import { card, empty, idLink, moment, refresher, table, tabs, whenRead } from "./parts.js";
import { releaseRows, steady } from "./steady.js";
import { withdrawal } from "./timer_commands.js";

/** @import { Child } from "./dom.js" */
/** @import { Column } from "./parts.js" */
/** @import { Place } from "./place.js" */
/** @import { Rule, Timer } from "./types.js" */

/** @typedef {Place & {name: string}} RulePlace */

/**
 * @typedef {object} List
 * @property {string} label
 * @property {(place: RulePlace) => [path: string[], query?: Record<string, string>]} source
 * @property {string} member The one that holds a page's items.
 * @property {(item: any) => string} keyOf
 * @property {Column[]} columns Those after the id.
 * @property {(item: any) => (Child | Child[])[]} cells
 * @property {[title: string, text: string]} none
 * @property {(place: RulePlace, rule: Rule) => Child} [tools]
 * @property {boolean} [lasting] Whether an item that leaves the page is as true as before.
 */

const weekMs = 7 * 86_400_000;

/** @type {List} */
const allTimers = {
  label: "All",
  source: ({ name }) => [["v1", "timers", name]],
  member: "timers",
  keyOf: ({ id }) => id,
  columns: [
    ["Due", "tight"],
    ["At", "tight muted extra"],
    ["Data", "line muted extra"],
  ],
  cells: (/** @type {Timer} */ { due, data }) => [
    moment(due),
    absolute(due),
    data !== null && el("code", {}, clipped(JSON.stringify(data), 60)),
  ],
  none: ["No timers", "They come from watched keys, a source, the API and imports."],
};

/**
 * @param {RulePlace} place
 * @param {Rule} rule
 */
function emptyQueueButton({ name }, { queued }) {
  return commandButton({
    label: "Empty the queue",
    subject: `of ${name}`,
    needs: "admin",
    idle: queued === 0,
    question: {
      title: `Empty the queue of ${name}?`,
      text: `None that waits (${count(queued)} now) will be sent. Timers and dead letters stay.`,
      yes: "Empty the queue",
    },
    async run() {
      const counts = await request("DELETE", ["v1", "queue", name]);
      return withdrawal(`Emptied the queue of ${name}.`, counts);
    },
  });
}

/** @param {RulePlace} place */
function outcomeTabs(place) {
  const choices = ["", ...Object.keys(outcomeTones)].map((outcome) => ({
    label: outcome || "any",
    to: { ...place, outcome, cursor: undefined },
    current: outcome === (place.outcome ?? ""),
  }));
  return tabs("Outcomes", choices);
}

/** @type {Record<string, List>} */
const lists = {
  all: allTimers,
  week: {
    ...allTimers,
    label: "Next 7 days",
    source: ({ name }) => [
      ["v1", "timers", name],
      { due_before: new Date(Date.now() + weekMs).toISOString() },
    ],
    none: ["Nobody is due", "No timer of this rule has anything to do in the next 7 days."],
  },
  queue: {
    label: "Queue",
    source: ({ name }) => [["v1", "queue", name]],
    member: "deliveries",
    keyOf: ({ event }) => event,
    columns: waitingColumns.map(([title, style]) => [title, style?.replace("wide", "wide line")]),
    cells: waitingCells,
    none: ["The queue is empty", "A delivery waits here from its due time until it is sent."],
    tools: emptyQueueButton,
  },
  history: {
    label: "History",
    source: ({ name, outcome = "" }) => [["v1", "history"], { rule: name, outcome }],
    member: "records",
    keyOf: recordKey,
    columns: recordColumns,
    cells: recordCells,
    none: ["No records", "Each attempt, skip and cancel leaves one."],
    tools: outcomeTabs,
    lasting: true,
  },
};

/**
 * @param {List} list
 * @param {RulePlace} place
 */
async function readPage({ source, member }, place) {
  const [path, query] = source(place);
  const paging = { limit: String(pageSize), cursor: place.cursor ?? "" };
  const page = await request("GET", path, { ...query, ...paging });
  return { items: page[member], next: page.next };
}

/**
 * @param {List} list
 * @param {RulePlace} place
 * @param {ReturnType<typeof steady<any>>} page
 */
function listTable({ label, columns, cells, none, lasting }, place, { rows, next }) {
  if (rows.length === 0) {
    if (next) return empty("Nothing on this page", "There may be more on the next.");
    return place.cursor ? empty("No more", "The list now ends earlier.") : empty(...none);
  }
  const lines = rows.map(({ key, item, gone }) => ({
    key,
    stale: gone && !lasting,
    cells: [idLink(item.id, place.name), ...cells(item)],
  }));
  return table(label, [["Id", "lead"], ...columns], lines);
}

/**
 * @param {RulePlace} place
 * @param {Rule} rule
 */
export function ruleList(place, rule) {
  const offered = Object.entries(lists).filter(([key]) => key !== "history" || rule.history);
  const [key, list] = offered.find(([key]) => key === place.list) ?? offered[0];
  const choices = offered.map(([other, { label }]) => ({
    label,
    to: { view: "timers", name: place.name, list: other },
    current: other === key,
  }));
  const reading = follow(["list", place], () => readPage(list, place));
  const page = reading.value && steady(reading.value, list.keyOf);
  const changed = page?.changed ?? false;
  const tools = list.tools?.(place, rule);
  return card(
    "list",
    [
      tabs("Lists", choices),
      refresher(changed ? "The list has changed" : "", changed && releaseRows),
    ],
    tools && el("div", { class: "tools" }, tools),
    whenRead(reading, () => page && listTable(list, place, page)),
    pager(place, page?.next),
  );
}
