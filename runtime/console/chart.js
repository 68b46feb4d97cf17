// A line chart of the samples. Its legend gives the latest values, or those under the pointer.

import { el, svg } from "./dom.js";
import { duration, unknown } from "./format.js";
import { redraw } from "./live.js";
import { currentSample, keptMs, samples } from "./samples.js";

/** @import { Sample } from "./samples.js" */

/**
 * @typedef {object} Line
 * @property {string} label
 * @property {"accent" | "second" | "warn" | "bad" | "quiet"} tone
 * @property {(sample: Sample) => number | {over: number} | undefined} value
 */

/**
 * @typedef {object} Chart
 * @property {string} title
 * @property {string} unit
 * @property {(value: number) => string} format
 * @property {number} least The axis reaches at least this far.
 * @property {Line[]} lines
 */

/**
 * Where the pointer is, from 0 at the left to 1. All charts follow it.
 * @type {number | undefined}
 */
let pointer;

/** @param {PointerEvent} event */
function follow({ type, currentTarget, clientX }) {
  const { left, width } = /** @type {Element} */ (currentTarget).getBoundingClientRect();
  pointer = type === "pointerleave" ? undefined : (clientX - left) / width;
  redraw();
}

/** The time axis. It grows a minute at a time, as samples come. */
function timeAxis() {
  const minute = 60_000;
  const end = samples.at(-1)?.time ?? 0;
  const minutes = Math.ceil((end - (samples[0]?.time ?? end)) / minute);
  const span = Math.min(Math.max(minutes, 1) * minute, keptMs);
  return { span, end, x: (/** @type {Sample} */ { time }) => 1 - (end - time) / span };
}

/** @param {number} value Gives a round number at or above it, whose half is round too. */
function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * ([1, 2, 3, 4, 6, 8].find((step) => step * power >= value) ?? 10);
}

/**
 * Leaves out where a line lies at zero, so that a red one shows only where there was trouble.
 * @param {(number | undefined)[]} values
 */
function withoutFlats(values) {
  return values.map((value, at) => (values[at - 1] || value || values[at + 1] ? value : undefined));
}

/**
 * The stretches in which a line has values, as SVG coordinates.
 * @param {(number | undefined)[]} values One for each sample.
 * @param {(sample: Sample) => number} x
 * @param {number} top
 */
function stretches(values, x, top) {
  /** @type {string[][][]} */
  const found = [];
  values.forEach((value, index) => {
    if (value === undefined) return;
    if (values[index - 1] === undefined || !samples[index].base) found.push([]);
    found.at(-1)?.push([x(samples[index]), 1 - value / top].map((part) => (100 * part).toFixed(2)));
  });
  return found;
}

/**
 * @param {Line} line
 * @param {string[][][]} parts
 * @param {boolean} filled
 */
function curve({ tone }, parts, filled) {
  // "h0" gives a lone point a dot.
  const stroke = parts.map((points) => `M${points.join(" ")}h0`);
  const area = parts.map((points) => `M${points.join(" ")}V100H${points[0][0]}z`);
  return svg(
    "g",
    { class: tone },
    filled && svg("path", { class: "area", d: area.join("") }),
    svg("path", { class: "line", d: stroke.join("") }),
  );
}

/**
 * @param {Chart} chart
 * @param {Sample} [sample]
 */
function legend({ lines, format }, sample) {
  const entries = lines.map(({ label, tone, value }) => {
    const shown = sample && value(sample);
    let text = unknown;
    if (typeof shown === "number") text = format(shown);
    else if (shown) text = `over ${format(shown.over)}`;
    return el("div", { class: tone }, el("dt", {}, label), el("dd", {}, text));
  });
  return el("dl", { class: "legend" }, entries);
}

/** @param {Chart} chart */
export function drawChart(chart) {
  const { title, unit, format, least, lines } = chart;
  const { span, end, x } = timeAxis();
  const values = lines.map((line) =>
    samples.map(line.value).map((value) => (typeof value === "object" ? value.over : value)),
  );
  const top = roundUp(Math.max(least, ...values.flat().map((value) => value ?? 0)));
  const pointed = samples.find((sample) => x(sample) >= (pointer ?? Infinity));
  const curves = lines.map((line, index) => {
    const drawn = index === 0 ? values[index] : withoutFlats(values[index]);
    return curve(line, stretches(drawn, x, top), index === 0);
  });
  const moment = pointed && pointed.time < end && `${duration((end - pointed.time) / 1000)} ago`;
  return el(
    "figure",
    { class: "card chart" },
    el("figcaption", {}, el("h3", {}, title), el("span", { class: "muted" }, moment || unit)),
    legend(chart, pointed ?? currentSample()),
    el(
      "div",
      { class: "plot", "aria-hidden": "true" },
      el(
        "div",
        { class: "scale" },
        [top, top / 2, 0].map((mark) => el("span", {}, format(mark))),
      ),
      svg(
        "svg",
        {
          viewBox: "0 0 100 100",
          preserveAspectRatio: "none",
          onpointermove: follow,
          onpointerleave: follow,
        },
        svg("path", { class: "grid", d: "M0 0H100M0 50H100M0 100H100" }),
        curves.reverse(),
        pointed && svg("path", { class: "cursor", d: `M${100 * x(pointed)} 0V100` }),
      ),
      el(
        "div",
        { class: "span" },
        el("span", {}, `${duration(span / 1000)} ago`),
        el("span", {}, currentSample() ? "now" : "last answer"),
      ),
    ),
  );
}
