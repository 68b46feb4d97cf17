// Asks before a command: yes or no, or for the values that it needs.

import { byId, el } from "./dom.js";
import { callout } from "./parts.js";
import { holdFocus } from "./position.js";

/**
 * @typedef {object} Field
 * @property {string} name
 * @property {string} label
 * @property {string} [hint]
 * @property {string} [placeholder]
 * @property {boolean} [required]
 */

/** @typedef {Record<string, string>} Answers By the names of the fields. */

/**
 * @typedef {object} Question
 * @property {string} title
 * @property {string} text What will follow.
 * @property {string} yes
 * @property {Field[]} [fields]
 * @property {Answers} [answers] What the fields hold at first.
 * @property {string} [refusal] Why those answers were refused.
 */

/**
 * @param {Field} field
 * @param {string} [value]
 */
function input({ name, label, hint, placeholder, required }, value) {
  const plain = { autocomplete: "off", autocapitalize: "off", spellcheck: "false" };
  return el(
    "label",
    {},
    el("strong", {}, label),
    el("input", { name, value, placeholder, required, ...plain }),
    hint && el("small", {}, hint),
  );
}

/**
 * The focus starts in the first field, or else on the way out.
 * @param {Question} question
 * @returns {Promise<Answers | undefined>} Undefined for no.
 */
export function ask({ title, text, yes, fields = [], answers = {}, refusal }) {
  const dialog = /** @type {HTMLDialogElement} */ (byId("question"));
  const restoreFocus = holdFocus();
  /** @type {Answers | undefined} */
  let given;
  /** @param {SubmitEvent} event */
  function submit(event) {
    event.preventDefault();
    const entries = new FormData(/** @type {HTMLFormElement} */ (event.target));
    given = Object.fromEntries(fields.map(({ name }) => [name, String(entries.get(name)).trim()]));
    dialog.close();
  }
  dialog.replaceChildren(
    el(
      "form",
      { class: "stack", onsubmit: submit },
      el("h2", { id: "question-title" }, title),
      el("p", { id: "question-text", class: "muted" }, text),
      refusal && el("div", { role: "alert" }, callout({ tone: "bad", title: refusal })),
      fields.map((field) => input(field, answers[field.name])),
      el(
        "div",
        { class: "buttons" },
        el("button", { type: "button", onclick: () => dialog.close() }, "Go back"),
        el("button", { type: "submit", class: fields.length > 0 ? "primary" : "danger" }, yes),
      ),
    ),
  );
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      restoreFocus();
      resolve(given);
    };
  });
}
