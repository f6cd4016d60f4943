// One target's percentiles, histogram and heat map, for the selected calls.

/**
 * ", 3,947 a second".
 * @param {number} calls
 * @param {number} seconds
 */
function formatPace(calls, seconds) {
  if (seconds <= 0) return "";
  const rate = calls / seconds;
  return `, ${rate < 10 ? Number(rate.toPrecision(2)) : formatCount(Math.round(rate))} a second`;
}

class Summary {
  /** The calls that it shows. */
  calls = new Calls();
  #element;
  #selection;
  #chooser;
  #histogram;
  #heatMap;
  #bound = htmlNode("p", { hidden: "" }, BOUNDED_MAX_NOTE);

  /**
   * @param {HTMLElement} element
   * @param {ReportSelection} selection
   */
  constructor(element, selection) {
    this.#element = element;
    this.#selection = selection;
    this.target = Number(element.dataset.target);
    this.scale = selection.data.scaleOf(this.#ofTarget(selection.data.series));
    this.#chooser = element.querySelector("select");
    this.#chooser?.addEventListener("change", () => {
      remember({ target: this.#chooser?.selectedIndex });
      selection.change({});
    });
    const name = this.#chooser ? "the chosen target" : selection.data.targets[this.target];
    this.histogramArea = findOne(element, ".histogram");
    this.#histogram = new HistogramChart(this.histogramArea, `Histogram of latency: ${name}`);
    const [area] = findAll(element, ".heat-map");
    this.#heatMap = area && new HeatMap(area, `Heat map of latency over time: ${name}`, selection);
    element.append(this.#bound);
  }

  update() {
    const { data, choice } = this.#selection;
    const selected = this.#selection.series();
    if (this.#chooser) this.#chooseTarget(this.#chooser, selected);
    const series = this.#ofTarget(selected);
    const calls = (this.calls = data.callsOf(series, choice.range));
    const seconds = choice.range ? data.steps.secondsOfCalls(choice.range) : data.seconds;
    findOne(this.#element.parentElement ?? document, "h2 small").textContent =
      calls.count > 0
        ? formatCount(calls.count, "call") + formatPace(calls.count, seconds)
        : "no calls in the selection";
    // A target that the selected rows lack keeps only its heading.
    this.#element.hidden = series.length === 0;
    this.#fillTiles(calls, data.callsOf(series));
    this.#histogram.draw(calls, this.scale);
    const all = series.length === this.#ofTarget(data.series).length;
    this.#heatMap?.update(series, all ? this.target : undefined, this.scale);
  }

  /** @param {Series[]} series */
  #ofTarget(series) {
    return series.filter(({ places }) => places[0] === this.target);
  }

  /**
   * Takes the reader's target if the selected rows have it, and else the first that they have.
   * @param {HTMLSelectElement} chooser
   * @param {Series[]} selected
   */
  #chooseTarget(chooser, selected) {
    const { data } = this.#selection;
    const offered = new Set(selected.map(({ places }) => places[0]));
    const wanted = parseIndex(recall("target"), chooser.length) ?? chooser.selectedIndex;
    const target = offered.has(wanted) ? wanted : (selected[0]?.places[0] ?? wanted);
    Array.from(chooser.options, (option, i) => (option.disabled = !offered.has(i)));
    chooser.selectedIndex = target;
    if (target === this.target) return;
    this.target = target;
    this.scale = data.scaleOf(this.#ofTarget(data.series));
    const heading = findOne(this.#element.parentElement ?? document, "h2");
    heading.firstChild?.replaceWith(`${chooser.options[target].textContent} `);
  }

  /**
   * @param {Calls} calls
   * @param {Calls} whole
   */
  #fillTiles(calls, whole) {
    /** @param {string} name */
    const figure = (name) => {
      if (name === "max") return calls.formatMax(whole);
      if (name === "mean") return formatNs(Math.floor(calls.sum / calls.count));
      return formatNs(name === "total" ? calls.sum : calls.percentile(PERCENTILES[name]));
    };
    for (const tile of findAll(this.#element, ".tiles div")) {
      const name = findOne(tile, "dt").textContent ?? "";
      findOne(tile, "dd").textContent = calls.count > 0 ? figure(name) : "–";
    }
    this.#bound.hidden = !findOne(this.#element, ".tiles").textContent?.includes("≤");
  }
}
