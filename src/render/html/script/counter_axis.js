// The time axis that the charts of some counters share.

/** Time in which no run counted takes no more of the axis than this part of the counted time. */
const WIDEST_COUNTER_GAP = 0.1;
/** The part of the axis that a tick's label needs. */
const COUNTER_TICK_ROOM = 0.22;

/**
 * The least of 1, 2 and 5 times a power of ten that is `value` or more.
 * @param {number} value
 */
function roundNumberAbove(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * ([1, 2, 5].find((factor) => factor * power >= value) ?? 10);
}

class CounterAxis {
  /** @param {CounterData} data */
  constructor(data) {
    this.data = data;
    this.counted = data.steps.reduce((sum, [start, end]) => sum + end - start, 0);
    let reached = 0;
    const edges = data.steps.map(([start, end], i) => {
      const gap = Math.min(start - (data.steps[i - 1]?.[1] ?? 0), WIDEST_COUNTER_GAP * this.counted);
      return [(reached += gap), (reached += end - start)];
    });
    /** Where each step lies, from 0 to 1. */
    this.spans = edges.map(([left, right]) => ({ left: left / reached, right: right / reached }));
    const lengths = data.steps.map(([start, end]) => end - start).sort((a, b) => a - b);
    this.usualMs = lengths[lengths.length >> 1];
  }

  /**
   * The step that is at `x`, or else the next one.
   * @param {number} x
   */
  stepAt(x) {
    const found = this.spans.findIndex(({ right }) => right >= x);
    return found < 0 ? this.spans.length - 1 : found;
  }

  /** One run is told in seconds from its start, and several by the clock. */
  ticks() {
    const { steps, merged, originMs } = this.data;
    const every = roundNumberAbove(this.counted * COUNTER_TICK_ROOM);
    const origin = merged ? originMs : 0;
    /** @type {Tick[]} */
    const ticks = [];
    steps.forEach(([start, end], i) => {
      const { left, right } = this.spans[i];
      for (let ms = Math.ceil((origin + start) / every) * every; ms < origin + end; ms += every) {
        const at = left + ((right - left) * (ms - origin - start)) / (end - start);
        const label = merged ? formatClock(ms, every < 1000) : `${Number((ms / 1000).toPrecision(6))} s`;
        const free = at - (ticks.at(-1)?.at ?? -1) > COUNTER_TICK_ROOM * 0.9;
        if (free && at < 1 - COUNTER_TICK_ROOM / 3) ticks.push({ at, label });
      }
    });
    return ticks;
  }

  /** @param {number} step */
  words(step) {
    const { steps, merged, originMs } = this.data;
    const [start, end, runs] = steps[step];
    const clock = (/** @type {number} */ ms) => formatClock(Math.round(originMs + ms), true);
    if (!merged) return `${(start / 1000).toFixed(3)} s to ${(end / 1000).toFixed(3)} s, from ${clock(start)} UTC`;
    const day = new Date(originMs + start).toISOString().slice(0, 10);
    const among = Number.isInteger(runs) ? formatCount(runs, "run") : `${runs.toFixed(1)} runs on average`;
    return `${day} ${clock(start)} to ${clock(end)} UTC, ${among}`;
  }
}
