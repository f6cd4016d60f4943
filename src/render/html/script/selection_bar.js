// The bar at the foot of the window that says what is selected, and is the way back. It also labels
// the sections that do not follow the selection.

/**
 * One part of the selection. `hint` explains a name such as (other).
 * @typedef {{label: string, hint?: string, remove: () => void}} Chip
 */

class SelectionBar {
  #chips = htmlNode("div", { class: "chips" });
  #hint = htmlNode("p");
  #caption = htmlNode("p");
  #area = htmlNode("div");
  #preview = htmlNode("div", {}, this.#caption, this.#area);
  #chart = new HistogramChart(this.#area, "Histogram of the selected calls", true);
  #bar = htmlNode("aside", { class: "selection", "aria-label": "Selection", hidden: "" });
  #spoken = htmlNode("div", { class: "spoken", "aria-live": "polite" });
  /** @type {Summary | undefined} The one whose histogram the bar repeats. */
  #previewed;
  /** @type {HTMLElement | undefined} Where the focus goes when a button of the bar goes. */
  #origin;
  #selection;

  /** @param {ReportSelection} selection */
  constructor(selection) {
    this.#selection = selection;
    this.#bar.append(this.#chips, this.#hint, this.#preview);
    findOne(document, "main").append(this.#bar, this.#spoken);
    addEventListener("scroll", () => this.#placePreview(), { passive: true });
    // The histogram would hide the first matches of a filter.
    addEventListener(
      "input",
      ({ target }) => target instanceof HTMLInputElement && this.#drawPreview(undefined),
    );
    addEventListener("keydown", ({ key, target }) => {
      if (key !== "Escape" || !(target instanceof Element) || selection.isEmpty) return;
      const inField = target instanceof HTMLInputElement && target.value !== "";
      if (!inField && !target.closest("section:not([data-follows])")) selection.clear();
    });
  }

  /**
   * @param {Chip[]} rowChips
   * @param {Summary[]} summaries They are up to date.
   */
  update(rowChips, summaries) {
    const selection = this.#selection;
    const focused = document.activeElement;
    const hadFocus = this.#bar.contains(focused);
    if (!hadFocus && focused instanceof HTMLElement) this.#origin = focused;

    const chips = [...this.#timeChips(), ...rowChips];
    const back = buttonNode("Show the whole run", () => selection.clear());
    back.classList.add("back");
    back.title = "Escape does the same";
    this.#chips.replaceChildren(htmlNode("b", {}, "Showing"), ...chips.map(chipNode), back);
    const hints = [...new Set(chips.map((chip) => chip.hint))].filter(Boolean);
    this.#hint.textContent = hints.join(" ");
    this.#hint.hidden = hints.length === 0;
    const spoken = `Showing ${chips.map((chip) => chip.label).join(", ") || "the whole run"}`;
    if (!this.#bar.hidden || !selection.isEmpty) this.#spoken.textContent = spoken;
    this.#bar.hidden = selection.isEmpty;
    if (hadFocus) (selection.isEmpty ? this.#origin : back)?.focus({ preventScroll: true });

    this.#drawPreview(
      selection.narrowsRows ? summaries.find((it) => it.calls.count > 0) : undefined,
    );
    this.#labelSections();
  }

  /** @returns {Chip[]} */
  #timeChips() {
    const { choice, data } = this.#selection;
    if (!choice.range) return [];
    const seconds = formatSeconds(data.steps.secondsIn(choice.range)).replace(" ", "\u00a0");
    const label = `${data.steps.describe(choice.range)} UTC (${seconds})`;
    return [{ label, remove: () => this.#selection.change({ range: undefined }) }];
  }

  /** @param {Summary | undefined} summary */
  #drawPreview(summary) {
    this.#previewed = summary;
    if (summary) {
      const { calls, scale, target } = summary;
      const name = this.#selection.data.targets[target];
      this.#caption.textContent = `${formatCount(calls.count, "call")} of ${name}`;
      this.#chart.draw(calls, scale);
    }
    this.#placePreview();
  }

  /** The tables are far below the charts, so the bar has a histogram while that is out of sight. */
  #placePreview() {
    const top = this.#previewed?.histogramArea.getBoundingClientRect().top;
    this.#preview.hidden = top === undefined || (top > 0 && top < innerHeight);
    // What gets the focus is then scrolled clear of the bar.
    const height = this.#bar.hidden ? 0 : this.#bar.offsetHeight + 16;
    document.documentElement.style.scrollPaddingBottom = `${height}px`;
  }

  #labelSections() {
    const { isEmpty, narrowsRows, choice } = this.#selection;
    /** @type {(section: Element | null, text: string | false) => void} */
    const label = (section, text) => {
      section?.querySelector(":scope > .scope")?.remove();
      if (text) section?.append(htmlNode("p", { class: "scope" }, text));
    };
    const whole = `Covers the whole run${narrowsRows ? " and all rows" : ""}`;
    for (const section of findAll(document, "main > section:not([data-follows])")) {
      label(section, !isEmpty && whole);
    }
    const totals = document.querySelector("[data-follows]:has(> .totals)");
    label(totals, choice.row !== undefined && "Covers more than the selected row");
  }
}

/** @param {Chip} chip */
function chipNode({ label, remove }) {
  const button = buttonNode("×", remove);
  button.setAttribute("aria-label", `Remove ${label} from the selection`);
  return htmlNode("span", { class: "chip" }, htmlNode("span", { title: label }, label), button);
}
