// All that the rules know of one id, which often stands for a person: what comes next, what waits,
// what was sent, and what has died.

import { readIfAny, request } from "./api.js";
import {
  recordCells,
  recordColumns,
  recordKey,
  waitingCells,
  waitingColumns,
} from "./deliveries.js";
import { el } from "./dom.js";
import { absolute, count, wallClock } from "./format.js";
import { troubleBadge } from "./job_state.js";
import { letterTable } from "./letter_table.js";
import { follow } from "./live.js";
import {
  card,
  empty,
  heading,
  idText,
  jsonBlock,
  moment,
  pairs,
  table,
  whenRead,
} from "./parts.js";
import { linkTo } from "./place.js";
import { preview } from "./preview.js";
import { addButton, cancelButton, moveButton, sendButton } from "./timer_commands.js";

/** @import { Child } from "./dom.js" */
/** @import { Scene } from "./main.js" */
/** @import { HistoryRecord, Letter, Rule, Timer, TimerHistory } from "./types.js" */

/** @typedef {TimerHistory & {name: string, timer: Timer | null, letters: Letter[]}} Account */

/** So many records are in view at first. */
const newest = 10;
/** Each rule takes two or three requests, so with many rules the page is read less often. */
const msPerRule = 250;

/**
 * @param {string} name
 * @param {Rule} rule
 * @param {string} id
 * @returns {Promise<Account>}
 */
async function readAccount(name, { dead }, id) {
  const path = ["v1", "timers", name, id];
  const timer = await readIfAny(path, { next: "true" });
  /** @type {TimerHistory} */
  const history = await request("GET", [...path, "history"]);
  const mayHaveDied = dead > 0 || history.past[0]?.outcome === "dead";
  /** @type {Letter[]} */
  const letters = mayHaveDied ? (await request("GET", ["v1", "dead"], { name, id })).letters : [];
  return { name, timer, ...history, letters: letters.filter(({ kind }) => kind === "timer") };
}

/** @param {Account} account */
function knowsId({ timer, waiting, past, letters }) {
  return timer !== null || waiting.length + past.length + letters.length > 0;
}

/**
 * @param {Timer} timer
 * @param {Rule} rule
 */
function nextTable(timer, rule) {
  const rows = (timer.next ?? []).map(({ action, time, local, zone }) => ({
    key: action,
    cells: [
      action,
      [wallClock(local), " ", el("small", {}, zone)],
      moment(time),
      sendButton(timer, rule, action),
    ],
  }));
  if (rows.length === 0) {
    return empty(
      "Suspended",
      "It cannot be scheduled. Its dead letter says why; move it to go on.",
    );
  }
  return table(
    "Next",
    [["Next action", "lead"], ["In its own zone"], ["Due", "tight"], ["Actions", "actions"]],
    rows,
  );
}

/**
 * @param {Timer} timer
 * @param {Rule} rule
 */
function timerFacts({ date, repeat, from, until }, rule) {
  const facts = pairs("facts", [
    ["Date", date],
    ["Repeat", repeat ? `${repeat}, in place of the rule's` : (rule.repeat ?? "none")],
    ["From", from && absolute(from)],
    ["Until", until && absolute(until)],
  ]);
  return el("div", { class: "part body" }, facts);
}

/**
 * @param {Timer} timer
 * @param {Rule} rule
 */
function timerContent(timer, rule) {
  const data = jsonBlock(timer.data) || el("p", { class: "muted" }, "None");
  return el(
    "div",
    { class: "halves" },
    preview(timer, rule),
    el("div", { class: "data stack" }, el("h3", {}, "Data"), data),
  );
}

/** @param {HistoryRecord[]} records */
function recordTable(records) {
  const rows = records.map((record) => ({ key: recordKey(record), cells: recordCells(record) }));
  return table("History", recordColumns, rows);
}

/**
 * @param {HistoryRecord[]} past
 * @param {Rule} rule
 */
function historyParts(past, { history }) {
  if (past.length === 0) {
    const why = history
      ? "Nothing has been sent in the time that it covers."
      : "This rule keeps none.";
    return [el("p", { class: "muted" }, why)];
  }
  const older = past.slice(newest);
  const summary = el("summary", {}, `${count(older.length)} older`);
  return [
    recordTable(past.slice(0, newest)),
    older.length > 0 && el("details", {}, summary, recordTable(older)),
  ];
}

/**
 * @param {Scene} scene
 * @param {string} id
 * @param {Account} account
 */
function accountCard(scene, id, { name, timer, waiting, past, letters }) {
  const rule = scene.status.rules[name];
  /** @type {(title: string, content: Child | Child[]) => HTMLElement} */
  const part = (title, content) =>
    el("div", { class: "part", "data-key": title }, el("h3", {}, title), content);
  const waitingRows = waiting.map((one) => ({ key: one.event, cells: waitingCells(one) }));
  const link = el("a", { href: linkTo({ view: "timers", name }) }, `Rule ${name}`);
  return card(
    `account of-${name}`,
    [
      el("h2", {}, link, " ", troubleBadge(scene, "rule", name)),
      el(
        "div",
        { class: "buttons" },
        timer ? moveButton(timer, rule) : addButton(name, rule, id),
        (timer || waiting.length > 0) && cancelButton(name, rule, id),
      ),
    ],
    timer
      ? [nextTable(timer, rule), timerFacts(timer, rule)]
      : empty("No timer", "Nothing more will fall due."),
    waiting.length > 0 && part("Waiting", table("Waiting", waitingColumns, waitingRows)),
    letters.length > 0 && part("Dead letters", letterTable(letters)),
    part("History", historyParts(past, rule)),
    timer && timerContent(timer, rule),
  );
}

/** @param {string} id */
function unknownId(id) {
  const link = el("a", { href: linkTo({ view: "find", q: id }) }, "Find ids that contain it");
  const words = empty("Not found", "No rule has a timer, a delivery or a record with this id.");
  words.append(link);
  return el("div", { class: "card" }, words);
}

/**
 * The rule that the reader came from is first, and is shown even if it knows nothing.
 * @param {Scene} scene
 * @param {string} id
 */
export function idPage(scene, id) {
  const { status, place } = scene;
  const rules = Object.entries(status.rules);
  const readAll = () => Promise.all(rules.map(([name, rule]) => readAccount(name, rule, id)));
  const reading = follow(["id", id, Object.keys(status.rules)], readAll, msPerRule * rules.length);
  /** @param {Account[]} accounts */
  function show(accounts) {
    const first = accounts.filter(({ name }) => name === place.name);
    const others = accounts.filter((account) => account.name !== place.name && knowsId(account));
    const cards = [...first, ...others].map((account) => accountCard(scene, id, account));
    return el("div", { class: "stack" }, cards.length > 0 ? cards : unknownId(id));
  }
  return [heading(idText(id)), ...whenRead(reading, show)];
}
