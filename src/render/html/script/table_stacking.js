// A table that does not fit gives each row several lines, with a label on each figure. So no number
// is cut off at the edge.

/** @param {HTMLElement} element The element of the class `table`. */
function stackIfTooWide(element) {
  const box = findOne(element, ".scroll");
  if (box.scrollWidth <= box.clientWidth) return;
  const { rows, titles } = SortedTable.of(element);
  for (const row of rows) {
    Array.from(row.children, (cell, i) => cell.setAttribute("data-label", titles[i] ?? ""));
  }
  element.classList.add("stacked");
}

enhance(".table", (element) => {
  let width = 0;
  const fit = () => {
    if (element.clientWidth === width) return;
    width = element.clientWidth;
    element.classList.remove("stacked");
    stackIfTooWide(element);
  };
  // The tools are as wide as the table, and stacking does not change their size.
  new ResizeObserver(fit).observe(SortedTable.of(element).tools);
});
