// One id of a counter: each of its columns, and the buckets before the chosen one.

import { request } from "./api.js";
import { shifted } from "./buckets.js";
import { el } from "./dom.js";
import { amount, capitalized, isNothing, unknown } from "./format.js";
import { follow } from "./live.js";
import { callout, card, table, whenRead } from "./parts.js";
import { linkTo } from "./place.js";

/** @import { Unit } from "./buckets.js" */
/** @import { Column } from "./parts.js" */
/** @import { Place } from "./place.js" */
/** @import { Counter, Tally } from "./types.js" */

/** @typedef {Place & {name: string, id: string, bucket: string}} RowPlace */

const bucketsShown = { hour: 24, day: 14, month: 12 };
/** Each column of each bucket is a request. */
const bucketsEveryMs = 15_000;

/**
 * @param {RowPlace} place
 * @param {string[]} columns
 */
async function readRow({ name, id, bucket }, columns) {
  /** @type {Tally[]} */
  const tallies = [];
  for (const column of columns) {
    tallies.push(await request("GET", ["v1", "counters", name, id], { column, bucket }));
  }
  return tallies;
}

/** @param {Tally} tally A missing row with nothing on its way has no count, not a count of 0. */
function hasCount({ row, pending, parked }) {
  return row || !isNothing(pending) || !isNothing(parked);
}

/**
 * @param {RowPlace} place
 * @param {string[]} columns
 * @param {Tally[]} tallies
 */
function columnTable({ name, id }, columns, tallies) {
  const letters = { class: "flagged", href: linkTo({ view: "dead", name, id }) };
  const rows = tallies.map(({ total, stored, pending, parked, row }, at) => ({
    key: columns[at],
    cells: [
      columns[at],
      el("strong", {}, amount(total)),
      row ? amount(stored) : "no row",
      amount(pending),
      isNothing(parked) ? amount(parked) : el("a", letters, amount(parked)),
    ],
  }));
  /** @type {Column[]} */
  const figures = ["Total", "Stored", "Pending", "Parked"].map((title) => [title, "amount"]);
  return table("Columns", [["Column", "lead"], ...figures], rows);
}

/**
 * @param {RowPlace} place
 * @param {Counter} counter
 */
export function rowFigures(place, { columns }) {
  const { name, id, bucket } = place;
  const reading = follow(["row", name, id, bucket, columns], () => readRow(place, columns));
  const detail = `The table has none for “${id}”${bucket && ` in ${bucket}`}.`;
  const legend =
    "Stored is in the table, pending is on its way there, and parked is in dead letters.";
  return whenRead(reading, (tallies) => [
    !tallies[0].row && callout({ tone: "warn", title: "No such row.", detail }),
    ...(tallies.some(hasCount)
      ? [columnTable(place, columns, tallies), el("p", { class: "footnote" }, legend)]
      : []),
  ]);
}

/**
 * @param {RowPlace} place
 * @param {string[]} columns
 * @param {Unit} unit
 */
export function bucketCard(place, columns, unit) {
  const buckets = Array.from({ length: bucketsShown[unit] }, (_, back) =>
    shifted(place.bucket, unit, -back),
  );
  async function readAll() {
    const rows = [];
    for (const bucket of buckets) {
      rows.push({ bucket, tallies: await readRow({ ...place, bucket }, columns) });
    }
    return rows;
  }
  /** @param {Awaited<ReturnType<typeof readAll>>} read */
  function show(read) {
    const rows = read.map(({ bucket, tallies }) => ({
      key: bucket,
      cells: [
        el("a", { href: linkTo({ ...place, bucket }) }, bucket),
        ...tallies.map((tally) => (hasCount(tally) ? amount(tally.total) : unknown)),
      ],
    }));
    /** @type {Column[]} */
    const totals = columns.map((column) => [column, "amount"]);
    return table("Buckets", [[capitalized(unit), "lead"], ...totals], rows);
  }
  const name = ["buckets", place.name, place.id, place.bucket, columns];
  return card(
    "buckets",
    [el("h2", {}, `Totals by ${unit}`), el("small", {}, `${unknown} means no such row`)],
    whenRead(follow(name, readAll, bucketsEveryMs), show),
  );
}
