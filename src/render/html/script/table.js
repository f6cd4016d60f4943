// Sorts and filters the tables that html::Table writes.

/** A table with more rows than this gets a filter. */
const MAX_UNFILTERED_ROWS = 12;

/** A table with more rows than this scrolls within its own box. */
const MAX_UNBOXED_ROWS = 20;

/**
 * Lets a long path wrap after its slashes, rather than within a name.
 * @param {HTMLElement} cell
 */
function breakAtSlashes(cell) {
  const parts = cell.childElementCount === 0 ? (cell.textContent ?? "").split(/(?<=.\/)/) : [];
  if (parts.length > 1) cell.replaceChildren(...parts.flatMap((part) => [part, htmlNode("wbr")]));
}

/** @type {Map<HTMLElement, SortedTable>} */
const sortedTables = new Map();

class SortedTable {
  /** @type {{column: number, ascending: boolean} | undefined} The reader's choice. */
  #order;
  /** @type {number | undefined} The column to rank by while the reader has chosen none. */
  #rankedBy;
  /** @type {boolean[] | undefined} Which rows are in the selection, if there is one. */
  #kept;
  #input = htmlNode("input", { type: "search", placeholder: "Filter", autocomplete: "off" });
  #count = htmlNode("output");
  #body;
  #number;
  #allRows;
  #noun;
  #names;
  /** Called when other rows show, or the same in another order. */
  onChange = () => {};

  /** @param {HTMLElement} element The element of the class `table`. */
  static of(element) {
    const table = sortedTables.get(element) ?? new SortedTable(element);
    sortedTables.set(element, table);
    return table;
  }

  /** @param {HTMLElement} element */
  constructor(element) {
    this.#number = findAll(document, ".table").indexOf(element);
    this.#body = findOne(element, "tbody");
    this.headings = findAll(element, "th");
    this.titles = this.headings.map((heading) => heading.textContent ?? "");
    /** In the order in which they were written. */
    this.rows = findAll(element, "tbody > tr");
    this.#allRows = Number(element.dataset.rows ?? this.rows.length);
    this.#names = this.rows.map((row) =>
      Array.from(row.querySelectorAll(".name"), (cell) => cell.textContent?.toLowerCase()).join(
        " ",
      ),
    );

    this.#noun = element.closest(".totals") ? "total" : "row";
    element.classList.toggle("short", this.rows.length <= MAX_UNBOXED_ROWS);
    findAll(element, "td.long").forEach(breakAtSlashes);
    const title = element.closest("figure")?.querySelector("h3")?.textContent;
    findOne(element, "table").setAttribute("aria-label", title ?? sectionTitle(element));
    this.#input.setAttribute("aria-label", "Filter the rows");
    this.#input.hidden = this.rows.length <= MAX_UNFILTERED_ROWS;
    this.tools = htmlNode("div", { class: "tools" }, this.#input, this.#count);
    element.prepend(this.tools);
    this.#input.addEventListener("input", () => {
      remember({ [`filter${this.#number}`]: this.#input.value });
      this.#filter();
    });
    this.headings.forEach((heading, column) => {
      heading.querySelector("button")?.addEventListener("click", () => this.#sortBy(column));
    });
    followAddress(() => this.#recall());
  }

  /**
   * Call it after a change to the figures.
   * @param {boolean[] | undefined} kept Which rows are in the selection, if there is one.
   * @param {number | undefined} rankedBy
   */
  narrow(kept, rankedBy) {
    this.#kept = kept;
    this.#rankedBy = rankedBy;
    this.#sort();
    this.#filter();
  }

  #recall() {
    const [text, direction] = recall(`sort${this.#number}`).split("-");
    const column = parseIndex(text, this.headings.length);
    this.#order = column === undefined ? undefined : { column, ascending: direction === "up" };
    this.#input.value = this.#input.hidden ? "" : recall(`filter${this.#number}`);
    this.#sort();
    this.#filter();
  }

  /** @param {number} column */
  #sortBy(column) {
    const byName = this.headings[column].classList.contains("name");
    const ascending = this.#order?.column === column ? !this.#order.ascending : byName;
    this.#order = { column, ascending };
    remember({ [`sort${this.#number}`]: `${column}-${ascending ? "up" : "down"}` });
    this.#sort();
    this.onChange();
  }

  #sort() {
    const { column, ascending } = this.#order ?? { column: this.#rankedBy, ascending: false };
    const rows = column === undefined ? this.rows : this.#sorted(column, ascending ? 1 : -1);
    const present = Array.from(this.#body.children);
    if (rows.some((row, i) => row !== present[i])) {
      const focused = document.activeElement;
      this.#body.replaceChildren(...rows);
      if (focused instanceof HTMLElement) focused.focus({ preventScroll: true });
    }
    for (const heading of this.headings) heading.removeAttribute("aria-sort");
    if (!this.#order) return;
    const direction = ascending ? "ascending" : "descending";
    this.headings[this.#order.column].setAttribute("aria-sort", direction);
  }

  /**
   * Numbers sort by their value, and cells without one come last in both directions.
   * @param {number} column
   * @param {number} sign
   */
  #sorted(column, sign) {
    const byName = this.headings[column].classList.contains("name");
    const collator = new Intl.Collator(undefined, { numeric: true });
    const entries = this.rows.map((row) => {
      const cell = row.children[column];
      const value = parseFloat(cell.getAttribute("data-value") ?? "");
      return { row, text: cell.textContent ?? "", value };
    });
    entries.sort((a, b) => {
      if (byName) return sign * collator.compare(a.text, b.text);
      return Number(isNaN(a.value)) - Number(isNaN(b.value)) || sign * (a.value - b.value) || 0;
    });
    return entries.map((entry) => entry.row);
  }

  /** A row matches if each word is somewhere in its names. */
  #filter() {
    const words = this.#input.value.toLowerCase().split(/\s+/).filter(Boolean);
    let kept = 0;
    let shown = 0;
    this.rows.forEach((row, i) => {
      const isKept = this.#kept?.[i] ?? true;
      const shows = isKept && words.every((word) => this.#names[i].includes(word));
      if (row.hidden === shows) row.hidden = !shows;
      kept += Number(isKept);
      shown += Number(shows);
    });
    this.#count.value = this.#countText(words.length > 0, shown, kept);
    this.onChange();
  }

  /**
   * @param {boolean} filtered
   * @param {number} shown
   * @param {number} kept
   */
  #countText(filtered, shown, kept) {
    const listed = this.#allRows > this.rows.length ? `listed ${this.#noun}` : this.#noun;
    const all = formatCount(this.rows.length, listed);
    if (!filtered) return this.#kept ? `${formatCount(kept)} of ${all} in the selection` : "";
    const among = this.#kept ? `${formatCount(kept, listed)} in the selection` : all;
    return shown === 0 ? `No matches among ${among}` : `${formatCount(shown)} of ${among}`;
  }
}

enhance(".table", (element) => SortedTable.of(element));
