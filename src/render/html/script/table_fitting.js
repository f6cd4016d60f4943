// Fits a table to its box, so that no number is cut off at the edge.

/**
 * The classes that are tried in turn: less padding with names that wrap, no small histograms, and
 * last several lines for each row, with a label on each figure.
 */
const TABLE_FITS = ["tight", "shapeless", "stacked"];

/** @param {HTMLElement} element The element of the class `table`. */
function fitTable(element) {
  const box = findOne(element, ".scroll");
  const { rows, titles, headings } = SortedTable.of(element);
  for (const fit of TABLE_FITS) {
    if (box.scrollWidth <= box.clientWidth) return;
    if (rows[0]?.querySelector(".shape")) headings.at(-1)?.classList.add("shape-title");
    for (const row of fit === "stacked" ? rows : []) {
      Array.from(row.children, (cell, i) => cell.setAttribute("data-label", titles[i] ?? ""));
    }
    element.classList.add(fit);
  }
}

enhance(".table", (element) => {
  let width = 0;
  const refit = () => {
    if (element.clientWidth === width) return;
    width = element.clientWidth;
    element.classList.remove(...TABLE_FITS);
    fitTable(element);
  };
  // The tools are as wide as the table, and fitting does not change their size.
  new ResizeObserver(refit).observe(SortedTable.of(element).tools);
});
