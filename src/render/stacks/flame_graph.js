// Zoom and search for the flame graph whose <svg> holds this script.
(() => {
  "use strict";
  const graph = document.currentScript?.closest("svg");
  const search = graph?.querySelector("input");
  const reset = graph?.querySelector("button");
  const matched = graph?.querySelector("output");
  const details = graph?.querySelector(".details");
  if (!graph || !search || !reset || !matched || !details) return;

  /** @typedef {{node: Element, name: string, start: number, end: number, depth: number}} Frame */
  /** @type {Frame[]} Each before its callees, and from left to right. */
  const frames = Array.from(graph.querySelectorAll(".frame"), (node) => {
    const [start, end, depth] = (node.getAttribute("data-span") ?? "").split(" ").map(Number);
    return { node, name: node.querySelector("text")?.textContent ?? "", start, end, depth };
  });
  if (frames.length === 0) return;
  const root = frames[0];

  /** @param {Frame} focus */
  const zoom = (focus) => {
    const scale = 100 / (focus.end - focus.start);
    for (const { node, start, end, depth } of frames) {
      const left = Math.max(start, focus.start);
      const width = Math.max(Math.min(end, focus.end) - left, 0) * scale;
      node.setAttribute("x", `${(left - focus.start) * scale}%`);
      node.setAttribute("width", `${width}%`);
      node.classList.toggle("caller", depth < focus.depth);
      node.classList.toggle("narrow", width < 1.5);
    }
    reset.disabled = focus === root;
  };

  /** @param {string} text @returns {(name: string) => boolean} */
  const matcher = (text) => {
    const literal = (/** @type {string} */ name) => name.toLowerCase().includes(text.toLowerCase());
    try {
      const pattern = new RegExp(text, "i");
      return (name) => literal(name) || pattern.test(name);
    } catch {
      return literal;
    }
  };

  const highlight = () => {
    const matches = matcher(search.value);
    let covered = 0;
    let reached = 0;
    for (const frame of frames) {
      const found = search.value !== "" && frame !== root && matches(frame.name);
      frame.node.classList.toggle("found", found);
      // A match inside another one is counted already.
      if (found && frame.start >= reached) {
        covered += frame.end - frame.start;
        reached = frame.end;
      }
    }
    matched.value = search.value && `${((100 * covered) / root.end).toFixed(1)}% matched`;
  };

  for (const frame of frames) {
    frame.node.addEventListener("click", () => zoom(frame));
    frame.node.addEventListener("mouseenter", () => {
      details.textContent = frame.node.querySelector("title")?.textContent ?? "";
    });
  }
  reset.addEventListener("click", () => zoom(root));
  search.addEventListener("input", highlight);
})();
