// Histograms, with the buckets of bpf/abi/bucket.h and the arithmetic of model::Histogram.

const BUCKET_STEPS = 8;
const BUCKET_COUNT = 361;

/** The least time in each bucket, and the end of the last. */
const BUCKET_EDGES = Array.from({ length: BUCKET_COUNT + 1 }, (_, bucket) => {
  if (bucket === BUCKET_COUNT) return 2 ** 63;
  const octave = Math.floor(bucket / BUCKET_STEPS);
  const scaled =
    octave === 0 ? bucket : (BUCKET_STEPS + (bucket % BUCKET_STEPS)) * 2 ** (octave - 1);
  return Math.ceil((scaled * 125) / 128);
});

/** @param {number} ns */
function bucketOf(ns) {
  const next = BUCKET_EDGES.findIndex((edge) => edge > ns);
  return (next < 0 ? BUCKET_COUNT : next) - 1;
}

/**
 * "512us to 1.02ms".
 * @param {number} first
 * @param {number} end The bucket after the last.
 */
function formatBuckets(first, end) {
  const from = formatEdge(BUCKET_EDGES[first]);
  return end >= BUCKET_COUNT ? `${from} or more` : `${from} to ${formatEdge(BUCKET_EDGES[end])}`;
}

/**
 * Where the histogram that is packed at `at` ends.
 * @param {ArrayLike<number>} numbers
 * @param {number} at
 */
function afterPacked(numbers, at) {
  return at + 1 + (numbers[at] && 2 * numbers[at] + 3);
}

const BOUNDED_MAX_NOTE =
  "≤ marks an upper bound: within a selected time, the slowest call is known only to 12.5%.";

class Calls {
  counts = new Float64Array(BUCKET_COUNT);
  count = 0;
  sum = 0;
  min = Infinity;
  max = 0;

  /** @param {string | undefined} json The numbers that addPacked() takes. */
  static parse(json) {
    return new Calls().addPacked(JSON.parse(json ?? "[0]"), 0);
  }

  /**
   * Adds a histogram in the form that html::histogram_numbers() gives it.
   * @param {ArrayLike<number>} numbers
   * @param {number} at
   */
  addPacked(numbers, at) {
    const used = numbers[at++];
    if (used === 0) return this;
    let bucket = 0;
    for (let i = at; i < at + used; ++i) {
      bucket += numbers[i];
      this.counts[bucket] += numbers[i + used];
      this.count += numbers[i + used];
    }
    const rest = at + 2 * used;
    this.sum += numbers[rest];
    const min = numbers[rest + 1] === 0 ? BUCKET_EDGES[numbers[at]] : numbers[rest + 1] - 1;
    this.min = Math.min(this.min, min);
    this.max = Math.max(this.max, (numbers[rest + 2] || BUCKET_EDGES[bucket + 1]) - 1);
    return this;
  }

  /**
   * The calls in the buckets from `first` up to, and without, `end`.
   * @param {number} first
   * @param {number} end
   */
  countIn(first, end = BUCKET_COUNT) {
    let calls = 0;
    for (let bucket = first; bucket < Math.min(end, BUCKET_COUNT); ++bucket) {
      calls += this.counts[bucket];
    }
    return calls;
  }

  /**
   * The bucket of the nearest rank.
   * @param {number} share
   */
  percentileBucket(share) {
    const whole = 1e6;
    const parts = Math.round(share * whole);
    const rank =
      Math.floor(this.count / whole) * parts + Math.ceil(((this.count % whole) * parts) / whole);
    let seen = 0;
    return this.counts.findIndex((count) => (seen += count) >= rank);
  }

  /**
   * That bucket's midpoint, clamped to the least and the greatest time.
   * @param {number} share
   */
  percentile(share) {
    const bucket = this.percentileBucket(share);
    const low = BUCKET_EDGES[bucket];
    return clamp(low + Math.floor((BUCKET_EDGES[bucket + 1] - 1 - low) / 2), this.min, this.max);
  }

  /**
   * An interval knows its slowest call only to within a bucket, unless that is the run's slowest.
   * Where this matters, the text starts with "≤".
   * @param {Calls} whole The same rows' calls in the whole run.
   */
  formatMax(whole) {
    const bucket = bucketOf(this.max);
    const text = formatNs(this.max);
    const exact =
      (this.count === 1 && this.max === this.sum) ||
      (this.max === whole.max && this.counts[bucket] === whole.counts[bucket]) ||
      formatNs(BUCKET_EDGES[bucket]) === text;
    return exact ? text : `≤\u00a0${text}`;
  }
}
