// Connects the pointer, the keyboard and the controls to the flame graph that holds this script.

class FlameControls {
  /** @param {Element} graph */
  constructor(graph) {
    /** @type {(selector: string) => any} */
    const part = (selector) => graph.querySelector(selector);
    /** @type {FlameData} */
    this.data = JSON.parse(part("script[type]").textContent);
    this.tree = new FlameTree(this.data);
    this.words = new FlameWords(this.tree, this.data);
    this.view = new FlameView(part(".flame-view"), this.tree, this.words);
    /** @type {HTMLInputElement} */
    this.search = part("input");
    /** @type {HTMLSelectElement | null} */
    this.measure = part("select");
    /** @type {HTMLButtonElement} */
    this.next = part(".flame-next");
    /** @type {HTMLButtonElement} */
    this.reset = part(".flame-reset");
    /** @type {HTMLOutputElement} */
    this.result = part("output");
    /** @type {HTMLElement} */
    this.readout = part(".flame-readout");
    /** @type {number | null} The frame that the readout is about. */
    this.current = null;
    /** @type {number[]} */
    this.matches = [];
    this.nextMatch = 0;
    this.applied = "";
    this.apply();
    this.listen();
  }

  /** Makes the graph agree with the search box and the measure. */
  apply() {
    const wanted = `${this.measure?.value} ${this.search.value}`;
    if (wanted === this.applied) return;
    this.applied = wanted;
    this.words.measure = this.data.measures[this.measure?.selectedIndex ?? 0];
    this.tree.layOut(this.words.measure?.factors ?? [1]);
    const found = findFrames(this.tree, this.search.value);
    this.matches = found?.outermost ?? [];
    this.nextMatch = 0;
    this.next.disabled = this.matches.length === 0;
    this.result.value = found ? this.words.matched(found) : "";
    this.view.found = found?.labels ?? [];
    this.redraw();
  }

  redraw() {
    this.view.draw();
    if (this.current !== null) this.read(this.current);
  }

  /** @param {number} frame */
  read(frame) {
    this.current = frame;
    this.view.mark(frame);
    this.readout.classList.add("reading");
    this.readout.children[0].textContent = this.tree.labelOf(frame).text;
    this.readout.children[1].textContent = this.words.details(frame);
  }

  /** @param {number} frame */
  zoom(frame) {
    this.view.zoom(frame);
    this.reset.disabled = frame === 0;
    this.read(frame);
  }

  showNextMatch() {
    if (this.matches.length === 0) return;
    const frame = this.matches[this.nextMatch++ % this.matches.length];
    this.zoom(0);
    if (this.view.widthOf(frame) < NARROWEST_CAPTION) return this.zoom(frame);
    this.read(frame);
    this.view.scrollTo(frame);
  }

  /**
   * Where a key leads from a frame, if it is one that moves.
   * @param {string} key
   * @param {number} frame
   */
  target(key, frame) {
    const { tree, view } = this;
    if (key === "Home") return view.zoomed;
    if (key === "ArrowUp") return tree.caller[frame];
    if (key === "ArrowLeft") return tree.beside(frame, -1, view.zoomed);
    if (key === "ArrowRight") return tree.beside(frame, 1, view.zoomed);
    if (key !== "ArrowDown") return null;
    const callees = tree.callees(frame).filter((it) => frame >= view.zoomed || tree.holds(it, view.zoomed));
    return callees.reduce((a, b) => (tree.width[b] > tree.width[a] ? b : a), callees[0] ?? frame);
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const frame = this.current ?? 0;
    const target = this.target(event.key, frame);
    if (target !== null) {
      this.read(target);
      this.view.scrollTo(target);
    } else if (event.key === "Enter" || event.key === " ") {
      this.zoom(frame);
    } else if (event.key === "Escape" && this.view.zoomed !== 0) {
      this.zoom(0);
    } else if (event.key === "/") {
      this.search.focus();
    } else {
      return;
    }
    event.preventDefault();
    event.stopPropagation();
  }

  listen() {
    const { port } = this.view;
    /**
     * @param {(frame: number) => void} action
     * @returns {(event: Event) => void}
     */
    const onFrame = (action) => (event) => {
      const box = /** @type {Element} */ (event.target).closest(".frame");
      if (box) action(Number(box.getAttribute("data-frame")));
    };
    port.addEventListener("click", onFrame((frame) => this.zoom(frame)));
    port.addEventListener("pointermove", onFrame((frame) => frame !== this.current && this.read(frame)));
    port.addEventListener("keydown", (event) => this.press(event));
    port.addEventListener("focus", () => port.matches(":focus-visible") && this.read(this.current ?? 0));
    this.next.addEventListener("click", () => this.showNextMatch());
    this.reset.addEventListener("click", () => {
      this.zoom(0);
      port.focus({ preventScroll: true }); // The button is now disabled, and would lose the focus.
    });
    this.search.addEventListener("keydown", (event) => event.key === "Enter" && this.showNextMatch());
    this.search.addEventListener("input", () => this.apply());
    this.measure?.addEventListener("change", () => this.apply());
    // On the way back to a page, the browser fills the controls in again and sends them no event.
    addEventListener("pageshow", () => setTimeout(() => this.apply()));
    let width = port.offsetWidth;
    new ResizeObserver(() => {
      if (width === port.offsetWidth) return;
      width = port.offsetWidth;
      requestAnimationFrame(() => this.redraw());
    }).observe(port);
  }
}

/**
 * In a file of its own, the graph replaces the still picture and fills the window.
 * @param {Element} graph
 */
function fillFile(graph) {
  const holder = graph.closest("foreignObject");
  if (!holder) return;
  for (const still of document.querySelectorAll(".still")) still.remove();
  holder.removeAttribute("display");
  holder.parentElement?.setAttribute("height", "100%");
}

const flameGraph = document.currentScript?.closest(".flame");
// This runs once the other files have been read.
queueMicrotask(() => {
  if (!flameGraph) return;
  fillFile(flameGraph);
  new FlameControls(flameGraph);
});
