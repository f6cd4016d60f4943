// Sorts and filters the tables. The page can be read without it.

/**
 * Numbers sort by their value, and cells without one come last in both directions.
 * @param {HTMLTableElement} table
 * @param {HTMLTableCellElement} heading
 */
function sortBy(table, heading) {
  const byName = heading.classList.contains("name");
  const previous = heading.getAttribute("aria-sort");
  const ascending = previous ? previous === "descending" : byName;
  const sign = ascending ? 1 : -1;
  const collator = new Intl.Collator(undefined, { numeric: true });
  const entries = [...table.tBodies[0].rows].map((row) => {
    const cell = row.cells[heading.cellIndex];
    return { row, text: cell.textContent ?? "", value: Number(cell.dataset.value) };
  });
  entries.sort((a, b) => {
    if (byName) return sign * collator.compare(a.text, b.text);
    return Number(isNaN(a.value)) - Number(isNaN(b.value)) || sign * (a.value - b.value);
  });
  table.tBodies[0].append(...entries.map((entry) => entry.row));
  for (const other of table.querySelectorAll("th")) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", ascending ? "ascending" : "descending");
}

/**
 * @param {HTMLTableElement} table
 * @param {string} wanted
 */
function filterBy(table, wanted) {
  for (const row of table.tBodies[0].rows) {
    const names = [...row.querySelectorAll(".name")].map((cell) => cell.textContent).join(" ");
    row.hidden = !names.toLowerCase().includes(wanted.toLowerCase());
  }
}

enhance("table", (table) => {
  if (!(table instanceof HTMLTableElement)) return;
  for (const heading of table.querySelectorAll("th")) {
    heading.querySelector("button")?.addEventListener("click", () => sortBy(table, heading));
  }
  const input = table.closest(".table")?.querySelector("input");
  input?.addEventListener("input", () => filterBy(table, input.value));
});
