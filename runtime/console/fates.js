// What became of the dead letters that were retried or dropped on this page. A retry only queues a
// delivery, so the console follows it until it has ended.

import { fitsInPath, request } from "./api.js";
import { outcomeTones } from "./deliveries.js";
import { follow } from "./live.js";

/** @import { Tone } from "./parts.js" */
/** @import { Letter, TimerHistory } from "./types.js" */

/** So many retries are looked up at each poll, in turn. */
const perPoll = 200;
/** A browser has six connections, and the status and the metrics need two. */
const atOnce = 4;

/**
 * @typedef {object} Fate
 * @property {string} label
 * @property {Tone} tone
 * @property {string} [detail]
 * @property {"waits" | "dead"} [state] Neither if the letter is settled for good.
 */

/** @type {Record<"waiting" | "stored" | "dropped", Fate>} */
export const fates = {
  waiting: { label: "waiting", tone: "warn", state: "waits" },
  stored: { label: "stored", tone: "good" },
  dropped: { label: "dropped", tone: "quiet" },
};

/**
 * The one that was set last is last.
 * @type {Map<string, {letter: Letter, fate: Fate}>}
 */
const known = new Map();

/** @param {Letter} letter One that dies again keeps its name, but is another letter here. */
export function letterKey({ letter, died }) {
  return `${letter} ${died}`;
}

/** @param {Letter} letter */
export function fateOf(letter) {
  return known.get(letterKey(letter))?.fate;
}

/** @param {Letter} letter */
export function isDead(letter) {
  const fate = fateOf(letter);
  return !fate || fate.state === "dead";
}

/**
 * @param {Letter} letter
 * @param {Fate} fate
 */
export function setFate(letter, fate) {
  known.delete(letterKey(letter));
  known.set(letterKey(letter), { letter, fate });
}

/**
 * @param {Letter} letter
 * @param {string} detail
 * @returns {Fate}
 */
export function deadAgain({ kind }, detail) {
  const label = kind === "timer" ? "dead again" : "still parked";
  return { label, tone: "bad", detail, state: "dead" };
}

/**
 * @param {Letter} letter
 * @returns {Promise<Fate>}
 */
async function lookUp(letter) {
  const { name, id } = letter;
  if (id === null) return deadAgain(letter, letter.reason);
  if (letter.kind === "timer" && fitsInPath(id)) {
    /** @type {TimerHistory} */
    const { waiting, past } = await request("GET", ["v1", "timers", name, id, "history"]);
    const delivery = waiting.find(({ event }) => event === letter.event);
    if (delivery) return { ...fates.waiting, detail: delivery.reason };
    const { outcome, detail: words = "" } = past.find(({ event }) => event === letter.event) ?? {};
    const detail = words.replace(`to ${id}: `, "");
    if (outcome === "dead") return deadAgain(letter, detail);
    if (outcome) return { label: outcome, tone: outcomeTones[outcome], detail };
  }
  /** @type {{letters: Letter[]}} */
  const { letters } = await request("GET", ["v1", "dead"], { name, id, limit: "1000" });
  const again = letters.find((other) => other.letter === letter.letter);
  if (again) return deadAgain(letter, again.reason);
  if (letter.kind === "counter") return fates.stored;
  return { label: "left the queue", tone: "good", detail: "No history says how it ended." };
}

function unsettled() {
  return [...known.values()].filter(({ fate }) => fate.state === "waits");
}

async function lookUpSome() {
  const turn = unsettled().slice(0, perPoll);
  while (turn.length > 0) {
    const lookUps = turn.splice(0, atOnce).map(async ({ letter, fate }) => {
      // One that cannot be looked up must not keep the others from their turn.
      setFate(letter, fate);
      setFate(letter, await lookUp(letter));
    });
    await Promise.all(lookUps);
  }
}

/** A view that shows fates calls this whenever it is drawn. */
export function followRetries() {
  if (unsettled().length > 0) follow(["retries"], lookUpSome);
}
