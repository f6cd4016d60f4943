// The table of rows, and the tables of totals, for the selected calls.

/**
 * What a cell shows, what it sorts by, and the length of its bar.
 * @typedef {{text: string, value: number, share?: number}} Figure
 */

/**
 * @param {Element} cell
 * @param {Figure | undefined} figure
 */
function fillCell(cell, figure) {
  cell.textContent = figure?.text ?? "–";
  cell.setAttribute("data-value", `${figure?.value}`);
  cell.className = !figure ? "missing" : figure.share === undefined ? "" : "share";
  if (figure?.share !== undefined) cell.setAttribute("style", `--share:${figure.share.toFixed(3)}`);
}

class RowTable {
  /** The selection that the figures are for. They are written for the whole run. */
  #shown = "";
  #selection;
  #table;
  #shapes;
  #picker;
  #partial;
  #followers;
  #unlisted = htmlNode("p", { hidden: "" });
  #bound = htmlNode("p", { hidden: "" }, BOUNDED_MAX_NOTE);

  /**
   * @param {HTMLElement} element Of the class `rows` or `totals`.
   * @param {ReportSelection} selection
   * @param {LatencyScale} scale
   */
  constructor(element, selection, scale) {
    const inner = findOne(element, ".table");
    /** The key whose totals it holds, or none for the rows. */
    this.key = parseIndex(element.dataset.key ?? "", Infinity);
    this.#selection = selection;
    this.#table = SortedTable.of(inner);
    this.#shapes = new Shapes(inner, scale);
    const { headings, titles, rows } = this.#table;
    const named = headings[0].classList.contains("name");
    this.#picker = named ? new RowPicker(inner, (line) => this.#pick(line)) : undefined;
    /** How many of its lines can be selected. */
    this.size = named ? rows.length : 0;

    const following = ["calls", "total", "p50", "p99", "max", "rows"];
    if ("tailFollows" in element.dataset) following.push("of tail");
    /** @type {Map<string, number>} The columns that follow the selection, by title. */
    this.#followers = new Map();
    headings.forEach((heading, column) => {
      if (heading.classList.contains("name")) return;
      if (following.includes(titles[column])) this.#followers.set(titles[column], column);
      // A total's number of rows follows the other totals, but not a time: unlisted rows are summed.
      if (this.#followers.has(titles[column]) && titles[column] !== "rows") return;
      heading.append(htmlNode("small", { hidden: "" }, "whole run"));
    });
    const calls = this.#followers.get("calls") ?? 0;
    this.#partial = rows.map((row) => row.children[calls].textContent?.endsWith("+"));
    element.append(this.#unlisted, this.#bound);
    this.#drawShapes(this.#lines().listed);
  }

  update() {
    const { range, places, row } = this.#selection.choice;
    this.#picker?.mark(this.key === undefined ? row : places[this.key]);
    // A table of totals keeps all of its own, so that the reader can select another.
    const others = places.flatMap((it, key) =>
      it === undefined || key === this.key ? [] : [key, it],
    );
    const wanted = range || others.length > 0 ? JSON.stringify([range, others]) : "";
    if (wanted === this.#shown) return;
    this.#shown = wanted;

    const { data } = this.#selection;
    const { listed, unlisted } = this.#lines();
    const all = data.callsOf(data.series, range);
    const tail = all.percentileBucket(0.99) + 1;
    this.#bound.hidden = true;
    const kept = listed.map((series, line) => this.#fillLine(line, series, all, tail));
    this.#table.narrow(
      wanted ? kept : undefined,
      wanted ? this.#followers.get("total") : undefined,
    );
    this.#markFixedColumns(range !== undefined);
    this.#drawShapes(listed);

    const rest = data.callsOf(unlisted, range);
    this.#unlisted.hidden = !wanted || rest.count === 0;
    this.#unlisted.textContent =
      `In the selection, those that are not listed have ${formatCount(rest.count, "call")}, ` +
      `which took ${formatNs(rest.sum)}. The charts and the totals count them.`;
  }

  /** @returns {Chip[]} */
  chips() {
    const { places, row } = this.#selection.choice;
    const line = this.key === undefined ? row : places[this.key];
    if (line === undefined || !this.#picker) return [];
    const remove = () => this.#pick(undefined);
    return [{ label: this.#picker.labels[line], hint: this.#picker.hint(line), remove }];
  }

  /** @param {number | undefined} line */
  #pick(line) {
    if (this.key === undefined) return this.#selection.change({ row: line });
    const { places, row } = this.#selection.choice;
    const changed = Object.assign([...places], { [this.key]: line });
    this.#selection.change({ places: changed, row: line === undefined ? row : undefined });
    if (line === undefined) return;
    document.querySelector(".rows tbody tr:not([hidden])")?.scrollIntoView({ block: "nearest" });
  }

  /** The series of each line that are in the selected totals, and those that have no line. */
  #lines() {
    /** @type {Series[][]} */
    const listed = this.#table.rows.map(() => []);
    /** @type {Series[]} */
    const unlisted = [];
    for (const series of this.#selection.seriesInTotals(this.key)) {
      const line = this.key === undefined ? series.number : series.places[this.key];
      (listed[line] ?? unlisted).push(series);
    }
    return { listed, unlisted };
  }

  /**
   * @param {number} line
   * @param {Series[]} series
   * @param {Calls} all The calls of all rows in the selected time.
   * @param {number} tail The first bucket above their p99.
   * @returns {boolean} Whether the line has calls.
   */
  #fillLine(line, series, all, tail) {
    const { data, choice } = this.#selection;
    const calls = data.callsOf(series, choice.range);
    if (calls.count === 0) return false;
    const time = (/** @type {number} */ ns) => ({ text: formatNs(ns), value: ns });
    const count = (/** @type {number} */ value, mark = "") => ({
      text: formatCount(value) + mark,
      value,
    });
    const mixed = data.mixesTargets(series, choice.range);
    const percentile = (/** @type {number} */ share) =>
      mixed ? undefined : time(calls.percentile(share));
    /** @type {Record<string, () => Figure | undefined>} */
    const figures = {
      calls: () => count(calls.count, this.#partial[line] ? "+" : ""),
      total: () => ({ ...time(calls.sum), share: all.sum && calls.sum / all.sum }),
      p50: () => percentile(0.5),
      p99: () => percentile(0.99),
      max: () => ({ text: calls.formatMax(data.callsOf(series)), value: calls.max }),
      "of tail": () => {
        const share = calls.countIn(tail) / all.countIn(tail);
        return isNaN(share) ? undefined : { text: formatShare(share), value: share, share };
      },
      rows: () => count(series.reduce((sum, { rows }) => sum + rows, 0)),
    };
    const { children } = this.#table.rows[line];
    for (const [title, column] of this.#followers) fillCell(children[column], figures[title]());
    if (children[this.#followers.get("max") ?? 0].textContent?.startsWith("≤"))
      this.#bound.hidden = false;
    return true;
  }

  /** @param {boolean} timed Whether a time is selected, which these columns cannot follow. */
  #markFixedColumns(timed) {
    this.#table.headings.forEach((heading, column) => {
      const label = heading.querySelector("small");
      if (!label || label.hidden !== timed) return;
      label.hidden = !timed;
      for (const row of this.#table.rows) row.children[column].toggleAttribute("data-fixed", timed);
    });
  }

  /** @param {Series[][]} lines */
  #drawShapes(lines) {
    const { data, choice } = this.#selection;
    lines.forEach((series, line) => {
      const calls = () =>
        data.callsOf(data.mixesTargets(series, choice.range) ? [] : series, choice.range);
      const cell = this.#table.rows[line].querySelector(".shape");
      if (cell) this.#shapes.set(cell, calls);
    });
  }
}
