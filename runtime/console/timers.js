// One rule: its lists, and beside them its figures. With an id, the page of that id instead.

import { el } from "./dom.js";
import { idPage } from "./id_page.js";
import { jobCallouts, troubleBadge } from "./job_state.js";
import { empty, heading, tabs } from "./parts.js";
import { ruleCard, sourceCard } from "./rule_cards.js";
import { ruleList } from "./rule_lists.js";

/** @import { Scene } from "./main.js" */
/** @import { Status } from "./types.js" */

/**
 * @param {Status} status
 * @param {string} name
 */
function noRule({ outages }, name) {
  if (outages.redis) return empty("Redis is unavailable", "The timers are kept there.");
  const title = name ? `No rule is named “${name}”` : "No rules";
  return empty(title, "Add one under “timers” in the configuration file.");
}

/** @param {Scene} scene */
export function timers(scene) {
  const { status, place } = scene;
  const rules = new Map(Object.entries(status.rules));
  if (place.id && rules.size > 0) return idPage(scene, place.id);
  const name = place.name ?? rules.keys().next().value ?? "";
  const rule = rules.get(name);
  const choices = Array.from(rules.keys(), (other) => ({
    label: other,
    to: { view: "timers", name: other, list: place.list },
    current: other === name,
    mark: troubleBadge(scene, "rule", other),
  }));
  const top = heading("Timers", tabs("Rules", choices));
  if (!rule) return [top, el("div", { class: "card" }, noRule(status, name))];
  // What comes and goes is beside the list, where it cannot push the rows down.
  const side = el(
    "aside",
    { class: "stack" },
    ruleCard(scene, name, rule),
    sourceCard(scene, name, rule),
    jobCallouts(scene, "rule", name),
  );
  return [top, el("div", { class: "split" }, side, ruleList({ ...place, name }, rule))];
}
