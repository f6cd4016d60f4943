// Lets the reader select a row of a table, by a click anywhere in it or by its button. The buttons
// together are one stop for the Tab key, and the arrow keys move between them.

class RowPicker {
  /** @type {HTMLElement | undefined} */
  #tabStop;
  /** @type {number | undefined} */
  #marked;
  #rows;
  #buttons;

  /**
   * @param {HTMLElement} element The element of the class `table`.
   * @param {(row: number | undefined) => void} pick A second click gives no row.
   */
  constructor(element, pick) {
    const table = SortedTable.of(element);
    const body = findOne(element, "tbody");
    this.#rows = table.rows;
    /** "comm dd, file /a", for each row. */
    this.labels = this.#rows.map((row) =>
      findAll(row, ".name")
        .map((cell, i) => `${table.titles[i]} ${cell.textContent}`)
        .join(", "),
    );
    this.#buttons = this.#rows.map((row, i) => {
      const cell = findOne(row, "td");
      const state = { tabindex: -1, "aria-pressed": "false", "aria-label": this.labels[i] };
      const button = htmlNode("button", state, ...cell.childNodes);
      cell.append(button);
      return button;
    });
    element.classList.add("pickable");

    const shown = () => findAll(body, "tr:not([hidden]) button");
    table.onChange = () => {
      const buttons = shown();
      const marked = this.#buttons[this.#marked ?? -1];
      this.#setTabStop(buttons.includes(marked) ? marked : buttons[0]);
    };
    table.onChange();
    body.addEventListener("click", ({ target }) => {
      const at = this.#rows.findIndex((row) => target instanceof Node && row.contains(target));
      // A drag over a name is meant to copy it.
      const copies =
        this.#rows[at]?.contains(getSelection()?.anchorNode ?? null) &&
        !getSelection()?.isCollapsed;
      if (at < 0 || copies) return;
      this.#setTabStop(this.#buttons[at])?.focus({ preventScroll: true });
      pick(at === this.#marked ? undefined : at);
      this.#rows[at].scrollIntoView({ block: "nearest" });
    });
    body.addEventListener("keydown", (event) => this.#move(event, shown()));
  }

  /** @param {number | undefined} selected */
  mark(selected) {
    for (const row of [this.#marked, selected]) {
      if (row === undefined) continue;
      this.#rows[row].classList.toggle("selected", row === selected);
      this.#buttons[row].setAttribute("aria-pressed", `${row === selected}`);
    }
    this.#marked = selected;
  }

  /**
   * What the page says of the row's marks, such as (other).
   * @param {number} row
   */
  hint(row) {
    return [...new Set(findAll(this.#rows[row], "[title]").map((cell) => cell.title))].join(" ");
  }

  /** @param {HTMLElement | undefined} button */
  #setTabStop(button) {
    this.#tabStop?.setAttribute("tabindex", "-1");
    button?.setAttribute("tabindex", "0");
    return (this.#tabStop = button);
  }

  /**
   * @param {KeyboardEvent} event
   * @param {HTMLElement[]} buttons
   */
  #move(event, buttons) {
    const all = buttons.length;
    /** @type {Record<string, number | undefined>} */
    const steps = { ArrowUp: -1, ArrowDown: 1, PageUp: -10, PageDown: 10, Home: -all, End: all };
    const step = steps[event.key];
    if (step === undefined || event.altKey) return;
    event.preventDefault();
    const from = buttons.findIndex((button) => button === event.target);
    this.#setTabStop(buttons[clamp(from + step, 0, all - 1)])?.focus();
  }
}
