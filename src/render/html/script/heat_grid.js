// The cells of a heat map: its columns as they are drawn, and its bands of latency.

/**
 * `position` is the slot's place among its timeline's columns, and `step` that of the column of
 * the rows which holds it. A slot without them stands for time in which nothing was traced.
 * @typedef {{calls: Calls, position?: number, step?: number}} Slot
 */

const MAX_HEAT_BANDS = 48;

/** The bands at the top that hold at most this share of the calls, or one call, are the tail. */
const HEAT_TAIL_SHARE = 0.01;

class HeatGrid {
  /** @type {Slot[]} */
  slots = [];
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
    const sums = timeline.columns.map(() => new Calls());
    for (const number of series) timeline.addCells(number, (position) => sums[position]);
    const stepAt = new Map(steps.columns.map(({ index }, position) => [index, position]));
    timeline.columns.forEach(({ index }, position) => {
      const afterGap = position > 0 && timeline.columns[position - 1].index !== index - 1;
      if (afterGap) this.slots.push({ calls: new Calls() });
      const step = stepAt.get(Math.floor((index * timeline.columnMs) / steps.columnMs));
      this.slots.push({ calls: sums[position], position, step });
    });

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
      this.slots.reduce((sum, { calls }) => sum + calls.countIn(this.firstBucket(band)), 0);
    const most = Math.max(callsFrom(0) * HEAT_TAIL_SHARE, 1);
    let band = 0;
    while (band < this.bands && callsFrom(band) > most) ++band;
    return band;
  }

  /** @returns {Tick[]} */
  timeTicks() {
    const { originMs, columnMs, columns } = this.timeline;
    const mostTicks = 6;
    let every = Math.ceil(this.slots.length / mostTicks);
    const withFraction = columnMs * every < 1000;
    // Labels in whole seconds should be the same number of seconds apart.
    let whole = 1;
    while ((whole * columnMs) % 1000 !== 0) ++whole;
    if (!withFraction && whole <= every) every = Math.ceil(every / whole) * whole;
    return this.slots.flatMap(({ position }, column) => {
      const at = column / this.slots.length;
      if (position === undefined || column % every !== 0 || at >= 0.9) return [];
      const label = formatClock(originMs + columns[position].index * columnMs, withFraction);
      return [{ at, label, minor: (column / every) % 2 === 1 }];
    });
  }
}
