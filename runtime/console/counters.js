// One counter: its top ids or the counts of one id, and how its flushes go.

import { presentBucket, shifted } from "./buckets.js";
import { counterCharts } from "./charts.js";
import { bucketCard, rowFigures } from "./counter_row.js";
import { el } from "./dom.js";
import { amount, count } from "./format.js";
import { deadFigure, jobCallouts, troubleBadge } from "./job_state.js";
import { onDemand, watch } from "./live.js";
import {
  button,
  card,
  empty,
  heading,
  idText,
  pairs,
  rereader,
  searchField,
  table,
  tabs,
  whenRead,
} from "./parts.js";
import { goTo, linkTo } from "./place.js";

/** @import { Reading } from "./live.js" */
/** @import { Scene } from "./main.js" */
/** @import { Place } from "./place.js" */
/** @import { Amount, Counter } from "./types.js" */

/** @typedef {Place & {name: string}} CounterPlace */

const topIds = 10;

/**
 * @param {string} name
 * @param {Counter} counter
 */
function counterCard(name, { live, sealed, dead }) {
  const figures = pairs("figures", [
    ["Live fields", count(live), "await a flush"],
    ["Sealed fields", count(sealed), "are being flushed"],
    ["Dead letters", deadFigure(name, dead), "could not be stored"],
  ]);
  return card("counter", [el("h2", {}, name)], el("div", { class: "body" }, figures));
}

/**
 * Empty if the counter has no buckets.
 * @param {Place} place
 * @param {Counter} counter
 */
function bucketOf(place, { bucket: unit, zone }) {
  return unit ? (place.bucket ?? presentBucket(unit, zone ?? "UTC")) : "";
}

/**
 * @param {Place} place
 * @param {Counter} counter
 */
function bucketStepper(place, counter) {
  const { bucket: unit, zone } = counter;
  if (!unit) return undefined;
  const bucket = bucketOf(place, counter);
  /** @param {number} steps */
  const step = (steps) => () => goTo({ ...place, bucket: shifted(bucket, unit, steps) });
  return el(
    "div",
    { class: "buttons stepper" },
    el("span", {}, el("strong", {}, bucket), " ", el("small", {}, zone)),
    button("Earlier", step(-1)),
    button("Later", step(1)),
    button("Now", place.bucket !== undefined && (() => goTo({ ...place, bucket: undefined }))),
  );
}

/** @param {Place} place */
function idField(place) {
  const field = { label: "Id", verb: "Look up", value: place.id };
  return searchField(field, (id) => goTo({ ...place, id }));
}

/**
 * It may make the database read the whole table, so it is read on demand.
 * @param {CounterPlace} place
 * @param {Counter} counter
 */
function topCard(place, counter) {
  const { columns } = counter;
  const column = place.column ?? columns[0];
  const query = { top: String(topIds), column, bucket: bucketOf(place, counter) };
  /** @type {Reading<{top: {id: string, stored: Amount}[]}>} */
  const reading = watch(["v1", "counters", place.name], query, onDemand);
  const choices = columns.map((other) => ({
    label: other,
    to: { ...place, column: other },
    current: other === column,
  }));
  /** @param {NonNullable<typeof reading.value>} answer */
  function show({ top }) {
    if (top.length === 0) return empty("No rows", "What is still pending is not ranked.");
    const rows = top.map(({ id, stored }) => ({
      key: id,
      cells: [el("a", { class: "id", href: linkTo({ ...place, id }) }, id), amount(stored)],
    }));
    return table(
      "Top ids",
      [
        ["Id", "lead"],
        ["Stored", "amount"],
      ],
      rows,
    );
  }
  return card(
    "top",
    [el("h2", {}, "Top ids"), idField(place)],
    el(
      "div",
      { class: "tools" },
      tabs("Columns", choices),
      bucketStepper(place, counter),
      rereader(reading),
    ),
    whenRead(reading, show),
  );
}

/**
 * @param {CounterPlace} place
 * @param {string} id
 * @param {Counter} counter
 */
function rowCards(place, id, counter) {
  const row = { ...place, id, bucket: bucketOf(place, counter) };
  const top = el("a", { href: linkTo({ ...place, id: undefined }) }, "Top ids");
  return [
    card(
      "row",
      [el("h2", {}, top, " / ", idText(id)), idField(place)],
      counter.bucket && el("div", { class: "tools" }, bucketStepper(place, counter)),
      rowFigures(row, counter),
    ),
    counter.bucket && bucketCard(row, counter.columns, counter.bucket),
  ];
}

/** @param {Scene} scene */
export function counters(scene) {
  const all = new Map(Object.entries(scene.status.counters));
  const name = scene.place.name ?? all.keys().next().value ?? "";
  const counter = all.get(name);
  const place = { ...scene.place, name };
  const choices = Array.from(all.keys(), (other) => ({
    label: other,
    to: { view: "counters", name: other },
    current: other === name,
    mark: troubleBadge(scene, "counter", other),
  }));
  const top = heading("Counters", tabs("Counters", choices));
  if (!counter) {
    const title = name ? `No counter is named “${name}”` : "No counters";
    const text = "Add one under “counters” in the configuration file.";
    return [top, el("div", { class: "card" }, empty(title, text))];
  }
  const side = [counterCard(name, counter), ...jobCallouts(scene, "counter", name)];
  const cards = place.id ? rowCards(place, place.id, counter) : topCard(place, counter);
  return [
    top,
    el(
      "div",
      { class: "split" },
      el("aside", { class: "stack" }, side),
      el("div", { class: "stack" }, cards),
    ),
    counterCharts(name),
  ];
}
