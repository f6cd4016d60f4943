// The small histograms in a table's cells. A table can have a thousand, so each is drawn only as it
// comes near the part of the table that shows.

class Shapes {
  /** @type {Map<Element, () => Calls>} */
  #waiting = new Map();
  #observer;
  #scale;

  /**
   * @param {HTMLElement} table The element of the class `table`.
   * @param {LatencyScale} scale
   */
  constructor(table, scale) {
    this.#scale = scale;
    this.#observer = new IntersectionObserver(
      (entries) => entries.forEach((entry) => entry.isIntersecting && this.#draw(entry.target)),
      { root: findOne(table, ".scroll"), rootMargin: "50%" },
    );
    addEventListener("beforeprint", () => this.#waiting.forEach((_, cell) => this.#draw(cell)));
  }

  /**
   * @param {Element} cell
   * @param {() => Calls} calls
   */
  set(cell, calls) {
    cell.replaceChildren();
    this.#waiting.set(cell, calls);
    this.#observer.observe(cell);
  }

  /** @param {Element} cell */
  #draw(cell) {
    const calls = this.#waiting.get(cell)?.();
    if (!calls) return;
    this.#waiting.delete(cell);
    this.#observer.unobserve(cell);
    const heights = stepHeights(calls.counts, this.#scale);
    const frame = { viewBox: `0 0 ${STEPS_SIDE} ${STEPS_SIDE}`, preserveAspectRatio: "none" };
    const steps = stepsNode("calls", heights, this.#scale, { least: 0.08 });
    cell.append(svgNode("svg", { class: "spark", "aria-hidden": "true", ...frame }, steps));
  }
}

enhance(".table", (table) => {
  const cells = findAll(table, ".shape[data-calls]");
  if (cells.length === 0) return;
  const histograms = cells.map((cell) => Calls.parse(cell.dataset.calls));
  const shapes = new Shapes(table, new LatencyScale(histograms));
  cells.forEach((cell, i) => shapes.set(cell, () => histograms[i]));
});
