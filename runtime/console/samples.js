// The last minutes of the engine's figures, and the rates and percentiles that follow from them.

import { parseMetrics } from "./metrics.js";

/** @import { Series } from "./metrics.js" */
/** @import { Status } from "./types.js" */

export const keptMs = 5 * 60_000;
/** Rates and percentiles are taken over this long. It is two flushes at the default pace. */
const windowMs = 10_500;
const settledMs = 4_500;
/** Samples further apart are not joined: the tab was hidden, or the engine away. */
const gapMs = 5_000;

/**
 * Values by `outcome` or `le`, or under "" if the metric has neither.
 * @typedef {Map<string, number>} Parts
 */

/**
 * By "METRIC JOB", where the job is a rule or a counter, or "" for all together.
 * @typedef {Map<string, Parts>} Figures
 */

export class Sample {
  /**
   * @param {number} time
   * @param {Figures} figures
   * @param {Sample} [base] The start of the window. None after a gap.
   */
  constructor(time, figures, base) {
    /** @type {number} */
    this.time = time;
    /** @type {Figures} */
    this.figures = figures;
    // Not the sample itself, which would keep all earlier ones alive.
    this.base = base && { time: base.time, figures: base.figures };
  }

  /** Whether the window is long enough to even out what comes in batches. */
  get settled() {
    return this.base !== undefined && this.time - this.base.time >= settledMs;
  }

  /**
   * @param {string} metric
   * @param {string} job
   */
  gauge(metric, job) {
    return this.figures.get(`${metric} ${job}`)?.get("");
  }

  /**
   * How much a counter rose in the window.
   * @param {string} metric
   * @param {string} job
   * @param {string} part
   */
  rise(metric, job, part) {
    const valueIn = (/** @type {Figures} */ all) => all.get(`${metric} ${job}`)?.get(part) ?? 0;
    return this.base ? valueIn(this.figures) - valueIn(this.base.figures) : 0;
  }

  /**
   * Per second.
   * @param {string} metric
   * @param {string} job
   */
  rate(metric, job, part = "") {
    return this.base && (1000 * this.rise(metric, job, part)) / (this.time - this.base.time);
  }

  /**
   * Interpolated within a bucket, as Prometheus does. Past the last bucket, only its bound is
   * known. Undefined if the window saw nothing.
   * @param {string} histogram
   * @param {string} job
   * @param {number} fraction
   * @returns {number | {over: number} | undefined}
   */
  quantile(histogram, job, fraction) {
    const metric = `${histogram}_bucket`;
    const all = this.rise(metric, job, "+Inf");
    if (all <= 0) return undefined;
    const rank = fraction * all;
    let below = { bound: 0, seen: 0 };
    for (const le of this.figures.get(`${metric} ${job}`)?.keys() ?? []) {
      if (le === "+Inf") break;
      const bucket = { bound: Number(le), seen: this.rise(metric, job, le) };
      const inside = bucket.seen - below.seen;
      // If one bucket has them all, their mean tells where in it they are.
      if (inside === all) return this.rise(`${histogram}_sum`, job, "") / all;
      if (bucket.seen >= rank) {
        return below.bound + ((rank - below.seen) / inside) * (bucket.bound - below.bound);
      }
      below = bucket;
    }
    return { over: below.bound };
  }
}

/**
 * Oldest first.
 * @type {Sample[]}
 */
export const samples = [];

/**
 * @param {Status} status
 * @returns {Series[]}
 */
function seriesOf({ rules, counters }) {
  /** @type {(name: string, labels: Series["labels"], value?: number) => Series[]} */
  const series = (name, labels, value) => (value === undefined ? [] : [{ name, labels, value }]);
  return [
    ...Object.entries(rules).flatMap(([rule, { queued }]) =>
      series("status.queued", { rule }, queued),
    ),
    ...Object.entries(counters).flatMap(([counter, { live, sealed }]) => [
      ...series("status.live", { counter }, live),
      ...series("status.sealed", { counter }, sealed),
    ]),
  ];
}

/** @param {Series[]} series */
function figuresOf(series) {
  /** @type {Figures} */
  const figures = new Map();
  for (const { name, labels, value } of series) {
    const part = labels.outcome ?? labels.le ?? "";
    for (const job of new Set(["", labels.rule ?? labels.counter ?? ""])) {
      const parts = figures.get(`${name} ${job}`) ?? new Map();
      const before = parts.get(part) ?? 0;
      // Of ages, the worst counts. All else adds up.
      parts.set(part, name.endsWith("_seconds") ? Math.max(before, value) : before + value);
      figures.set(`${name} ${job}`, parts);
    }
  }
  return figures;
}

/**
 * Whether a counter has fallen, as when the engine has started again.
 * @param {Figures} before
 * @param {Figures} after
 */
function wasReset(before, after) {
  return [...before].some(
    ([key, parts]) =>
      /_(total|bucket) /.test(key) &&
      [...parts].some(([part, value]) => (after.get(key)?.get(part) ?? 0) < value),
  );
}

/** When the samples last began anew. */
let runStart = 0;

/**
 * Does nothing if it has these metrics already.
 * @param {Status} status
 * @param {string} metrics
 * @param {number} time When the metrics came.
 */
export function addSample(status, metrics, time) {
  const last = samples.at(-1);
  if (last?.time === time) return;
  if (last && time < last.time) samples.length = 0; // The clock was set back.
  const figures = figuresOf([...parseMetrics(metrics), ...seriesOf(status)]);
  if (!last || Math.abs(time - last.time) > gapMs || wasReset(last.figures, figures)) {
    runStart = time;
  }
  const from = Math.max(runStart, time - windowMs);
  const base = samples.find((sample) => sample.time >= from);
  samples.push(new Sample(time, figures, base));
  while (samples[0].time < time - keptMs) samples.shift();
}

/** The last sample, unless it is too old to speak for now. */
export function currentSample() {
  const last = samples.at(-1);
  return last && Date.now() - last.time <= gapMs ? last : undefined;
}
