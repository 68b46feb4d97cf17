// Buttons that add, move, send and cancel a timer.

import { Problem, readIfAny, request } from "./api.js";
import { commandButton } from "./commands.js";
import { absolute, count } from "./format.js";
import { goTo } from "./place.js";
import { dataOf, timingAnswers, timingFields, timingOf } from "./timer_form.js";

/** @import { Rule, Timer } from "./types.js" */

/**
 * @param {string} name
 * @param {Rule} rule
 * @param {string} [id] What the form starts with.
 */
export function addButton(name, rule, id = "") {
  const key = rule.keys
    ? ` This also writes its key, ${rule.keys}, with the data as its value.`
    : "";
  return commandButton({
    label: "Add a timer",
    subject: `to ${name}`,
    needs: `timers:${name}`,
    question: {
      title: `Add a timer to ${name}`,
      text: `A date is due at the rule's time of day, or at once if that was earlier today.${key}`,
      yes: "Add timer",
      fields: [
        { name: "id", label: "Id", required: true },
        ...timingFields(rule),
        { name: "data", label: "Data", placeholder: '{"name": "Ada"}', hint: "JSON, if any." },
      ],
      answers: { id },
    },
    async run(answers) {
      const { id } = answers;
      const path = ["v1", "timers", name, id];
      const content = { ...timingOf(answers, rule), data: dataOf(answers.data) };
      if (await readIfAny(path)) {
        throw new Problem(`“${id}” has a timer already. Open it to move it.`);
      }
      const { due } = await request("PUT", path, {}, content);
      goTo({ view: "timers", name, id });
      return `Added “${id}”, due ${absolute(due)}.`;
    },
  });
}

/**
 * @param {Timer} timer
 * @param {Rule} rule
 */
export function moveButton(timer, rule) {
  const { rule: name, id } = timer;
  const effects = [
    "Its data stays. If it repeats, the whole series moves.",
    rule.keys && "Its key expires at the new time.",
    rule.source !== undefined && "If it came from the source, a change to its row moves it again.",
  ];
  return commandButton({
    label: "Move",
    subject: `${id} of ${name}`,
    needs: `timers:${name}`,
    question: {
      title: `Move “${id}”`,
      text: effects.filter(Boolean).join(" "),
      yes: "Move timer",
      fields: timingFields(rule),
      answers: timingAnswers(timer),
    },
    async run(answers) {
      const path = ["v1", "timers", name, id];
      const timing = timingOf(answers, rule);
      // It may have changed or ended while the form was open.
      const { from, until } = await request("GET", path);
      const { due } = await request("PUT", path, { keep_data: "true" }, { ...timing, from, until });
      return `Moved “${id}” to ${absolute(due)}.`;
    },
  });
}

/**
 * @param {Timer} timer
 * @param {Rule} rule
 * @param {string} action
 */
export function sendButton({ rule: name, id }, rule, action) {
  const held = rule.paused ? " The rule is paused, so it waits for a resume." : "";
  return commandButton({
    label: "Send now",
    subject: `${action} of ${name} to ${id}`,
    needs: `timers:${name}`,
    question: {
      title: `Send ${action} now?`,
      text: `“${id}” of ${name} gets one extra delivery. The timer still fires when due.${held}`,
      yes: "Send now",
    },
    async run() {
      const query = { action: rule.actions ? action : "" };
      await request("POST", ["v1", "timers", name, id, "fire"], query);
      return `Queued ${action} for “${id}”.`;
    },
  });
}

/**
 * What to say after deliveries were withdrawn.
 * @param {string} done
 * @param {{withdrawn: number, sending: number}} counts
 */
export function withdrawal(done, { withdrawn, sending }) {
  const text = withdrawn > 0 ? `${done} Deliveries withdrawn: ${count(withdrawn)}.` : done;
  return sending > 0
    ? { warning: `${text} Already being sent, and may arrive: ${count(sending)}.` }
    : text;
}

/**
 * @param {string} name
 * @param {Rule} rule
 * @param {string} id
 */
export function cancelButton(name, rule, id) {
  const removed = rule.keys ? "Its key and its waiting deliveries" : "Its waiting deliveries";
  return commandButton({
    label: "Cancel",
    subject: `${id} of ${name}`,
    needs: `timers:${name}`,
    question: {
      title: `Cancel “${id}”?`,
      text: `It will not fire again under ${name}. ${removed} are removed.`,
      yes: "Cancel timer",
    },
    async run() {
      const counts = await request("DELETE", ["v1", "timers", name], {}, { ids: [id] });
      if (counts.cancelled === 0) return { warning: `“${id}” had nothing left to cancel.` };
      return withdrawal(`Cancelled “${id}”.`, counts);
    },
  });
}
