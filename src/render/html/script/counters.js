// Draws each counter over time.

/**
 * What counter_charts_section() writes. A step has its start and its end in milliseconds from the
 * origin, and the number of runs in it.
 * @typedef {{originMs: number, merged: boolean, steps: number[][], charts: CounterSeries[]}} CounterData
 */

/**
 * A step has its figure, its count and the share that was measured; or why it has no figure.
 * @typedef {object} CounterSeries
 * @property {string} name
 * @property {string} unit
 * @property {string} countUnit
 * @property {boolean} snapshot
 * @property {(number[] | string)[]} steps
 */

const COUNTER_PLOT_HEIGHT = 96;
/** More charts than this get a filter, and are drawn this many at a time. */
const COUNTER_CHARTS_AT_ONCE = 24;
/** A step that is shorter than this part of the usual one, as a run's last can be, sets no scale. */
const SHORTEST_SCALING_STEP = 0.1;

/**
 * As the table of counters writes it.
 * @param {number} value
 * @param {string} unit
 */
function formatQuantity(value, unit) {
  const number = value >= 1000 ? formatCount(value) : `${Number(value.toPrecision(4))}`;
  return number + (/^($|[%/])/.test(unit) ? "" : " ") + unit;
}

/**
 * "2.5M", for an axis.
 * @param {number} value
 */
function formatBriefly(value) {
  const [number, prefix] = inLargestUnit(value, ["", "k", "M", "G", "T", "P"], 1000, 1000);
  return Number(number.toPrecision(3)) + prefix;
}

/**
 * @param {CounterSeries} series
 * @param {number} step
 */
function counterLines(series, step) {
  const point = series.steps[step];
  if (typeof point === "string") return [point ? `not counted: ${point}` : "not counted"];
  const [figure, count, measured] = point;
  const lines = [formatQuantity(figure, series.unit)];
  if (series.snapshot) return lines;
  lines.push(`${formatQuantity(count, series.countUnit)} in this interval`);
  return measured < 1 ? [...lines, `estimated: ${formatShare(measured)} measured`] : lines;
}

/**
 * @param {CounterSeries} series
 * @param {CounterAxis} axis
 */
function counterPlot(series, axis) {
  const figures = series.steps.map((point) => (typeof point === "string" ? 0 : point[0]));
  const scaling = figures.filter((_, i) => {
    const [start, end] = axis.data.steps[i];
    return end - start >= SHORTEST_SCALING_STEP * axis.usualMs;
  });
  const highest = Math.max(...scaling) || Math.max(...figures) || 1;
  const every = roundNumberAbove(highest / 4);
  const marks = Math.ceil(highest / every);
  let area = "";
  let line = "";
  /** @type {{left: number, right: number}[]} */
  const gaps = [];
  axis.spans.forEach(({ left, right }, i) => {
    const touches = axis.spans[i - 1]?.right === left;
    const followsGap = typeof series.steps[i - 1] === "string";
    if (typeof series.steps[i] === "string") {
      gaps.push({ left: (touches && followsGap ? gaps.pop()?.left : undefined) ?? left, right });
      return;
    }
    const y = Math.max(1 - figures[i] / (marks * every), 0);
    area += `M${left} 1V${y}H${right}V1Z`;
    line += `${touches && !followsGap ? "L" : "M"}${left} ${y}H${right}`;
  });
  const heights = Array.from({ length: marks + 1 }, (_, i) => {
    return { at: i / marks, label: formatBriefly(i * every) };
  });
  const hatched = gaps.map(({ left, right }) => {
    return htmlNode("div", { class: "uncounted", style: `left:${percent(left)};width:${percent(right - left)};height:${COUNTER_PLOT_HEIGHT}px` });
  });
  const chart = chartNode(
    COUNTER_PLOT_HEIGHT + AXIS_HEIGHT,
    leftAxis(heights, 0, COUNTER_PLOT_HEIGHT),
    bottomAxis(axis.ticks(), 0, COUNTER_PLOT_HEIGHT),
    stretchedNode(
      { top: 0, height: COUNTER_PLOT_HEIGHT, columns: 1, rows: 1 },
      svgNode("path", { class: "counted-area", d: area }),
      svgNode("path", { class: "counted", d: line }),
    ),
  );
  return htmlNode("div", {}, chart, ...hatched);
}

/**
 * @param {CounterSeries} series
 * @param {CounterAxis} axis
 */
function counterFigure(series, axis) {
  const plot = counterPlot(series, axis);
  const unit = series.unit === "/s" ? "per second" : series.unit;
  const height = COUNTER_PLOT_HEIGHT / (COUNTER_PLOT_HEIGHT + AXIS_HEIGHT);
  attachReadout(plot, {
    label: `${series.name} over time, ${unit}`,
    size: () => ({ columns: axis.spans.length, rows: 1 }),
    locate: (x) => ({ column: axis.stepAt(x), row: 0 }),
    read: ({ column }) => {
      const { left, right } = axis.spans[column];
      const lines = [...counterLines(series, column), axis.words(column)];
      return { lines, box: { left, top: 0, width: right - left, height } };
    },
  });
  const title = htmlNode("h3", {}, `${series.name} `, htmlNode("small", {}, unit));
  return htmlNode("figure", {}, title, htmlNode("div", { class: "plot" }, plot));
}

enhance(".counter-charts", (element) => {
  /** @type {CounterData} */
  const data = readData(element, "counters");
  const axis = new CounterAxis(data);
  const grid = htmlNode("div", { class: "counter-grid" });
  element.append(grid);
  if (data.charts.length <= COUNTER_CHARTS_AT_ONCE) {
    return grid.append(...data.charts.map((series) => counterFigure(series, axis)));
  }

  const name = `counters${findAll(document, ".counter-charts").indexOf(element)}`;
  const input = htmlNode("input", { type: "search", placeholder: "Filter", "aria-label": "Filter the charts", autocomplete: "off" });
  const count = htmlNode("output");
  let wanted = data.charts;
  const drawMore = () => {
    const next = wanted.slice(grid.children.length).slice(0, COUNTER_CHARTS_AT_ONCE);
    const figures = next.map((series) => counterFigure(series, axis));
    grid.append(...figures);
    more.hidden = grid.children.length === wanted.length;
    count.value = wanted.length === 0 ? "No matches" : `${grid.children.length} of ${formatCount(wanted.length, "chart")}`;
    return figures[0];
  };
  const more = buttonNode("Show more", () => findOne(drawMore(), ".readable").focus());
  const filter = () => {
    const words = input.value.toLowerCase().split(/\s+/);
    wanted = data.charts.filter((series) => words.every((word) => series.name.toLowerCase().includes(word)));
    grid.replaceChildren();
    drawMore();
  };
  grid.before(htmlNode("div", { class: "tools" }, input, count));
  grid.after(more);
  input.addEventListener("input", () => {
    remember({ [name]: input.value });
    filter();
  });
  followAddress(() => {
    input.value = recall(name);
    filter();
  });
});
