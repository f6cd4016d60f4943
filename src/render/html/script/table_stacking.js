// In a narrow window, a table that does not fit gives each row several lines, with a label on each
// figure. So no number is cut off at the edge.

/** A wider table keeps its columns, and scrolls. */
const MAX_STACKED_WIDTH = 720;

enhance(".table", (element) => {
  const table = SortedTable.of(element);
  const box = findOne(element, ".scroll");
  let width = 0;
  const fit = () => {
    if (element.clientWidth === width) return;
    width = element.clientWidth;
    element.classList.remove("stacked");
    if (width > MAX_STACKED_WIDTH || box.scrollWidth <= box.clientWidth) return;
    for (const row of table.rows) {
      Array.from(row.children, (cell, i) => cell.setAttribute("data-label", table.titles[i] ?? ""));
    }
    element.classList.add("stacked");
  };
  // The tools are as wide as the table, and stacking does not change their size.
  new ResizeObserver(fit).observe(findOne(element, ".tools"));
});
