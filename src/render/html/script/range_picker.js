// Selects a time on a heat map: by a drag or a click, by Shift with the keys that move, or by Enter.

/** A finger that moves fewer pixels than this only reads a cell. */
const LEAST_TOUCH_DRAG = 8;

class RangePicker {
  #frame = htmlNode("div", { class: "range", hidden: "" });
  #veils = [
    htmlNode("div", { class: "veil", hidden: "" }),
    htmlNode("div", { class: "veil", hidden: "" }),
  ];
  #slots;
  #selection;

  /**
   * @param {HTMLElement} area
   * @param {ReturnType<typeof attachReadout>} readout
   * @param {() => Slot[]} slots
   * @param {ReportSelection} selection
   */
  constructor(area, readout, slots, selection) {
    this.#slots = slots;
    this.#selection = selection;
    area.append(...this.#veils, this.#frame);
    this.#followPointer(area, readout);
    this.#followKeys(area, readout);
  }

  showSelection() {
    this.#show(this.#selection.choice.range);
  }

  /**
   * @param {HTMLElement} area
   * @param {ReturnType<typeof attachReadout>} readout
   */
  #followPointer(area, readout) {
    /** @type {{column: number, x: number} | undefined} */
    let start;
    /** @param {PointerEvent} event */
    const dragged = (event) => {
      if (!start) return undefined;
      const isTap =
        event.pointerType === "touch" && Math.abs(event.clientX - start.x) < LEAST_TOUCH_DRAG;
      return isTap ? undefined : this.#between(start.column, readout.placeOf(event).column);
    };
    /** @param {TimeRange | undefined} range */
    const finish = (range) => {
      start = undefined;
      if (range) this.#select(range);
      else this.showSelection();
    };
    area.addEventListener("pointerdown", (event) => {
      if (event.button !== 0 || !event.isPrimary) return;
      start = { column: readout.placeOf(event).column, x: event.clientX };
      area.setPointerCapture(event.pointerId);
    });
    area.addEventListener("pointermove", (event) => {
      const range = dragged(event);
      if (range) this.#show(range);
    });
    area.addEventListener("pointerup", (event) => finish(dragged(event)));
    area.addEventListener("pointercancel", () => finish(undefined));
    area.addEventListener("keydown", ({ key }) => key === "Escape" && finish(undefined));
  }

  /**
   * @param {HTMLElement} area
   * @param {ReturnType<typeof attachReadout>} readout
   */
  #followKeys(area, readout) {
    /** @type {number | undefined} Where the moves with Shift began. */
    let anchor;
    let before = 0;
    // This listener runs before the readout moves, and the next one after.
    const noteStart = (/** @type {KeyboardEvent} */ event) => {
      before = readout.place().column;
      anchor = event.shiftKey ? (anchor ?? before) : undefined;
    };
    area.addEventListener("keydown", noteStart, { capture: true });
    for (const type of ["pointermove", "blur"])
      area.addEventListener(type, () => (anchor = undefined));
    area.addEventListener("keydown", (event) => {
      const { column } = readout.place();
      const picks = event.key === "Enter" || event.key === " ";
      if (!picks && (anchor === undefined || column === before)) return;
      event.preventDefault();
      const range = this.#between(anchor ?? column, column);
      if (range) this.#select(range);
    });
  }

  /** @param {TimeRange} range */
  #select(range) {
    this.#selection.change({ range });
    // The selection's bar may have come up over the chart.
    this.#frame.parentElement?.scrollIntoView({ block: "nearest" });
  }

  /**
   * The steps that hold two columns of the chart, and all between them.
   * @param {number} one
   * @param {number} other
   * @returns {TimeRange | undefined}
   */
  #between(one, other) {
    const slots = this.#slots().slice(Math.min(one, other), Math.max(one, other) + 1);
    const steps = slots.flatMap(({ step }) => step ?? []);
    return steps.length > 0 ? { first: steps[0], last: steps[steps.length - 1] } : undefined;
  }

  /** @param {TimeRange | undefined} range */
  #show(range) {
    for (const node of [this.#frame, ...this.#veils]) node.hidden = !range;
    if (!range) return;
    const inside = this.#slots().map(({ step = -1 }) => step >= range.first && step <= range.last);
    const left = inside.indexOf(true) / inside.length;
    const right = (inside.lastIndexOf(true) + 1) / inside.length;
    const edges = [0, left, right, 1];
    [this.#veils[0], this.#frame, this.#veils[1]].forEach(({ style }, i) => {
      style.left = percent(edges[i]);
      style.width = percent(edges[i + 1] - edges[i]);
    });
  }
}
