// Buttons that change something: they ask first if need be, and say how it went.

import { may } from "./access.js";
import { ask } from "./dialog.js";
import { el } from "./dom.js";
import { redraw, refresh } from "./live.js";
import { notify } from "./notice.js";

/** @import { Problem } from "./api.js" */
/** @import { Answers, Question } from "./dialog.js" */

/**
 * @typedef {object} Command
 * @property {string} label
 * @property {string} subject What it acts on, for those who do not see the row.
 * @property {string} needs The scope without which there is no button.
 * @property {string} [key] Tells it from others with the same label and subject.
 * @property {boolean} [idle] Whether it has nothing to do at present.
 * @property {Question} [question]
 * @property {(answers: Answers) => Promise<string | {warning: string}>} run Gives what to say.
 */

/** @type {Set<string>} */
const running = new Set();

/**
 * @param {string} name
 * @param {Problem} problem
 */
function report(name, { uncertain, message }) {
  if (uncertain) {
    notify("warn", `${name} may still happen. Check before you try again. ${message}`);
  } else {
    notify("bad", `${name} failed: ${message}`);
  }
}

/**
 * @param {string} key
 * @param {Command} command
 * @returns {Promise<void>}
 */
async function perform(key, command) {
  const { label, subject, question, run } = command;
  const answers = question ? await ask(question) : {};
  if (!answers) return;
  running.add(key);
  redraw();
  try {
    const result = await run(answers);
    if (typeof result === "string") notify("good", result);
    else notify("warn", result.warning);
  } catch (error) {
    const problem = /** @type {Problem} */ (error);
    if (question?.fields && !problem.uncertain) {
      running.delete(key);
      redraw();
      const again = { ...question, answers, refusal: problem.message };
      return perform(key, { ...command, question: again });
    }
    report(`“${label} ${subject}”`, problem);
  }
  await refresh();
  running.delete(key);
  redraw();
}

/** @param {Command} command */
export function commandButton(command) {
  if (!may(command.needs)) return undefined;
  const name = `${command.label} ${command.subject}`;
  const key = command.key ?? name;
  const off = command.idle || running.has(key);
  return el(
    "button",
    {
      "aria-label": name,
      // A button that is `disabled` loses the focus.
      "aria-disabled": String(off),
      // The second click of a double click could land on a button that has taken this one's place.
      onclick: (/** @type {MouseEvent} */ { detail }) =>
        !off && detail < 2 && perform(key, command),
    },
    command.label,
  );
}
