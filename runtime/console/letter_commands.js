// Buttons that retry or drop dead letters: one, or many.

import { request } from "./api.js";
import { commandButton } from "./commands.js";
import { deadAgain, fates, isDead, setFate } from "./fates.js";
import { count, countOf } from "./format.js";

/** @import { Problem } from "./api.js" */
/** @import { Letter } from "./types.js" */

/**
 * @typedef {object} Batch
 * @property {string} label Such as `all 401`.
 * @property {number} size
 * @property {Letter[]} letters
 * @property {string[]} names Of these, the letters that were not read belong to it too.
 */

/** Letters in one request. The engine takes 1,000, but with a distant server so many would time out. */
const mostInRequest = 200;

/** @param {Letter} letter */
export function subjectOf(letter) {
  return letter.id ?? (letter.kind === "counter" ? letter.field : "");
}

/**
 * Why a letter is retried only by itself, and after a question.
 * @param {Letter} letter
 */
export function cautionOf(letter) {
  if (letter.kind === "timer" && letter.cancelled) {
    return { label: "cancelled", text: "Its timer was cancelled. A retry sends it all the same." };
  }
  if (letter.kind === "counter" && letter.outside_totals) {
    const text = "It came back in a rollback of Redis, so its row may have it already.";
    return { label: "may have been counted", text };
  }
  return undefined;
}

/** @param {Letter} letter */
export function retryButton(letter) {
  const subject = subjectOf(letter);
  const caution = cautionOf(letter);
  return commandButton({
    label: "Retry",
    subject,
    needs: "admin",
    key: `retry ${letter.letter}`,
    idle: !isDead(letter),
    question: caution && { title: `Retry “${subject}”?`, text: caution.text, yes: "Retry it" },
    async run() {
      try {
        await request("POST", ["v1", "dead", letter.letter, "retry"]);
      } catch (error) {
        const { status, message } = /** @type {Problem} */ (error);
        if (status === 409) setFate(letter, deadAgain(letter, message));
        throw error;
      }
      setFate(letter, letter.kind === "timer" ? fates.waiting : fates.stored);
      return letter.kind === "timer" ? `Queued “${subject}” again.` : `Stored “${subject}”.`;
    },
  });
}

/** @param {Letter} letter */
export function dropButton(letter) {
  const subject = subjectOf(letter);
  const loss = letter.kind === "timer" ? "delivered" : "counted";
  return commandButton({
    label: "Drop",
    subject,
    needs: "admin",
    key: `drop ${letter.letter}`,
    idle: !isDead(letter),
    question: {
      title: "Drop this letter?",
      text: `What it holds for “${subject}” of ${letter.name} will never be ${loss}.`,
      yes: "Drop letter",
    },
    async run() {
      await request("DELETE", ["v1", "dead", letter.letter]);
      setFate(letter, fates.dropped);
      return `Dropped the letter of “${subject}”.`;
    },
  });
}

/**
 * The requests that a batch takes, each with those of its letters that were read.
 * @param {Batch} batch
 * @returns {Generator<{letters: Letter[], query?: {name: string}, content?: object}>}
 */
function* requestsOf({ letters, names }) {
  for (const name of names) {
    yield { letters: letters.filter((letter) => letter.name === name), query: { name } };
  }
  const rest = letters.filter(({ name }) => !names.includes(name));
  while (rest.length > 0) {
    const some = rest.splice(0, mostInRequest);
    yield { letters: some, content: { letters: some.map(({ letter }) => letter) } };
  }
}

/** @param {Batch} batch */
async function retryBatch(batch) {
  // The engine passes over such letters by itself only when it is given a name.
  const safe = batch.letters.filter((letter) => !cautionOf(letter));
  const left = batch.letters.filter((one) => cautionOf(one) && !batch.names.includes(one.name));
  const total = { retried: 0, passed_over: left.length, parked: 0, reason: "" };
  for (const { letters, query, content } of requestsOf({ ...batch, letters: safe })) {
    const counts = await request("POST", ["v1", "dead", "retry"], query, content);
    total.retried += counts.retried;
    total.passed_over += counts.passed_over;
    total.parked += counts.parked;
    total.reason = counts.reason ?? total.reason;
    for (const letter of letters) {
      const stored = letter.kind === "counter" && counts.parked === 0;
      setFate(letter, stored && counts.passed_over === 0 ? fates.stored : fates.waiting);
    }
  }
  const { retried, passed_over, parked, reason } = total;
  const text = [
    `Retried ${countOf(retried, "letter")}.`,
    passed_over > 0 && `Passed over: ${count(passed_over)}.`,
    parked > 0 && `Still parked: ${count(parked)}. The last reason: ${reason}`,
  ]
    .filter(Boolean)
    .join(" ");
  return passed_over + parked > 0 ? { warning: text } : text;
}

/** @param {Batch} batch */
async function dropBatch(batch) {
  let dropped = 0;
  for (const { letters, query, content } of requestsOf(batch)) {
    dropped += (await request("DELETE", ["v1", "dead"], query, content)).dropped;
    for (const letter of letters) setFate(letter, fates.dropped);
  }
  return `Dropped ${countOf(dropped, "letter")}.`;
}

/** @param {Batch} batch */
export function batchButtons(batch) {
  const letters = countOf(batch.size, "letter");
  const common = {
    subject: "of the dead letters",
    needs: "admin",
    key: "batch",
    idle: !batch.size,
  };
  return [
    commandButton({
      ...common,
      label: `Retry ${batch.label}`,
      question: {
        title: `Retry ${letters}?`,
        text: "Each is tried however old it is, unless it is cancelled or may count twice.",
        yes: `Retry ${letters}`,
      },
      run: () => retryBatch(batch),
    }),
    commandButton({
      ...common,
      label: `Drop ${batch.label}`,
      question: {
        title: `Drop ${letters}?`,
        text: "What they hold will never be delivered or counted.",
        yes: `Drop ${letters}`,
      },
      run: () => dropBatch(batch),
    }),
  ];
}
