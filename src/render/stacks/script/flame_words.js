// The text and the colour of a frame. The script starts with the page's format.js.
/// <reference path="../../html/script/format.js" />

/** A frame whose change is a smaller part than this of its larger side gets no arrow. */
const LEAST_MARKED_CHANGE = 0.05;

class FlameWords {
  /**
   * @param {FlameTree} tree
   * @param {FlameData} data
   */
  constructor(tree, data) {
    this.tree = tree;
    this.data = data;
    /** @type {FlameData["measures"][0] | undefined} How a comparison compares. */
    this.measure = data.measures[0];
  }

  /**
   * The weight of some frames on each side, by the measure.
   * @param {number[]} frames
   */
  values(frames) {
    return this.tree.weights.map((weights, side) => {
      const sum = frames.reduce((total, frame) => total + weights[frame], 0);
      return sum * (this.measure?.factors[side] ?? 1);
    });
  }

  /**
   * From -1 for a frame that is gone to 1 for one that is new.
   * @param {number} frame
   */
  change(frame) {
    const [before, after] = this.values([frame]);
    return (after - before) / Math.max(before, after);
  }

  /** @param {number} frame */
  colour(frame) {
    if (!this.measure) return this.tree.labelOf(frame).colour;
    const change = this.change(frame);
    const strength = Math.abs(change);
    return `hsl(${change > 0 ? 28 : 212},${95 * Math.sqrt(strength)}%,${88 - 26 * strength}%)`;
  }

  /**
   * What the frame has written on it.
   * @param {number} frame
   */
  caption(frame) {
    const { text } = this.tree.labelOf(frame);
    const change = this.measure ? this.change(frame) : 0;
    if (Math.abs(change) < LEAST_MARKED_CHANGE) return text;
    const note = change === 1 ? " (new)" : change === -1 ? " (gone)" : "";
    return `${change > 0 ? "▲" : "▼"} ${text}${note}`;
  }

  /** @param {number} value */
  valueText(value) {
    if (this.measure?.name === "share") return formatShare(value);
    const events = value < 100 ? `${Number(value.toPrecision(2))}` : formatCount(value);
    const text = this.data.isTime && value >= 1 ? formatNs(value) : events;
    return this.measure?.name === "rate" ? `${text}/s` : text;
  }

  /** @param {number[]} frames */
  comparison(frames) {
    const [before, after] = this.values(frames);
    const sign = after < before ? "−" : "+";
    const gap = Math.abs(after - before);
    const amount = this.measure?.name === "share" ? `${(100 * gap).toFixed(1)} points` : this.valueText(gap);
    const part = before === 0 ? "new" : after === 0 ? "gone" : `${sign}${((100 * gap) / before).toFixed(1)}%`;
    const change = gap === 0 ? "no change" : `${sign}${amount} (${part})`;
    return `before ${this.valueText(before)}, after ${this.valueText(after)}: ${change}`;
  }

  /** @param {number} frame */
  figures(frame) {
    const { tree, data } = this;
    const counts = tree.counts.map((side) => side[frame]);
    if (this.measure) {
      const before = formatCount(counts[0], data.figures === FIGURES.calls ? "call" : "sample");
      const basis = counts[0] + counts[1] > 0 ? `; ${before} before, ${formatCount(counts[1])} after` : "";
      return this.comparison([frame]) + basis;
    }
    const weights = tree.weights[0];
    const time = formatNs(weights[frame]);
    let amount = formatCount(counts[0], "sample");
    if (data.figures === FIGURES.calls) amount = `${time} in ${formatCount(counts[0], "call")}`;
    if (data.figures === FIGURES.perCall) amount = `${time} a call${counts[0] > 0 ? `, ${amount}` : ""}`;
    const own = weights[frame] - this.values(tree.callees(frame))[0];
    return `${amount}, ${formatShare(weights[frame] / weights[0])} of all; self ${formatShare(own / weights[0])}`;
  }

  /** @param {number} frame */
  details(frame) {
    const { file } = this.tree.labelOf(frame);
    return this.figures(frame) + (file ? `; in ${file}` : "");
  }

  /**
   * How much passes through the matches.
   * @param {Matches} matches
   */
  matched({ outermost, partial }) {
    const doubt = partial ? "; left-out frames are searched by their file only" : "";
    if (outermost.length === 0) return `no matches${doubt}`;
    if (this.measure) return `matched: ${this.comparison(outermost)}${doubt}`;
    return `${formatShare(this.values(outermost)[0] / this.tree.weights[0][0])} matched${doubt}`;
  }
}
