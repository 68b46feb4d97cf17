// The pieces that the views share.

import { el } from "./dom.js";
import { absolute, duration, relative, timeOfDay } from "./format.js";
import { redraw } from "./live.js";
import { linkTo } from "./place.js";

/** @import { Child } from "./dom.js" */
/** @import { Finding } from "./health.js" */
/** @import { Reading } from "./live.js" */
/** @import { Place } from "./place.js" */

/** @typedef {"good" | "warn" | "bad" | "quiet"} Tone */

/**
 * @param {Child | Child[]} title
 * @param {(Child | Child[])[]} beside
 */
export function heading(title, ...beside) {
  return el("div", { class: "heading" }, el("h1", { tabindex: -1 }, title), ...beside);
}

/**
 * It takes the focus from any part of it that goes away.
 * @param {string} name Its class, and what tells it from the cards beside it.
 * @param {Child[]} header
 * @param {(Child | Child[])[]} content
 */
export function card(name, header, ...content) {
  const attributes = { class: `card ${name}`, "data-key": name, tabindex: -1 };
  return el("section", attributes, el("header", {}, header), ...content);
}

/**
 * @param {Tone} tone
 * @param {string} text
 */
export function badge(tone, text) {
  return el("span", { class: `badge ${tone}` }, text);
}

/**
 * A button that changes nothing in the engine.
 * @param {string} label
 * @param {(() => unknown) | false} action False while it has nothing to do.
 */
export function button(label, action) {
  const attributes = { "data-key": label, "aria-disabled": String(!action), onclick: action };
  return el("button", attributes, label);
}

/** @param {string} id */
export function idText(id) {
  return el("span", { class: "id" }, id);
}

/**
 * A link to all that is known of a timer's id.
 * @param {string} id
 * @param {string} [name] The rule to show first.
 */
export function idLink(id, name) {
  return el("a", { class: "id", href: linkTo({ view: "timers", name, id }) }, id);
}

/** @param {string} time RFC 3339. */
export function moment(time) {
  return el("time", { datetime: time, title: absolute(time) }, relative(time));
}

/** @param {unknown} value */
export function jsonBlock(value) {
  return value !== null && el("pre", { tabindex: 0 }, JSON.stringify(value, null, 2));
}

/**
 * @param {string} title
 * @param {string} text
 */
export function empty(title, text) {
  return el("div", { class: "empty" }, el("strong", {}, title), el("p", {}, text));
}

/** @param {Finding} finding */
export function findingAge({ since }) {
  const seconds = since && Math.max(1, Math.round((Date.now() - Date.parse(since)) / 1000));
  return seconds
    ? el("small", { title: absolute(since) }, `began ${duration(seconds)} ago`)
    : undefined;
}

/** @param {Finding} finding */
export function callout(finding) {
  const { tone, title, detail } = finding;
  const words = [el("strong", {}, title), " ", detail, " ", findingAge(finding)];
  return el("p", { class: `callout ${tone}` }, words);
}

/**
 * What `show` makes of a value, or why there is none. An outage leaves the last value in view,
 * greyed and with its age.
 * @template T
 * @param {Reading<T>} reading
 * @param {(value: T) => Child | Child[]} show
 * @returns {Child[]}
 */
export function whenRead({ value, time = 0, problem, overdue }, show) {
  if (problem?.status === 404) return [empty("Not found", problem.message)];
  if (value === undefined) {
    return problem
      ? [callout({ tone: "bad", title: "This cannot be read.", detail: problem.message })]
      : [el("p", { class: "loading" }, overdue ? "Still waiting for the engine…" : "Loading…")];
  }
  const stale = problem || overdue;
  const title = `This is from ${timeOfDay(time)}.`;
  return [
    stale &&
      callout({ tone: "warn", title, detail: problem?.message ?? "No answer has come since." }),
    el("div", { class: stale ? "reading stale" : "reading" }, show(value)),
  ];
}

/**
 * For rows that stay as they are until the reader asks.
 * @param {string} note
 * @param {(() => unknown) | false} action
 */
export function refresher(note, action) {
  return el("div", { class: "refresher" }, el("small", {}, note), button("Refresh", action));
}

/**
 * The same for what is read on demand.
 * @param {Reading<unknown>} reading
 * @param {boolean} [changed] Whether it is known to be out of date.
 */
export function rereader(reading, changed) {
  const note = reading.time ? `Read at ${timeOfDay(reading.time)}` : "";
  const again = () => {
    reading.read();
    redraw();
  };
  return refresher(changed ? "The list has changed" : note, !reading.busy && again);
}

/**
 * Links of which one is the current place.
 * @param {string} name
 * @param {{label: string, to: Place, current: boolean, mark?: Child}[]} choices
 */
export function tabs(name, choices) {
  const links = choices.map(({ label, to, current, mark }) =>
    el("a", { href: linkTo(to), "data-key": label, "aria-current": String(current) }, label, mark),
  );
  return el("nav", { class: "tabs", "aria-label": name }, links);
}

/**
 * Names and values. A pair without a value is left out.
 * @param {"figures" | "facts"} style
 * @param {[string, Child, string?][]} pairs The third is a note.
 */
export function pairs(style, pairs) {
  const entries = pairs
    .filter(([, value]) => value)
    .map(([name, value, note]) =>
      el(
        "div",
        { "data-key": name },
        el("dt", {}, name),
        el("dd", {}, value),
        note && el("dd", { class: "note" }, note),
      ),
    );
  return el("dl", { class: style }, entries);
}

/** @typedef {[title: string, style?: string]} Column */

/**
 * On a narrow screen each row becomes a block, and each cell shows its column's title.
 * @param {string} name
 * @param {Column[]} columns
 * @param {{key: string, cells: (Child | Child[])[], stale?: boolean}[]} rows
 */
export function table(name, columns, rows) {
  const titles = columns.map(([title, style]) =>
    el("th", { class: style, scope: "col" }, el("span", {}, title)),
  );
  const body = rows.map(({ key, cells, stale }) =>
    el(
      "tr",
      { "data-key": key, class: stale && "stale", tabindex: -1 },
      columns.map(([title, style], at) =>
        el("td", { class: style, "data-title": title }, cells[at]),
      ),
    ),
  );
  return el(
    "table",
    { "aria-label": name },
    el("thead", {}, el("tr", {}, titles)),
    el("tbody", {}, body),
  );
}

/**
 * @param {object} field
 * @param {string} field.label
 * @param {string} field.verb On its button.
 * @param {string} [field.value]
 * @param {(text: string) => void} onSearch Gets the text without the spaces around it.
 */
export function searchField({ label, verb, value = "" }, onSearch) {
  /** @param {SubmitEvent} event */
  function submit(event) {
    event.preventDefault();
    const form = /** @type {HTMLFormElement} */ (event.target);
    onSearch(String(new FormData(form).get("wanted")).trim());
  }
  return el(
    "form",
    { class: "search", role: "search", "aria-label": label, onsubmit: submit },
    el("input", {
      name: "wanted",
      type: "search",
      value,
      "aria-label": label,
      placeholder: label,
      autocomplete: "off",
      autocapitalize: "off",
      spellcheck: "false",
    }),
    el("button", {}, verb),
  );
}
