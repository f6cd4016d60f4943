// The chart of one histogram, or of two on one axis.

/** The side of the square in which steps are drawn, before it is stretched. */
const STEPS_SIDE = 1000;

/** @type {Record<string, number>} */
const PERCENTILES = { p50: 0.5, p90: 0.9, p99: 0.99, "p99.9": 0.999 };

/**
 * Heights of steps whose areas are the weights, and add up to 1. Buckets differ in width on a
 * logarithmic axis.
 * @param {Float64Array} weights By bucket.
 * @param {LatencyScale} scale
 */
function stepHeights(weights, scale) {
  const all = weights.reduce((sum, weight) => sum + weight);
  return weights.map((weight, bucket) => {
    const width = weight && scale.startOf(bucket + 1) - scale.startOf(bucket);
    return width && weight / all / width;
  });
}

/**
 * @param {string} style
 * @param {Float64Array} heights
 * @param {LatencyScale} scale
 * @param {{least?: number, highest?: number}} limits No step is lower than the share `least` of the
 *     chart, so that one slow call among millions can be seen.
 */
function stepsNode(style, heights, scale, { least = 0, highest = Math.max(...heights) }) {
  const x = (/** @type {number} */ bucket) => (scale.startOf(bucket) * STEPS_SIDE).toFixed(1);
  let d = "";
  heights.forEach((height, bucket) => {
    if (!height) return;
    if (!heights[bucket - 1]) d += `M${x(bucket)} ${STEPS_SIDE}`;
    d += `V${Math.round((1 - Math.max(height / highest, least)) * STEPS_SIDE)}H${x(bucket + 1)}`;
    if (!heights[bucket + 1]) d += `V${STEPS_SIDE}`;
  });
  return svgNode("path", { class: style, d });
}

/**
 * The time in each bucket, if each call lies in its middle.
 * @param {Calls} calls
 */
function timeByBucket(calls) {
  return calls.counts.map((count, bucket) => {
    const low = Math.max(BUCKET_EDGES[bucket], calls.min);
    return count && (count * (low + Math.min(BUCKET_EDGES[bucket + 1] - 1, calls.max))) / 2;
  });
}

const FLAG_HEIGHT = 14;

/**
 * Flags stand on steps that lead away from the middle, so that no pole crosses a label.
 * @param {{label: string, at: number}[]} flags
 * @param {number} bottom
 */
function flagNodes(flags, bottom) {
  /** The share of a chart on a phone that one letter takes. */
  const letter = 0.022;
  const room = letter * Math.max(...flags.map(({ label }) => label.length));
  flags.sort((a, b) => a.at - b.at);
  // If one has to point left, so do all that can.
  const anyLeft = flags.some(({ at }) => at > 1 - room);
  const rightwards = flags.filter(({ at }) => !anyLeft || at <= room).length;
  const nodes = flags.map(({ label, at }, i) => {
    const x = percent(at);
    const left = i >= rightwards;
    const y = FLAG_HEIGHT * (left ? rightwards + flags.length - 1 - i : i);
    const side = left ? { dx: -5, "text-anchor": "end" } : { dx: 5, "text-anchor": "start" };
    return {
      pole: svgNode("line", { class: "mark", x1: x, x2: x, y1: y + 2, y2: bottom }),
      text: svgNode("text", { class: "flag", x, y: y + 11, ...side }, label),
    };
  });
  return [...nodes.map(({ pole }) => pole), ...nodes.map(({ text }) => text)];
}

class HistogramChart {
  /** @type {{name: string, calls: Calls}[]} */
  #layers = [];
  #scale = new LatencyScale([]);
  #drawing = htmlNode("div");
  #top;
  #height;

  /**
   * @param {HTMLElement} area
   * @param {string} label
   * @param {boolean} small
   */
  constructor(area, label, small = false) {
    this.marked = small ? ["p50", "p99"] : Object.keys(PERCENTILES);
    this.#top = this.marked.length * FLAG_HEIGHT + 4;
    this.#height = small ? 56 : 140;
    area.append(this.#drawing);
    attachReadout(area, {
      label,
      size: () => ({ columns: this.#scale.end - this.#scale.first, rows: 1 }),
      locate: (x) => ({ column: this.#scale.bucketAt(x) - this.#scale.first, row: 0 }),
      read: ({ column }) => this.#read(this.#scale.first + column),
      isEmpty: ({ column }) =>
        this.#layers.every(({ calls }) => calls.counts[this.#scale.first + column] === 0),
    });
  }

  /**
   * The calls as bars, and their time as a line.
   * @param {Calls} calls
   * @param {LatencyScale} scale
   */
  draw(calls, scale) {
    this.#layers = [{ name: "", calls }];
    this.#show(scale, this.marked, [
      stepsNode("time", stepHeights(timeByBucket(calls), scale), scale, {}),
      stepsNode("calls", stepHeights(calls.counts, scale), scale, { least: 2 / this.#height }),
    ]);
  }

  /**
   * @param {Calls} before
   * @param {Calls} after
   */
  overlay(before, after) {
    const scale = new LatencyScale([before, after]);
    const [earlier, later] = [before, after].map((calls) => stepHeights(calls.counts, scale));
    const limits = { least: 2 / this.#height, highest: Math.max(...earlier, ...later) };
    this.#layers = [
      { name: "before", calls: before },
      { name: "after", calls: after },
    ];
    const steps = [
      stepsNode("calls", later, scale, limits),
      stepsNode("before", earlier, scale, limits),
    ];
    this.#show(scale, ["p50", "p99"], steps);
  }

  /**
   * @param {LatencyScale} scale
   * @param {string[]} marked
   * @param {Node[]} steps
   */
  #show(scale, marked, steps) {
    this.#scale = scale;
    const bottom = this.#top + this.#height;
    const flags = this.#layers.flatMap(({ name, calls }) =>
      (calls.count > 0 ? marked : []).map((mark) => {
        const ns = calls.percentile(PERCENTILES[mark]);
        return { label: `${name} ${mark} ${formatNs(ns)}`.trim(), at: scale.at(ns) };
      }),
    );
    const frame = { top: this.#top, height: this.#height, columns: STEPS_SIDE, rows: STEPS_SIDE };
    const axis = bottomAxis(scale.ticks(), this.#top, bottom);
    const parts = [axis, stretchedNode(frame, ...steps), ...flagNodes(flags, bottom)];
    this.#drawing.replaceChildren(chartNode(bottom + AXIS_HEIGHT, ...parts));
  }

  /** @param {number} bucket */
  #read(bucket) {
    const lines = this.#layers.map(({ name, calls }) => {
      const count = calls.counts[bucket];
      const share = count > 0 ? ` (${formatShare(count / calls.count)})` : "";
      const slower = formatCount(calls.countIn(bucket + 1));
      return `${name && `${name}: `}${formatCount(count, "call")}${share}, ${slower} slower`;
    });
    const whole = this.#top + this.#height + AXIS_HEIGHT;
    const left = this.#scale.startOf(bucket);
    const width = this.#scale.startOf(bucket + 1) - left;
    return {
      lines: [formatBuckets(bucket, bucket + 1), ...lines],
      box: { left, width, top: this.#top / whole, height: this.#height / whole },
    };
  }
}

enhance(".histogram[data-calls]", (area) => {
  const calls = Calls.parse(area.dataset.calls);
  const label = `Histogram of latency: ${sectionTitle(area)}`;
  new HistogramChart(area, label).draw(calls, new LatencyScale([calls]));
});

enhance(".histogram[data-before]", (area) => {
  const chart = new HistogramChart(area, `Latency before and after: ${sectionTitle(area)}`);
  chart.overlay(Calls.parse(area.dataset.before), Calls.parse(area.dataset.after));
});
