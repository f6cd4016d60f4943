// The one tooltip of the page. Pointer, touch and arrow keys move it over a chart, and screen
// readers speak it.

/**
 * A chart's values lie on a grid, whose row 0 is at the bottom.
 * @typedef {{column: number, row: number}} Place
 */

/**
 * A part of a chart. All four are shares of the chart's size, from its top left corner.
 * @typedef {{left: number, top: number, width: number, height: number}} Box
 */

/**
 * @typedef {object} Readable
 * @property {string} label The chart's name, for screen readers.
 * @property {() => {columns: number, rows: number}} size
 * @property {(x: number, y: number) => Place} locate Takes shares, like those of a Box.
 * @property {(place: Place) => {lines: string[], box: Box}} read
 * @property {(place: Place) => boolean} [isEmpty] Keys skip such places as they go along a column,
 *     or along the only row.
 */

/** @type {{element: HTMLElement, close: () => void}} `close` takes it from the chart that has it. */
const sharedReadout = {
  element: htmlNode("div", { class: "readout", role: "status" }),
  close: () => {},
};

/**
 * Shows `lines` beside `anchor`, within the window.
 * @param {string[]} lines
 * @param {DOMRect} anchor
 */
function showReadout(lines, anchor) {
  const gap = 8;
  const { element } = sharedReadout;
  const { clientWidth, clientHeight } = document.documentElement;
  const text = lines.join("\n");
  if (element.textContent !== text) element.textContent = text;
  element.style.left = "0";
  const { width, height } = element.getBoundingClientRect();
  const fitsRight = anchor.right + width + 2 * gap <= clientWidth;
  const left = fitsRight ? anchor.right + gap : anchor.left - gap - width;
  element.style.left = `${Math.max(left, gap)}px`;
  element.style.top = `${clamp(anchor.top - height - gap, gap, clientHeight - height - gap)}px`;
}

function hideReadout() {
  sharedReadout.close();
  sharedReadout.element.textContent = "";
}

/**
 * Where a key leads from `from`, if it is one that moves.
 * @param {Readable} chart
 * @param {Place} from
 * @param {string} key
 * @returns {Place | undefined}
 */
function placeAfterKey(chart, from, key) {
  const { columns, rows } = chart.size();
  const page = Math.ceil(columns / 10);
  /** @type {Record<string, number[] | undefined>} */
  const steps = {
    ArrowLeft: [-1, 0],
    ArrowRight: [1, 0],
    PageUp: [-page, 0],
    PageDown: [page, 0],
    Home: [-columns, 0],
    End: [columns, 0],
    ...(rows > 1 && { ArrowUp: [0, 1], ArrowDown: [0, -1] }),
  };
  const [right, up] = steps[key] ?? [];
  if (right === undefined) return undefined;
  /** @type {(place: Place, right: number, up: number) => Place} */
  const moved = (place, right, up) => ({
    column: clamp(place.column + right, 0, columns - 1),
    row: clamp(place.row + up, 0, rows - 1),
  });
  let to = moved(from, right, up);
  if (rows > 1 && up === 0) return to;
  // Past the last value in that direction, the nearest one on the way back is taken.
  for (const sign of [1, -1]) {
    for (let left = up === 0 ? columns : rows; left > 0 && chart.isEmpty?.(to); --left) {
      to = moved(to, sign * Math.sign(right), sign * up);
    }
  }
  return to;
}

/**
 * Makes `area` a stop for the Tab key, and lets the reader go over its values. The chart may be
 * drawn again at any time, if that leaves the other children of `area` in place.
 * @param {HTMLElement} area
 * @param {Readable} chart
 * @returns {{place: () => Place, placeOf: (event: MouseEvent) => Place}} Where the readout is, and
 *     where an event is. Listeners that are added later see the place after the move.
 */
function attachReadout(area, chart) {
  const cursor = htmlNode("div", { class: "cursor", hidden: "" });
  const attributes = { tabindex: 0, role: "application", "aria-roledescription": "chart" };
  fillElement(area, { ...attributes, "aria-label": chart.label }, [cursor]);
  area.classList.add("readable");
  /** @type {Place | undefined} */
  let last;

  /** @param {Place} place */
  const inside = (place) => {
    const { columns, rows } = chart.size();
    return { column: clamp(place.column, 0, columns - 1), row: clamp(place.row, 0, rows - 1) };
  };
  const first = () => {
    const start = placeAfterKey(chart, { column: 0, row: -1 }, "ArrowUp");
    return start ?? placeAfterKey(chart, { column: -1, row: 0 }, "ArrowRight");
  };
  const place = () => inside(last ?? first() ?? { column: 0, row: 0 });
  /** @param {MouseEvent} event */
  const placeOf = (event) => {
    const { left, top, width, height } = area.getBoundingClientRect();
    return inside(chart.locate((event.clientX - left) / width, (event.clientY - top) / height));
  };
  /** @param {Place} to */
  const show = (to) => {
    if (chart.size().columns === 0) return;
    const { lines, box } = chart.read((last = to));
    sharedReadout.close();
    sharedReadout.close = () => (cursor.hidden = true);
    for (const [side, part] of Object.entries(box)) cursor.style.setProperty(side, percent(part));
    cursor.hidden = false;
    showReadout(lines, cursor.getBoundingClientRect());
  };
  const hide = () => cursor.hidden || hideReadout();

  area.addEventListener("pointerdown", (event) => show(placeOf(event)));
  area.addEventListener("pointermove", (event) => show(placeOf(event)));
  // A finger leaves as it is lifted, and only then can its owner read.
  area.addEventListener("pointerleave", (event) => event.pointerType === "touch" || hide());
  area.addEventListener("focus", () => area.matches(":focus-visible") && show(place()));
  area.addEventListener("blur", hide);
  area.addEventListener("keydown", (event) => {
    if (event.key === "Escape") hide();
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const to = placeAfterKey(chart, place(), event.key);
    if (!to) return;
    event.preventDefault();
    show(to);
  });
  const follow = () => cursor.hidden || show(place());
  document.addEventListener("scroll", follow, { capture: true, passive: true });
  return { place, placeOf };
}

enhance("body", (body) => {
  body.append(sharedReadout.element);
  body.addEventListener("pointerdown", hideReadout, { capture: true });
});
