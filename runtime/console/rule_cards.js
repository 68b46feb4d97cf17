// A rule's figures and its source's last run, with the buttons that act on the whole rule.

import { request } from "./api.js";
import { commandButton } from "./commands.js";
import { el } from "./dom.js";
import { count, duration } from "./format.js";
import { deadFigure, findingsOf } from "./job_state.js";
import { badge, card, moment, pairs } from "./parts.js";
import { addButton } from "./timer_commands.js";

/** @import { Scene } from "./main.js" */
/** @import { Rule, SourceRun } from "./types.js" */

/**
 * @param {Scene} scene
 * @param {string} name
 * @param {string} words
 */
function hasFinding(scene, name, words) {
  return findingsOf(scene, "rule", name).some(({ detail }) => detail?.includes(words));
}

/**
 * Pause and Resume are two buttons, so that a second press cannot undo the first.
 * @param {Scene} scene
 * @param {string} name
 * @param {Rule} rule
 */
function pauseButtons(scene, name, { paused }) {
  /** @type {(label: string, idle: boolean) => HTMLElement | undefined} */
  const button = (label, idle) =>
    commandButton({
      label,
      subject: name,
      needs: "admin",
      idle,
      async run() {
        await request("POST", ["v1", "rules", name, label.toLowerCase()]);
        return `${label}d ${name}.`;
      },
    });
  // A resume also ends a rest that the receiver has asked for.
  const held = paused || hasFinding(scene, name, "a resume");
  return el("div", { class: "buttons" }, button("Pause", paused), button("Resume", !held));
}

/**
 * @param {Scene} scene
 * @param {string} name
 * @param {Rule} rule
 */
export function ruleCard(scene, name, rule) {
  const actions = rule.actions ? Object.keys(rule.actions).join(", ") : rule.action;
  return card(
    rule.stale ? "rule stale" : "rule",
    [el("h2", {}, name), addButton(name, rule)],
    el(
      "div",
      { class: "body stack" },
      pairs("figures", [
        ["Timers", count(rule.timers)],
        ["Queued", count(rule.queued)],
        ["Oldest wait", duration(rule.backlog_age_ms / 1000)],
        ["Dead letters", deadFigure(name, rule.dead)],
      ]),
      pairs("facts", [
        [rule.actions ? "Actions" : "Action", actions],
        ["Repeat", rule.repeat ?? "none"],
        ["Zone", rule.zone],
        ["Keys", rule.keys && el("code", {}, rule.keys)],
      ]),
      pauseButtons(scene, name, rule),
    ),
  );
}

/**
 * @param {string} name
 * @param {boolean} force
 */
function syncButton(name, force) {
  const question = {
    title: "Cancel these timers?",
    text: `Every timer of ${name} whose row is gone is cancelled, however many they are.`,
    yes: "Run and cancel",
  };
  return commandButton({
    label: force ? "Run past max_cancel" : "Run now",
    subject: `the source of ${name}`,
    needs: "admin",
    question: force ? question : undefined,
    async run() {
      const run = await request("POST", ["v1", "rules", name, "sync"], { force: String(force) });
      return `The source of ${name} has run: ${runCounts(run)}.`;
    },
  });
}

/** @param {SourceRun} run */
function runCounts({ set, cancelled, bad }) {
  return `${count(set)} set, ${count(cancelled)} cancelled, ${count(bad)} bad`;
}

/** @param {SourceRun} run */
function runFacts(run) {
  return pairs("facts", [
    ["Last run", moment(run.time)],
    ["Read", run.full ? "all rows" : "the rows that changed"],
    // After a failure, the counts are those of an earlier run.
    ["Result", run.error ? el("span", {}, badge("bad", "failed"), " ", run.error) : runCounts(run)],
  ]);
}

/**
 * @param {Scene} scene
 * @param {string} name
 * @param {Rule} rule
 */
export function sourceCard(scene, name, { source, stale }) {
  if (source === undefined) return undefined;
  return card(
    stale ? "source stale" : "source",
    [el("h2", {}, "Source"), syncButton(name, false)],
    el(
      "div",
      { class: "body stack" },
      source ? runFacts(source) : el("p", { class: "muted" }, "It has not run yet."),
      hasFinding(scene, name, "max_cancel") && syncButton(name, true),
    ),
  );
}
