// A logarithmic axis of latency, over whole octaves. Charts that share one can be compared by eye.

class LatencyScale {
  /** @param {Calls[]} histograms The axis holds them all. */
  constructor(histograms) {
    const leastOctaves = 4;
    const used = histograms.filter((calls) => calls.count > 0);
    const octaveOf = (/** @type {number} */ ns) => Math.floor(bucketOf(ns) / BUCKET_STEPS);
    const max = Math.max(0, ...used.map((calls) => calls.max));
    let low = octaveOf(Math.min(max, ...used.map((calls) => calls.min)));
    let high = octaveOf(max) + 1;
    for (; high - low < leastOctaves; ++high) low = Math.max(low - 1, 0);
    this.octaves = high - low;
    /** The first bucket, and the one after the last. */
    this.first = low * BUCKET_STEPS;
    this.end = Math.min(high * BUCKET_STEPS, BUCKET_COUNT);
  }

  /**
   * From 0 to 1. The first octave starts at 0 ns, and is drawn as wide as the others.
   * @param {number} bucket
   */
  startOf(bucket) {
    const step = bucket % BUCKET_STEPS;
    const octaves =
      (bucket - step - this.first) / BUCKET_STEPS + Math.log2(1 + step / BUCKET_STEPS);
    return clamp(octaves / this.octaves, 0, 1);
  }

  /** @param {number} ns */
  at(ns) {
    const bucket = bucketOf(ns);
    const part = (ns - BUCKET_EDGES[bucket]) / (BUCKET_EDGES[bucket + 1] - BUCKET_EDGES[bucket]);
    return this.startOf(bucket) * (1 - part) + this.startOf(bucket + 1) * part;
  }

  /** @param {number} place From 0 to 1. */
  bucketAt(place) {
    let bucket = this.first;
    while (bucket + 1 < this.end && this.startOf(bucket + 1) <= place) ++bucket;
    return bucket;
  }

  /** @returns {Tick[]} At round numbers: the longer the axis, the fewer. */
  ticks() {
    const octaves = { withMinorDigits: 6, withoutDigits: 14, withMinorPowers: 21 };
    const ticks = [];
    for (let exponent = 0; exponent < 15; ++exponent) {
      for (const digit of this.octaves > octaves.withoutDigits ? [1] : [1, 2, 5]) {
        const ns = digit * 10 ** exponent;
        if (bucketOf(ns) < this.first || bucketOf(ns) >= this.end) continue;
        const minor =
          digit > 1
            ? this.octaves > octaves.withMinorDigits
            : this.octaves > octaves.withMinorPowers && exponent % 3 !== 0;
        ticks.push({ at: this.at(ns), label: formatEdge(ns), minor });
      }
    }
    return ticks;
  }
}
