// The cells of a heat map: its columns as they are drawn, and its bands of latency.

/**
 * `position` is the slot's place among its timeline's columns, and `step` that of the column of
 * the rows which holds it. A slot without them stands for time in which nothing was traced. An
 * interval that ran late fills several slots, which have the same calls. `length` is the time of
 * those calls, in columns. It is below 1 where a run ends early in its last column.
 * @typedef {{calls: Calls, length: number, position?: number, step?: number, startMs?: number}} Slot
 */

/** A run's last column is drawn narrower if it is less full than this, but stays in sight. */
const SHORT_COLUMN = { below: 0.8, least: 0.1 };

/** Late intervals are drawn narrower than their time if they would add more slots than this. */
const MAX_EXTRA_SLOTS = 640;

/**
 * @param {Timeline} timeline
 * @param {Calls[]} sums The calls of each of its columns.
 * @param {Timeline} steps
 * @returns {Slot[]}
 */
function slotsOf(timeline, sums, steps) {
  const { columns, columnMs, originMs } = timeline;
  const stepAt = new Map(steps.columns.map(({ index }, position) => [index, position]));
  const bounds = columns.map((_, position) => timeline.bounds({ first: position, last: position }));
  // The intervals of runs that overlap reach into the next column, though none of them is long.
  const extras = bounds.map(({ from, to }, i) => {
    const own = Math.min(to, bounds[i + 1]?.from ?? to) - Math.max(from, bounds[i - 1]?.to ?? from);
    return own < 2 * columnMs ? 0 : Math.round(own / columnMs) - 1;
  });
  const shrink = Math.min(MAX_EXTRA_SLOTS / extras.reduce((sum, it) => sum + it, 1), 1);
  const endsRun = (/** @type {number} */ position) =>
    (bounds[position + 1]?.from ?? Infinity) - bounds[position].to > columnMs / 2;
  return columns.flatMap(({ index }, position) => {
    const { from, to } = bounds[position];
    const step = stepAt.get(Math.floor((index * columnMs) / steps.columnMs));
    const filled = (to - from) / columnMs;
    const isShort = filled < SHORT_COLUMN.below && endsRun(position);
    const length = isShort ? Math.max(filled, SHORT_COLUMN.least) : 1 + extras[position];
    const count = 1 + Math.floor(extras[position] * shrink);
    const slots = Array.from({ length: count }, (_, i) => {
      const late = Math.round(from + ((to - from) * i) / count);
      const startMs = extras[position] > 0 ? late : originMs + index * columnMs;
      return { calls: sums[position], length, position, step, startMs };
    });
    const afterGap = position > 0 && endsRun(position - 1);
    return afterGap ? [{ calls: new Calls(), length: 1 }, ...slots] : slots;
  });
}

const MAX_HEAT_BANDS = 48;

/** The bands at the top that hold at most this share of the calls, or one call, are the tail. */
const HEAT_TAIL_SHARE = 0.01;
/** So is the next band down, if it is this many times slower than the median. */
const HEAT_FAR_FACTOR = 4;

class HeatGrid {
  #sums;
  /** The buckets in a band. */
  bandSize = 1;

  /**
   * @param {Timeline} timeline
   * @param {number[]} series The numbers that `timeline` has for them.
   * @param {Timeline} steps
   * @param {LatencyScale} scale
   */
  constructor(timeline, series, steps, scale) {
    this.timeline = timeline;
    this.scale = scale;
    const sums = (this.#sums = timeline.columns.map(() => new Calls()));
    for (const number of series) timeline.addCells(number, (position) => sums[position]);
    this.slots = slotsOf(timeline, sums, steps);

    const buckets = scale.end - scale.first;
    while (buckets / this.bandSize > MAX_HEAT_BANDS && this.bandSize < BUCKET_STEPS) {
      this.bandSize *= 2;
    }
    this.bands = Math.ceil(buckets / this.bandSize);
    this.hasLosses = this.slots.some((_, column) => this.lostIn(column).length > 0);
  }

  /** @param {number} band */
  firstBucket(band) {
    return this.scale.first + band * this.bandSize;
  }

  /**
   * @param {number} column
   * @param {number} band
   */
  count(column, band) {
    return this.slots[column].calls.countIn(this.firstBucket(band), this.firstBucket(band + 1));
  }

  /**
   * @param {number} column
   * @returns {[string, number][]} Each reason with its calls, of all rows.
   */
  lostIn(column) {
    const { position } = this.slots[column];
    const lost = position === undefined ? {} : this.timeline.columns[position].lost;
    return Object.entries(lost).filter(([, count]) => count > 0);
  }

  /** The tail's first band. */
  tailBand() {
    const callsFrom = (/** @type {number} */ band) =>
      this.#sums.reduce((sum, calls) => sum + calls.countIn(this.firstBucket(band)), 0);
    const firstWith = (/** @type {number} */ most) => {
      let band = 0;
      while (band < this.bands && callsFrom(band) > most) ++band;
      return band;
    };
    const band = firstWith(Math.max(callsFrom(0) * HEAT_TAIL_SHARE, 1));
    const startOf = (/** @type {number} */ it) => BUCKET_EDGES[this.firstBucket(it)];
    const isFar = startOf(band - 1) >= HEAT_FAR_FACTOR * startOf(firstWith(callsFrom(0) / 2));
    return band > 0 && isFar ? band - 1 : band;
  }

  /** @returns {Tick[]} */
  timeTicks() {
    const { columnMs } = this.timeline;
    const mostTicks = 6;
    let every = Math.ceil(this.slots.length / mostTicks);
    const withFraction = columnMs * every < 1000;
    // Labels in whole seconds should be the same number of seconds apart.
    let whole = 1;
    while ((whole * columnMs) % 1000 !== 0) ++whole;
    if (!withFraction && whole <= every) every = Math.ceil(every / whole) * whole;
    return this.slots.flatMap(({ startMs }, column) => {
      const at = column / this.slots.length;
      if (startMs === undefined || column % every !== 0 || at >= 0.9) return [];
      const label = formatClock(startMs, withFraction);
      return [{ at, label, minor: (column / every) % 2 === 1 }];
    });
  }
}
