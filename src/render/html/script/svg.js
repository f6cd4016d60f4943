// Pieces of charts. Widths are percentages and heights are pixels, so that a chart fills any width
// while its text keeps its size.

/**
 * A place on an axis, from 0 to 1. A minor one loses its label where there is little room.
 * @typedef {{at: number, label: string, minor?: boolean}} Tick
 */

/** The height below a plot that its axis needs. */
const AXIS_HEIGHT = 22;

/**
 * @param {string} tag
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
function svgNode(tag, attributes = {}, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  return fillElement(element, attributes, children);
}

/** @param {number} part From 0 to 1. */
function percent(part) {
  return `${(part * 100).toFixed(3)}%`;
}

/**
 * Leaves out each label below a chart that would run into the one before it.
 * @param {Element} chart
 */
function spaceLabels(chart) {
  const leastGap = 6;
  const labels = Array.from(chart.querySelectorAll(".bottom text"));
  for (const label of labels) label.classList.remove("crowded");
  const boxes = labels.map((label) => label.getBoundingClientRect());
  let taken = -Infinity;
  boxes.forEach(({ left, right, width }, i) => {
    if (width === 0) return;
    if (left < taken + leastGap) labels[i].classList.add("crowded");
    else taken = right;
  });
}

const chartWidths = new ResizeObserver((entries) => {
  for (const { target } of entries) {
    if (target.isConnected) spaceLabels(target);
    else chartWidths.unobserve(target);
  }
});

/**
 * The outer element of a chart. Screen readers get the chart's values from its readout.
 * @param {number} height
 * @param {Node[]} children
 */
function chartNode(height, ...children) {
  const chart = svgNode("svg", { class: "chart", height, "aria-hidden": "true" }, ...children);
  chartWidths.observe(chart);
  return chart;
}

/**
 * Stretches shapes that are drawn in `columns` by `rows` units over the chart's width.
 * @param {{top: number, height: number, columns: number, rows: number}} frame
 * @param {Node[]} shapes
 */
function stretchedNode({ top, height, columns, rows }, ...shapes) {
  const viewBox = `0 0 ${columns} ${rows}`;
  return svgNode("svg", { y: top, height, viewBox, preserveAspectRatio: "none" }, ...shapes);
}

/**
 * The axis below a plot, with grid lines that reach up to `top`.
 * @param {Tick[]} ticks
 * @param {number} top
 * @param {number} bottom
 */
function bottomAxis(ticks, top, bottom) {
  const edge = 0.04;
  const marks = ticks.flatMap(({ at, label, minor }) => {
    const x = percent(at);
    const anchor = at < edge ? "start" : at > 1 - edge ? "end" : "middle";
    const place = { x, y: bottom + 18, "text-anchor": anchor };
    return [
      svgNode("line", { class: "grid", x1: x, x2: x, y1: top, y2: bottom + 4 }),
      svgNode("text", { class: minor ? "tick minor" : "tick", ...place }, label),
    ];
  });
  const line = svgNode("line", { class: "axis", x2: "100%", y1: bottom, y2: bottom });
  return svgNode("g", { class: "bottom" }, ...marks, line);
}

/**
 * The axis to the left of a plot, with 0 at the bottom. The class `plot` makes room for it.
 * @param {Tick[]} ticks
 * @param {number} top
 * @param {number} bottom
 */
function leftAxis(ticks, top, bottom) {
  const marks = ticks.flatMap(({ at, label }) => {
    const y = (bottom - at * (bottom - top)).toFixed(1);
    return [
      svgNode("line", { class: "grid", x1: -4, x2: "100%", y1: y, y2: y }),
      svgNode("text", { class: "tick", x: -8, y, dy: 4, "text-anchor": "end" }, label),
    ];
  });
  return svgNode("g", {}, ...marks);
}
