// The calls of every row, in all and over time. html::LatencyData writes them, and defines a series.

/**
 * A series' `places` say, for each key, which total it is in. Key 0 is the target.
 * @typedef {{number: number, places: number[], rows: number, at: number}} Series
 * @typedef {{startMs: number, ms: number}} TimeSpan
 * @typedef {{index: number, spans: TimeSpan[], lost: Record<string, number>}} TimeColumn
 * @typedef {{originMs: number, columnMs: number, columns: TimeColumn[], cells: string}} TimelineJson
 */

/**
 * Positions among a timeline's columns. Both belong to the range.
 * @typedef {{first: number, last: number}} TimeRange
 */

/** Starts are whole milliseconds, so a smaller overlap is none. */
const ROUNDING_MS = 2;

/** @param {string} base64 Varints, in gzip. */
async function unpackNumbers(base64) {
  const text = atob(base64);
  const packed = new Uint8Array(text.length);
  for (let i = 0; i < text.length; ++i) packed[i] = text.charCodeAt(i);
  const gunzip = new (Reflect.get(window, "DecompressionStream"))("gzip");
  const stream = new Response(packed).body?.pipeThrough(gunzip);
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  const numbers = new Float64Array(bytes.length);
  let count = 0;
  for (let i = 0, weight = 1; i < bytes.length; ++i) {
    numbers[count] += (bytes[i] & 127) * weight;
    weight = bytes[i] < 128 ? 1 : weight * 128;
    if (weight === 1) ++count;
  }
  return numbers.subarray(0, count);
}

class Timeline {
  /** @type {number[]} Where the cells of each series start. */
  #starts = [];
  #numbers;

  /** @param {TimelineJson} json */
  static async load(json) {
    return new Timeline(json, await unpackNumbers(json.cells));
  }

  /**
   * @param {TimelineJson} json
   * @param {Float64Array} numbers
   */
  constructor({ originMs, columnMs, columns }, numbers) {
    this.originMs = originMs;
    this.columnMs = columnMs;
    this.columns = columns;
    this.#numbers = numbers;
    for (let at = 0; at < numbers.length;) {
      this.#starts.push(at);
      for (let cells = numbers[at++]; cells > 0; --cells) at = afterPacked(numbers, at + 1);
    }
  }

  /**
   * Adds each cell of a series to the histogram that `sumFor` gives for its column, if any.
   * @param {number} series
   * @param {(column: number) => Calls | undefined} sumFor
   */
  addCells(series, sumFor) {
    const numbers = this.#numbers;
    let at = this.#starts[series];
    for (let cells = numbers[at++]; cells > 0; --cells) {
      sumFor(numbers[at])?.addPacked(numbers, at + 1);
      at = afterPacked(numbers, at + 1);
    }
  }

  /** @param {TimeRange} range */
  #spansIn({ first, last }) {
    const spans = this.columns.slice(first, last + 1).flatMap((column) => column.spans);
    return spans.sort((a, b) => a.startMs - b.startMs);
  }

  /**
   * From the start of the range's first interval to the end of its last.
   * @param {TimeRange} range
   */
  bounds(range) {
    const spans = this.#spansIn(range);
    const end = spans.reduce((max, { startMs, ms }) => Math.max(max, startMs + ms), -Infinity);
    return { from: spans[0].startMs, to: Math.round(end) };
  }

  /**
   * The time in which anything was traced. Runs of the same time count once.
   * @param {TimeRange} range
   */
  secondsIn(range) {
    let covered = -Infinity;
    let sum = 0;
    for (const { startMs, ms } of this.#spansIn(range)) {
      const overlap = covered - startMs;
      sum += overlap > ROUNDING_MS ? Math.max(ms - overlap, 0) : ms;
      covered = Math.max(covered, startMs + ms);
    }
    return sum / 1000;
  }

  /**
   * The time in which the range's calls were made. Where runs overlap and their intervals do not
   * line up, the calls at each edge are divided between the range and the column next to it.
   * @param {TimeRange} range
   */
  secondsOfCalls({ first, last }) {
    const column = (/** @type {number} */ at) => this.bounds({ first: at, last: at });
    const sharedMs = (/** @type {number} */ next) =>
      next > 0 && next < this.columns.length ? column(next - 1).to - column(next).from : 0;
    const edges = [first, last + 1].map(sharedMs).filter((ms) => ms > ROUNDING_MS);
    return this.secondsIn({ first, last }) - edges.reduce((sum, ms) => sum + ms / 2, 0) / 1000;
  }

  /**
   * "03:04:05.000 to 03:04:07.500", with dates if the timeline has more than one.
   * @param {TimeRange} range
   */
  describe(range) {
    const dateOf = (/** @type {number} */ ms) => new Date(ms).toISOString().slice(0, -14);
    const { from, to } = this.bounds(range);
    const whole = this.bounds({ first: 0, last: Infinity });
    const dated = dateOf(whole.from) !== dateOf(whole.to);
    const withFraction = from % 1000 !== 0 || to % 1000 !== 0;
    const text = (/** @type {number} */ ms) =>
      (dated ? `${dateOf(ms)} ` : "") + formatClock(ms, withFraction);
    return `${text(from)} to ${text(to)}`;
  }
}

class LatencyData {
  /** @type {Series[]} The rows of the table come first, in its order. */
  series = [];
  #numbers;

  static async load() {
    const json = readData(document, "latency");
    const [numbers, steps, overview] = await Promise.all([
      unpackNumbers(json.series),
      Timeline.load(json.steps),
      json.overview && Timeline.load(json.overview),
    ]);
    return new LatencyData(json, numbers, steps, overview);
  }

  /**
   * @param {{seconds: number, keys: number, targets: string[], losses: Record<string, string>}} json
   * @param {Float64Array} numbers
   * @param {Timeline} steps Each series over time. A selected range is made of its columns.
   * @param {Timeline | undefined} overview Each target over time, if that has narrower columns.
   */
  constructor({ seconds, keys, targets, losses }, numbers, steps, overview) {
    this.seconds = seconds;
    this.keys = keys;
    this.targets = targets;
    /** For each reason for lost calls, what it means. */
    this.losses = losses;
    this.steps = steps;
    this.overview = overview;
    this.#numbers = numbers;
    for (let at = 0; at < numbers.length; at = afterPacked(numbers, at)) {
      const places = Array.from(numbers.subarray(at, (at += keys)));
      this.series.push({ number: this.series.length, places, rows: numbers[at++], at });
    }
  }

  /**
   * @param {Series[]} series
   * @param {TimeRange} [range] Without one, the calls are those of the whole run.
   */
  callsOf(series, range) {
    const calls = new Calls();
    for (const { number, at } of series) {
      if (!range) calls.addPacked(this.#numbers, at);
      else
        this.steps.addCells(number, (i) => (i < range.first || i > range.last ? undefined : calls));
    }
    return calls;
  }

  /**
   * Whether the calls are of more than one target.
   * @param {Series[]} series
   * @param {TimeRange} [range]
   */
  mixesTargets(series, range) {
    if (series.every(({ places }) => places[0] === series[0].places[0])) return false;
    const hasCalls = (/** @type {Series} */ one) => this.callsOf([one], range).count > 0;
    const target = series.find(hasCalls)?.places[0];
    return series.some((one) => one.places[0] !== target && hasCalls(one));
  }

  /**
   * An axis that holds these calls in the whole run and in any range.
   * @param {Series[]} series
   */
  scaleOf(series) {
    return new LatencyScale([
      this.callsOf(series),
      this.callsOf(series, { first: 0, last: Infinity }),
    ]);
  }
}
