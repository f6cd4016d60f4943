// In a comparison's table of rows, charts the row that the reader selects.

enhance(".overlays", (element) => {
  const table = findOne(element, ".table");
  const picked = findOne(element, ".picked");
  const { rows } = SortedTable.of(table);
  const label = "Latency before and after, for the selected row";
  const chart = new HistogramChart(findOne(picked, ".histogram"), label);
  /** @param {number | undefined} row */
  const show = (row) => {
    picker.mark(row);
    picked.hidden = row === undefined;
    if (row === undefined) return;
    const { before, after } = findOne(rows[row], "td").dataset;
    findOne(picked, "h3").textContent = picker.labels[row];
    chart.overlay(Calls.parse(before), Calls.parse(after));
  };
  /** @param {number | undefined} row */
  const pick = (row) => {
    remember({ row });
    show(row);
    picked.scrollIntoView({ block: "nearest" });
  };
  const picker = new RowPicker(table, pick);
  element.addEventListener("keydown", ({ key, target }) => {
    if (key === "Escape" && !(target instanceof HTMLInputElement)) pick(undefined);
  });
  followAddress(() => show(parseIndex(recall("row"), rows.length)));
});
