// Connects the parts of a latency report to one selection.

/** @param {LatencyData} data */
function connectLatency(data) {
  const selection = new ReportSelection(data);
  const summaries = findAll(document, ".summary[data-target]").map(
    (it) => new Summary(it, selection),
  );
  const scale = data.scaleOf(data.series);
  const tables = findAll(document, "[data-follows] :is(.totals, .rows)").map(
    (element) => new RowTable(element, selection, scale),
  );
  const bar = new SelectionBar(selection);
  selection.onChange(() => {
    for (const part of [...summaries, ...tables]) part.update();
    const chips = tables.flatMap((table) => table.chips());
    bar.update(chips, summaries);
    // The new figures can be wider than the old.
    if (!selection.isEmpty) findAll(document, "[data-follows] .table").forEach(fitTable);
  });
  const sizeOf = (/** @type {number | undefined} */ key) =>
    tables.find((table) => table.key === key)?.size ?? 0;
  const totals = Array.from({ length: data.keys }, (_, key) => sizeOf(key));
  followAddress(() => selection.recall(sizeOf(undefined), totals));
}

enhance('script[data-kind="latency"]', async () => {
  const main = findOne(document, "main");
  main.setAttribute("aria-busy", "true");
  try {
    connectLatency(await LatencyData.load());
  } catch (error) {
    const note = "This browser could not draw the charts. They need one from mid-2023 or later.";
    findOne(main, "header").after(htmlNode("ul", { class: "notes" }, htmlNode("li", {}, note)));
    throw error;
  } finally {
    main.removeAttribute("aria-busy");
  }
});

// One table of totals shows at a time.
enhance("[data-follows] > .choices", (choices) => {
  const buttons = findAll(choices, "button");
  const tables = findAll(choices.parentElement ?? choices, ".totals");
  /** @param {number} chosen */
  const show = (chosen) => {
    buttons.forEach((button, i) => button.setAttribute("aria-pressed", `${i === chosen}`));
    tables.forEach((table, i) => (table.hidden = i !== chosen));
  };
  buttons.forEach((button, i) => {
    button.addEventListener("click", () => {
      remember({ totals: i || undefined });
      show(i);
    });
  });
  followAddress(() => show(parseIndex(recall("totals"), buttons.length) ?? 0));
});
