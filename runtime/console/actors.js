// This engine: its supervisor tree, and a button to reload its file.

import { request } from "./api.js";
import { commandButton } from "./commands.js";
import { el } from "./dom.js";
import { count } from "./format.js";
import { badge, card, heading, table } from "./parts.js";

/** @import { Scene } from "./main.js" */
/** @import { Actor } from "./types.js" */

const tones = /** @type {const} */ ({ running: "good", restarting: "bad", stopped: "warn" });

/**
 * An actor and all below it, each after its supervisor.
 * @param {Actor} actor
 * @returns {{actor: Actor, depth: number}[]}
 */
export function flatten(actor, depth = 0) {
  return [{ actor, depth }, ...actor.children.flatMap((child) => flatten(child, depth + 1))];
}

function reloadButton() {
  return commandButton({
    label: "Reload",
    subject: "the configuration",
    needs: "admin",
    question: {
      title: "Reload the configuration?",
      text: "Only this engine reads its file again. A file with a mistake changes nothing.",
      yes: "Reload",
    },
    async run() {
      /** @type {Record<string, string[]>} */
      const changes = await request("POST", ["v1", "reload"]);
      const lists = ["added", "changed", "removed"]
        .filter((how) => changes[how].length > 0)
        .map((how) => `${how} ${changes[how].join(", ")}`);
      return `Reloaded: ${lists.join("; ") || "nothing has changed"}.`;
    },
  });
}

/** @param {Actor} actor */
function restartButton({ name, children }) {
  const what = children.length > 0 ? "Everything below it is stopped" : "It is killed";
  return commandButton({
    label: "Restart",
    subject: name,
    needs: "admin",
    question: {
      title: `Restart ${name}?`,
      text: `${what} and started again. Stored work is kept; a delivery under way may repeat.`,
      yes: "Restart",
    },
    async run() {
      await request("POST", ["v1", "actors", name, "restart"]);
      return `Restarted ${name}.`;
    },
  });
}

/** @param {Scene} scene */
export function actors({ status, stale }) {
  const rows = flatten(status.tree).map(({ actor, depth }) => ({
    key: actor.name,
    stale,
    cells: [
      el(
        "span",
        { class: actor.children.length > 0 ? "node parent" : "node", style: `--depth: ${depth}` },
        actor.name,
        el("small", {}, actor.type),
      ),
      badge(tones[actor.state], actor.state),
      el("span", { class: actor.restarts > 0 ? "flagged" : "muted" }, count(actor.restarts)),
      actor.last_error,
      restartButton(actor),
    ],
  }));
  const list = table(
    "The supervisor tree",
    [
      ["Actor", "lead"],
      ["State"],
      ["Restarts", "number"],
      ["Last error", "wide muted"],
      ["Actions", "actions"],
    ],
    rows,
  );
  return [
    heading("Engine", el("span", { class: "muted" }, `Version ${status.version}`), reloadButton()),
    card("tree", [el("h2", {}, "Actors")], list),
  ];
}
