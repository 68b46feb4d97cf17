// What a timer will send: the mail, the webhook's body, or the event.

import { el } from "./dom.js";
import { redraw, watch } from "./live.js";
import { callout, jsonBlock, pairs, whenRead } from "./parts.js";

/** @import { Mail, Preview, Rule, Timer } from "./types.js" */

/** A preview runs the rule's lookup, so it is read less often than the rest. */
const everyMs = 10_000;

/**
 * The action that the reader has chosen to see, by rule.
 * @type {Map<string, string>}
 */
const chosen = new Map();

/** @param {Mail} mail */
function mailPreview({ from, to, cc, bcc, reply_to, subject, text, html, attachments }) {
  const plain = text && el("pre", { class: "prose", tabindex: 0 }, text);
  return [
    pairs("facts", [
      ["From", from],
      ["To", to],
      ["Cc", cc?.join(", ")],
      ["Bcc", bcc?.join(", ")],
      ["Reply to", reply_to],
      ["Subject", subject],
      ["Files", attachments?.map(({ name }) => name).join(", ")],
    ]),
    // An empty `sandbox` allows no script, form or pop-up, and gives the mail an origin of its own.
    // The page's policy holds in there too, so no remote image learns of the preview.
    html && el("iframe", { sandbox: "", srcdoc: html, title: "The mail as HTML" }),
    html && plain ? el("details", {}, el("summary", {}, "As plain text"), plain) : plain,
  ];
}

/** @param {Preview} preview */
function content({ event, mail, body, warnings }) {
  return el(
    "div",
    { class: "stack" },
    warnings.map((detail) => callout({ tone: "warn", title: "Warning:", detail })),
    mail ? mailPreview(mail) : jsonBlock(body ?? event),
  );
}

/**
 * @param {Timer} timer
 * @param {Rule} rule
 */
export function preview({ rule: name, id, next = [] }, rule) {
  const actions = rule.actions ? next.map(({ action }) => action) : [];
  const shown = actions.find((action) => action === chosen.get(name)) ?? actions[0] ?? "";
  const choices = actions.map((action) => {
    const choose = () => {
      chosen.set(name, action);
      redraw();
    };
    const state = { "data-key": action, "aria-pressed": String(action === shown) };
    return el("button", { ...state, onclick: choose }, action);
  });
  return el(
    "div",
    { class: "preview stack" },
    el("div", { class: "buttons" }, el("h3", {}, "What it will send"), choices),
    whenRead(watch(["v1", "timers", name, id, "preview"], { action: shown }, everyMs), content),
  );
}
