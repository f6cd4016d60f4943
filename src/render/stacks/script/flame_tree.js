// The frames of a flame graph, as numbers. Frame 0 is the root, and a frame's descendants follow it.

/**
 * What flame_data() writes.
 * @typedef {object} FlameData
 * @property {number} figures One of FIGURES.
 * @property {boolean} isTime
 * @property {{name: string, factors: number[]}[]} measures Only a comparison has any.
 * @property {string[]} files
 * @property {[text: string, file: number, kind: number, colour: string][]} labels
 * @property {number[][]} stacks Each has the number of frames that it shares with the one before,
 *   a count and a weight for each side, and the labels of its other frames.
 */

const FIGURES = { samples: 0, calls: 1, perCall: 2 };
const LEFT_OUT = 3;

class FlameTree {
  /** @param {FlameData} data */
  constructor(data) {
    const sides = data.measures.length > 0 ? [0, 1] : [0];
    const firstLabel = 1 + 2 * sides.length;
    const size = data.stacks.reduce((sum, stack) => sum + stack.length - firstLabel, 1);
    this.labels = data.labels.map(([text, file, kind, colour]) => {
      return { text, file: data.files[file], kind, colour };
    });
    this.label = new Int32Array(size);
    this.label[0] = this.labels.push({ text: "all", file: "", kind: 0, colour: "#d4d4d8" }) - 1;
    this.caller = new Int32Array(size);
    this.depth = new Int32Array(size);
    /** The first frame that is not a descendant. */
    this.end = new Int32Array(size).map((_, frame) => frame + 1);
    this.counts = sides.map(() => new Float64Array(size));
    this.weights = sides.map(() => new Float64Array(size));
    /** Both are shares of the whole. */
    this.start = new Float64Array(size);
    this.width = new Float64Array(size);

    const path = [0];
    let next = 1;
    for (const stack of data.stacks) {
      path.length = stack[0] + 1;
      for (let i = firstLabel; i < stack.length; ++i, ++next) {
        this.label[next] = stack[i];
        this.caller[next] = path[path.length - 1];
        this.depth[next] = path.push(next) - 1;
      }
      for (const side of sides) {
        this.counts[side][path[path.length - 1]] += stack[1 + 2 * side];
        this.weights[side][path[path.length - 1]] += stack[2 + 2 * side];
      }
    }
    const sums = [...this.counts, ...this.weights];
    for (let frame = size - 1; frame > 0; --frame) {
      const caller = this.caller[frame];
      this.end[caller] = Math.max(this.end[caller], this.end[frame]);
      for (const sum of sums) sum[caller] += sum[frame];
    }
  }

  /** @param {number[]} factors What the weight of each side counts for. */
  layOut(factors) {
    const { weights, width, start, caller } = this;
    const whole = weights.reduce((sum, side, i) => sum + side[0] * factors[i], 0);
    width.fill(0);
    weights.forEach((side, i) => {
      for (let frame = 0; frame < side.length; ++frame) width[frame] += (side[frame] * factors[i]) / whole;
    });
    const filled = new Float64Array(width.length);
    for (let frame = 1; frame < width.length; ++frame) {
      start[frame] = start[caller[frame]] + filled[caller[frame]];
      filled[caller[frame]] += width[frame];
    }
  }

  /** @param {number} frame */
  labelOf(frame) {
    return this.labels[this.label[frame]];
  }

  /**
   * Whether `inner` is `frame` or one of its descendants.
   * @param {number} frame
   * @param {number} inner
   */
  holds(frame, inner) {
    return frame <= inner && inner < this.end[frame];
  }

  /** @param {number} frame */
  callees(frame) {
    const callees = [];
    for (let next = frame + 1; next < this.end[frame]; next = this.end[next]) callees.push(next);
    return callees;
  }

  /**
   * The next frame in the same row among the descendants of `within`, or else `frame`.
   * @param {number} frame
   * @param {number} step -1 for the left, and 1 for the right.
   * @param {number} within
   */
  beside(frame, step, within) {
    for (let next = frame + step; this.holds(within, next); next += step) {
      if (this.depth[next] === this.depth[frame]) return next;
    }
    return frame;
  }
}
