// The ids that contain some text, over all rules.

import { el } from "./dom.js";
import { countOf } from "./format.js";
import { searchIds } from "./id_search.js";
import { follow, onDemand } from "./live.js";
import {
  callout,
  card,
  empty,
  heading,
  idLink,
  moment,
  rereader,
  table,
  whenRead,
} from "./parts.js";

/** @import { Hit } from "./id_search.js" */
/** @import { Scene } from "./main.js" */

/** @param {Hit[]} hits */
function idsOf(hits) {
  return [...new Set(hits.map(({ id }) => id))].sort((a, b) => a.localeCompare(b));
}

/** @param {Hit[]} hits */
function hitTable(hits) {
  const rows = idsOf(hits).map((id) => {
    const lines = hits
      .filter((hit) => hit.id === id)
      .map(({ rule, state, time }) =>
        el("div", {}, el("strong", {}, rule), ` ${state} `, moment(time)),
      );
    return { key: id, cells: [idLink(id), lines] };
  });
  return table(
    "Ids",
    [
      ["Id", "lead"],
      ["Rules", "wide"],
    ],
    rows,
  );
}

/** @param {Awaited<ReturnType<typeof searchIds>>} result */
function results({ hits, gaps }) {
  const none = empty(
    gaps.length > 0 ? "None in what was searched" : "No id contains that",
    "Only ids are searched, and not their data.",
  );
  return [
    gaps.length > 0 &&
      callout({ tone: "warn", title: "There may be more.", detail: gaps.join(" ") }),
    hits.length > 0 ? hitTable(hits) : none,
  ];
}

/** @param {Scene} scene */
export function find({ status, place }) {
  const text = place.q?.trim();
  const { rules, outages } = status;
  if (!text || (outages.redis && Object.keys(rules).length === 0)) {
    const why = text
      ? empty("Redis is unavailable", "The timers are kept there.")
      : empty("Type part of an address or id", "Letter case and spaces do not matter.");
    return [heading("Find"), el("div", { class: "card" }, why)];
  }
  const reading = follow(["find", text], () => searchIds(text, rules), onDemand);
  const title = reading.value ? countOf(idsOf(reading.value.hits).length, "id") : "Searching";
  return [
    heading(`Ids that contain “${text}”`),
    card("found", [el("h2", {}, title), rereader(reading)], whenRead(reading, results)),
  ];
}
