// Latency over time: a cell for each time and band of latency, and a strip for the lost calls.

const HEAT_HEIGHT = 210;
/** With more columns, the risers of the line of p99 would hide the cells. */
const MAX_JOINED_COLUMNS = 150;
const LOSS_STRIP = { height: 10, gap: 8 };

/**
 * The classes of the shades. The tail has warm ones, which all stand out, since its cells are the
 * emptiest.
 */
const HEAT_SHADES = ["h0", "h1", "h2", "h3", "h4", "h5", "h6", "h7"];
const TAIL_SHADES = ["tail t0", "tail t1", "tail t2", "tail t3"];

class HeatMap {
  #drawing = htmlNode("div");
  #drawn = "";
  #legend;
  #data;
  #grid;
  #range;

  /**
   * @param {HTMLElement} area
   * @param {string} label
   * @param {ReportSelection} selection
   */
  constructor(area, label, selection) {
    this.#data = selection.data;
    this.#grid = new HeatGrid(this.#data.steps, [], this.#data.steps, new LatencyScale([]));
    this.#legend = findOne(area.closest("figure") ?? area, ".legend");
    area.append(this.#drawing);
    const readout = attachReadout(area, {
      label,
      size: () => ({
        columns: this.#grid.slots.length,
        rows: this.#grid.bands + Number(this.#grid.hasLosses),
      }),
      locate: (x, y) => this.#locate(x, y),
      read: (place) => ({ lines: this.#describe(place), box: this.#boxOf(place) }),
      isEmpty: ({ column, row }) =>
        (row < this.#grid.bands
          ? this.#grid.count(column, row)
          : this.#grid.lostIn(column).length) === 0,
    });
    this.#range = new RangePicker(area, readout, () => this.#grid.slots, selection);
  }

  /**
   * @param {Series[]} series
   * @param {number | undefined} target Their target, if they are all that it has.
   * @param {LatencyScale} scale
   */
  update(series, target, scale) {
    const { steps, overview } = this.#data;
    const numbers = series.map(({ number }) => number);
    const subject = `${scale.first} ${scale.end} ${numbers}`;
    if (subject !== this.#drawn) {
      this.#drawn = subject;
      this.#grid =
        overview && target !== undefined
          ? new HeatGrid(overview, [target], steps, scale)
          : new HeatGrid(steps, numbers, steps, scale);
      this.#draw();
    }
    this.#range.showSelection();
  }

  get #top() {
    return this.#grid.hasLosses ? LOSS_STRIP.height + LOSS_STRIP.gap : 0;
  }

  get #height() {
    return this.#top + HEAT_HEIGHT + AXIS_HEIGHT;
  }

  /** @param {number} band Gives the pixels from the chart's top to the band's lower edge. */
  #lowerEdge(band) {
    return this.#top + (1 - this.#grid.scale.startOf(this.#grid.firstBucket(band))) * HEAT_HEIGHT;
  }

  #draw() {
    const grid = this.#grid;
    const bottom = this.#top + HEAT_HEIGHT;
    const tailBand = grid.tailBand();
    const body = this.#shadedCells(0, tailBand, HEAT_SHADES);
    const tail = this.#shadedCells(tailBand, grid.bands, TAIL_SHADES);
    const frame = { top: 0, height: bottom, columns: grid.slots.length, rows: bottom };
    const roomForMinor = 10;
    const ticks = grid.scale
      .ticks()
      .filter((it) => !it.minor || grid.scale.octaves <= roomForMinor);
    const lossTicks = grid.hasLosses ? [{ at: 0.5, label: "lost" }] : [];
    this.#drawing.replaceChildren(
      chartNode(
        this.#height,
        leftAxis(ticks, this.#top, bottom),
        leftAxis(lossTicks, 0, LOSS_STRIP.height),
        stretchedNode(frame, ...body.paths, ...tail.paths, ...this.#overlays()),
        bottomAxis(grid.timeTicks(), bottom, bottom),
      ),
    );
    const tailStart = formatEdge(BUCKET_EDGES[Math.min(grid.firstBucket(tailBand), BUCKET_COUNT)]);
    this.#legend.replaceChildren(
      ...rampLegend("calls per cell:", HEAT_SHADES, body),
      ...rampLegend(`from ${tailStart} up:`, TAIL_SHADES, tail),
      htmlNode("span", {}, htmlNode("i", { class: "p99" }), " p99"),
    );
  }

  /**
   * A path for each shade. Shades are logarithmic, since counts differ by orders of magnitude. A
   * longer or shorter interval is shaded by the calls that it would have in the time of one column.
   * @param {number} firstBand
   * @param {number} endBand
   * @param {string[]} shades
   */
  #shadedCells(firstBand, endBand, shades) {
    const cells = [];
    for (let band = firstBand; band < endBand; ++band) {
      const [low, high] = [band, band + 1].map((it) => this.#lowerEdge(it).toFixed(1));
      for (let column = 0; column < this.#grid.slots.length; ++column) {
        const count = this.#grid.count(column, band);
        if (count === 0) continue;
        const slot = this.#grid.slots[column];
        const outline = `M${column} ${low}h${widthOf(slot)}V${high}H${column}z`;
        // The few calls of a short interval must not stretch the legend.
        const drawn = Math.ceil(count / Math.max(slot.length, 1));
        cells.push({ drawn, rate: count / slot.length, outline });
      }
    }
    const most = cells.reduce((max, { drawn }) => Math.max(max, drawn), 0);
    const least = cells.reduce((min, { drawn }) => Math.min(min, drawn), most);
    const outlines = shades.map(() => "");
    for (const { rate, outline } of cells) {
      const heat = most > least ? Math.log(rate / least) / Math.log(most / least) : 0;
      outlines[clamp(Math.floor(heat * shades.length), 0, shades.length - 1)] += outline;
    }
    const paths = outlines.map((d, i) => svgNode("path", { class: `heat ${shades[i]}`, d }));
    return { paths, least, most };
  }

  /** The gaps, the marks of loss, and the line of p99. */
  #overlays() {
    const { slots, scale } = this.#grid;
    const joined = slots.length <= MAX_JOINED_COLUMNS;
    const paths = { gap: "", lost: "", p99: "" };
    slots.forEach(({ calls, position }, x) => {
      if (position === undefined) paths.gap += `M${x} ${this.#top}h1v${HEAT_HEIGHT}h-1z`;
      if (this.#grid.lostIn(x).length > 0) paths.lost += `M${x} 0h1v${LOSS_STRIP.height}h-1z`;
      if (calls.count === 0) return;
      const y = this.#top + (1 - scale.at(calls.percentile(0.99))) * HEAT_HEIGHT;
      const start = joined && slots[x - 1]?.calls.count ? "V" : `M${x} `;
      paths.p99 += `${start}${y.toFixed(1)}h${widthOf(slots[x])}`;
    });
    return Object.entries(paths).map(([style, d]) => svgNode("path", { class: style, d }));
  }

  /**
   * @param {number} x
   * @param {number} y
   * @returns {Place}
   */
  #locate(x, y) {
    const { slots, scale, bands, bandSize } = this.#grid;
    const up = 1 - (y * this.#height - this.#top) / HEAT_HEIGHT;
    const row = up > 1 ? bands : Math.floor((scale.bucketAt(up) - scale.first) / bandSize);
    return { column: Math.floor(x * slots.length), row };
  }

  /**
   * @param {Place} place
   * @returns {Box}
   */
  #boxOf({ column, row }) {
    const { slots, bands } = this.#grid;
    const [top, bottom] =
      row < bands ? [this.#lowerEdge(row + 1), this.#lowerEdge(row)] : [0, LOSS_STRIP.height];
    const own = slots.map(({ calls }) => calls === slots[column].calls);
    return {
      left: own.indexOf(true) / slots.length,
      width: own.filter(Boolean).length / slots.length,
      top: top / this.#height,
      height: (bottom - top) / this.#height,
    };
  }

  /** @param {Place} place */
  #describe({ column, row }) {
    const grid = this.#grid;
    const { calls, position } = grid.slots[column];
    if (position === undefined) return ["Nothing was traced here"];
    const time = `${grid.timeline.describe({ first: position, last: position })} UTC`;
    const reasons = grid.lostIn(column);
    const lost = reasons.reduce((sum, [, count]) => sum + count, 0);
    const lostLine = `${formatCount(lost, "call")} lost at this time, in all rows`;
    if (row === grid.bands) {
      const lines = reasons.map(([reason, count]) => {
        const meaning = this.#data.losses[reason] ?? "";
        return `${formatCount(count)} ${reason.replaceAll("_", " ")}: ${meaning}`;
      });
      return [time, lostLine, ...lines];
    }
    const latencies = formatBuckets(grid.firstBucket(row), grid.firstBucket(row + 1));
    const marks = (calls.count > 0 ? ["p50", "p99"] : []).map(
      (mark) => `, ${mark} ${formatNs(calls.percentile(PERCENTILES[mark]))}`,
    );
    return [
      `${latencies}: ${formatCount(grid.count(column, row), "call")}`,
      time,
      `${formatCount(calls.count)} in all at this time${marks.join("")}`,
      ...(lost > 0 ? [lostLine] : []),
    ];
  }
}

/** @param {Slot} slot Gives the share of its place that it fills. */
function widthOf({ length }) {
  return Number(Math.min(length, 1).toFixed(2));
}

/**
 * @param {string} label
 * @param {string[]} shades
 * @param {{least: number, most: number}} counts Those of the emptiest cell and the fullest.
 */
function rampLegend(label, shades, { least, most }) {
  if (most === 0) return [];
  const ramp = (most > least ? shades : [shades[0]]).map((it) => htmlNode("i", { class: it }));
  const start = most > least ? `${label} ${formatCount(least)} ` : `${label} `;
  return [htmlNode("span", {}, start, ...ramp, ` ${formatCount(most)}`)];
}
