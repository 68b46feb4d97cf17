// Dead letters as rows. A letter that was retried or dropped keeps its row, and shows its fate.

import { el } from "./dom.js";
import { fateOf, letterKey } from "./fates.js";
import { absolute, amount, clipped, count } from "./format.js";
import { cautionOf, dropButton, retryButton, subjectOf } from "./letter_commands.js";
import { badge, idLink, idText, jsonBlock, moment, pairs, table } from "./parts.js";
import { linkTo } from "./place.js";

/** @import { Child } from "./dom.js" */
/** @import { Column } from "./parts.js" */
/** @import { Letter } from "./types.js" */

/** @param {Letter} letter */
function subjectCell(letter) {
  const { kind, name, id } = letter;
  const owner = el("small", {}, `${kind === "timer" ? "Rule" : "Counter"} ${name}`);
  if (id === null) return [idText(subjectOf(letter)), owner];
  if (kind === "timer") return [idLink(id, name), owner];
  return [el("a", { class: "id", href: linkTo({ view: "counters", name, id }) }, id), owner];
}

/** @param {Letter} letter */
function letterFacts(letter) {
  const first = fateOf(letter)?.detail && letter.reason;
  if (letter.kind === "counter") {
    return pairs("facts", [
      ["Died of", first],
      ["Field", letter.field],
      ["Amount", amount(letter.value)],
    ]);
  }
  return pairs("facts", [
    ["Died of", first],
    ["Due", absolute(letter.due)],
    ["Attempts", count(letter.attempts)],
    ["Event", el("code", {}, letter.event)],
    ["Data", jsonBlock(letter.data)],
  ]);
}

/** @param {Letter} letter */
function reasonCell(letter) {
  const fate = fateOf(letter);
  const caution = cautionOf(letter);
  const mark = fate ? badge(fate.tone, fate.label) : caution && badge("warn", caution.label);
  const summary = el("summary", {}, mark, " ", fate?.detail || letter.reason);
  return el("details", {}, summary, letterFacts(letter));
}

/**
 * @param {Letter[]} letters
 * @param {(letter: Letter) => Child} [checkbox]
 */
export function letterTable(letters, checkbox) {
  /** @type {Column[]} */
  const columns = [
    ["Id", "lead"],
    ["Holds", "tight"],
    ["Reason", "wide line"],
    ["Died", "tight"],
    ["Actions", "actions"],
  ];
  const rows = letters.map((letter) => ({
    key: letterKey(letter),
    cells: [
      ...(checkbox ? [checkbox(letter)] : []),
      subjectCell(letter),
      letter.kind === "timer" ? letter.action : clipped(amount(letter.value), 30),
      reasonCell(letter),
      moment(letter.died),
      el("div", { class: "buttons" }, retryButton(letter), dropButton(letter)),
    ],
  }));
  return table("Dead letters", checkbox ? [["Selected", "check"], ...columns] : columns, rows);
}
