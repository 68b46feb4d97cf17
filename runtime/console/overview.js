// The first view: the verdict, then the charts and figures of all rules and all counters.

import { flatten } from "./actors.js";
import { counterCharts, ruleCharts } from "./charts.js";
import { el } from "./dom.js";
import { count, countOf, duration } from "./format.js";
import { deadFigure, troubleBadge } from "./job_state.js";
import { badge, callout, empty, findingAge, table } from "./parts.js";
import { linkTo } from "./place.js";

/** @import { Finding } from "./health.js" */
/** @import { Scene } from "./main.js" */
/** @import { Status } from "./types.js" */

/** @param {Status} status */
function summary({ rules, counters, tree }) {
  const timers = Object.values(rules).reduce((sum, rule) => sum + rule.timers, 0);
  return [
    `${countOf(timers, "timer")} in ${countOf(Object.keys(rules).length, "rule")}`,
    countOf(Object.keys(counters).length, "counter"),
    `${countOf(flatten(tree).length, "actor")} running`,
  ].join(" · ");
}

/** @param {Finding} finding */
function findingItem(finding) {
  const { tone, title, detail, place } = finding;
  return el(
    "li",
    { class: tone, "data-key": `${title} ${place?.view}` },
    place ? el("a", { href: linkTo(place) }, title) : el("strong", {}, title),
    [" ", el("span", {}, detail), " ", findingAge(finding)],
  );
}

/** @param {Scene} scene */
function verdict({ status, found }) {
  const tone = found.at(0)?.tone ?? "good";
  const title = { good: "All is well", warn: "Needs attention", bad: "Something is wrong" }[tone];
  return el(
    "section",
    { class: `verdict ${tone}` },
    el("span", { class: "sign", "aria-hidden": "true" }, tone === "good" ? "✓" : "!"),
    el("h1", { tabindex: -1, "aria-live": "polite" }, title),
    found.length > 0 ? el("ul", {}, found.map(findingItem)) : el("p", {}, summary(status)),
  );
}

/** @param {Scene} scene */
function ruleTable(scene) {
  const rows = Object.entries(scene.status.rules).map(([name, rule]) => ({
    key: name,
    stale: scene.stale || rule.stale,
    cells: [
      el("a", { href: linkTo({ view: "timers", name }) }, name),
      troubleBadge(scene, "rule", name) ?? badge("good", "active"),
      rule.action,
      count(rule.timers),
      count(rule.queued),
      duration(rule.backlog_age_ms / 1000),
      deadFigure(name, rule.dead),
    ],
  }));
  return table(
    "Rules",
    [
      ["Rule", "lead"],
      ["State"],
      ["Action"],
      ["Timers", "number"],
      ["Queued", "number"],
      ["Oldest wait", "number"],
      ["Dead letters", "number"],
    ],
    rows,
  );
}

/** @param {Scene} scene */
function counterTable(scene) {
  const rows = Object.entries(scene.status.counters).map(([name, counter]) => ({
    key: name,
    stale: scene.stale,
    cells: [
      el("a", { href: linkTo({ view: "counters", name }) }, name),
      troubleBadge(scene, "counter", name) ?? badge("good", "active"),
      count(counter.live),
      count(counter.sealed),
      deadFigure(name, counter.dead),
    ],
  }));
  return table(
    "Counters",
    [
      ["Counter", "lead"],
      ["State"],
      ["Live fields", "number"],
      ["Sealed fields", "number"],
      ["Dead letters", "number"],
    ],
    rows,
  );
}

/** @param {Status} status */
function elsewhereNote({ elsewhere }) {
  const names = [...(elsewhere?.rules ?? []), ...(elsewhere?.counters ?? [])];
  const text = `Also in this Redis, but not in this engine's file: ${names.join(", ")}.`;
  return names.length > 0 && el("p", { class: "muted" }, text);
}

/** @param {Scene} scene */
export function overview(scene) {
  const { status, chartProblem } = scene;
  const hasRules = Object.keys(status.rules).length > 0;
  const unread = empty("No figures", "Those of the rules are in Redis.");
  /** @type {(title: string, charts: HTMLElement, list: HTMLElement) => HTMLElement} */
  const section = (title, charts, list) =>
    el(
      "section",
      { class: "stack", "data-key": title },
      el("h2", {}, title),
      charts,
      el("div", { class: "card" }, list),
    );
  return [
    verdict(scene),
    chartProblem &&
      callout({ tone: "warn", title: "The charts stand still.", detail: chartProblem.message }),
    (hasRules || status.outages.redis) &&
      section("Timers", ruleCharts(""), hasRules ? ruleTable(scene) : unread),
    Object.keys(status.counters).length > 0 &&
      section("Counters", counterCharts(""), counterTable(scene)),
    elsewhereNote(status),
  ];
}
