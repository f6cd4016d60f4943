// What the reader has narrowed the report to: a time, a value of each key, and a row.

/**
 * `places` has, for each key, the position of the selected total.
 * @typedef {{range?: TimeRange, places: (number | undefined)[], row?: number}} Choice
 */

class ReportSelection {
  /** @type {Choice} */
  choice = { places: [] };
  /** @type {(() => void)[]} */
  #listeners = [];

  /** @param {LatencyData} data */
  constructor(data) {
    this.data = data;
  }

  get narrowsRows() {
    return this.choice.row !== undefined || this.choice.places.some((it) => it !== undefined);
  }

  get isEmpty() {
    return !this.choice.range && !this.narrowsRows;
  }

  /** @param {() => void} listener */
  onChange(listener) {
    this.#listeners.push(listener);
  }

  /** @param {Partial<Choice>} change */
  change(change) {
    const { range, places, row } = (this.choice = { ...this.choice, ...change });
    const keys = Array.from({ length: this.data.keys }, (_, key) => [`key${key}`, places[key]]);
    remember({ time: range && `${range.first}-${range.last}`, row, ...Object.fromEntries(keys) });
    for (const listener of this.#listeners) listener();
  }

  clear() {
    this.change({ range: undefined, places: [], row: undefined });
  }

  /**
   * Takes the selection from the page's address, as far as the page has what that names.
   * @param {number} rows How many rows can be selected.
   * @param {number[]} totals The same for the totals of each key.
   */
  recall(rows, totals) {
    const steps = this.data.steps.columns.length;
    const [first, last] = recall("time")
      .split("-")
      .map((text) => parseIndex(text, steps));
    this.change({
      range:
        first !== undefined && last !== undefined && first <= last ? { first, last } : undefined,
      places: totals.map((limit, key) => parseIndex(recall(`key${key}`), limit)),
      row: parseIndex(recall("row"), rows),
    });
  }

  /**
   * The series that are in all the selected totals.
   * @param {number} [ignoredKey]
   */
  seriesInTotals(ignoredKey) {
    const { places } = this.choice;
    return this.data.series.filter((series) =>
      places.every(
        (it, key) => it === undefined || key === ignoredKey || it === series.places[key],
      ),
    );
  }

  /** The series that the charts show. */
  series() {
    const { row } = this.choice;
    return row === undefined ? this.seriesInTotals() : [this.data.series[row]];
  }
}
