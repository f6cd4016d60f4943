// What a reader sees on a page. The tests call these functions in the browser. Apart from
// scrolling, they change nothing: all input comes through the browser's pointer and keyboard.
"use strict";

/** @param {Element} element */
function isShown(element) {
  const box = element.getBoundingClientRect();
  return (
    (box.width > 0 || box.height > 0) &&
    getComputedStyle(element).visibility === "visible" &&
    !element.closest("details:not([open]) > :not(summary)")
  );
}

/**
 * @param {Element} element
 * @returns {string} Its visible text, with one space for any white space.
 */
function textOf(element) {
  const text = element instanceof HTMLElement ? element.innerText : element.textContent;
  return (text ?? "").replace(/\s+/g, " ").trim();
}

/** @param {string} selector */
function shown(selector) {
  return [...document.querySelectorAll(selector)].filter(isShown);
}

/** @param {string} selector */
function texts(selector) {
  return shown(selector).map(textOf);
}

/**
 * @param {string} selector
 * @param {string} text
 * @returns {Element} The first that shows exactly `text`, or else the first that includes it.
 */
function find(selector, text) {
  const all = shown(selector);
  const found =
    (text && all.find((each) => textOf(each) === text)) ||
    all.find((each) => textOf(each).includes(text));
  if (!found) throw new Error(`the page shows no ${selector} with "${text}"`);
  return found;
}

/**
 * @param {string} selector
 * @param {string} text
 * @param {boolean} reveal Whether to scroll to it first, if it is not in the window.
 */
function boxOf(selector, text, reveal) {
  const element = find(selector, text);
  const before = element.getBoundingClientRect();
  const margin = innerHeight / 3; // A bar may stick to an edge of the window.
  if (reveal && (before.top < margin || before.bottom > innerHeight - margin)) {
    element.scrollIntoView({ block: "center", behavior: "auto" });
  }
  const { left, top, width, height } = element.getBoundingClientRect();
  return { left, top, width, height };
}

/**
 * @param {string} selector
 * @returns {Record<string, string>[]} The rows that the first such table shows, by its headings.
 */
function rowsOf(selector) {
  const table = /** @type {HTMLTableElement} */ (find(selector, ""));
  const headings = [...table.rows[0].cells].map((cell) => cell.firstChild?.textContent);
  return [...table.tBodies[0].rows]
    .filter(isShown)
    .map((row) => Object.fromEntries([...row.cells].map((cell, i) => [headings[i], textOf(cell)])));
}

/**
 * @param {string} selector
 * @returns {string} What a field holds.
 */
function valueIn(selector) {
  return /** @type {HTMLInputElement} */ (find(selector, "")).value;
}

/** @param {string} selector */
function hasFocus(selector) {
  return document.activeElement?.matches(selector) ?? false;
}

/** @param {string} selector Gives whether all such elements come before the one with the focus. */
function isBeforeFocus(selector) {
  const position = (/** @type {Element} */ it) =>
    document.activeElement?.compareDocumentPosition(it) ?? 0;
  return shown(selector).every((it) => position(it) & Node.DOCUMENT_POSITION_PRECEDING);
}

/**
 * @param {string} selector
 * @param {string} property
 */
function styleOf(selector, property) {
  return getComputedStyle(find(selector, "")).getPropertyValue(property);
}

/** Resolves once the page is ready, and the browser has drawn what the last input changed. */
async function drawn() {
  do await new Promise(requestAnimationFrame);
  while (document.querySelector("[aria-busy=true]"));
  await new Promise(requestAnimationFrame);
}

/**
 * @param {Range} figure
 * @param {Element} parent
 * @returns {boolean} Whether it is broken over two lines, or lies past an edge that hides it.
 */
function isCut(figure, parent) {
  const pieces = [...figure.getClientRects()].filter((piece) => piece.width > 0);
  if (pieces.length === 0) return false;
  if (pieces.some((piece) => piece.top >= pieces[0].bottom - 2)) return true;
  const { left, right } = figure.getBoundingClientRect();
  for (let box = /** @type {Element | null} */ (parent); box; box = box.parentElement) {
    if (getComputedStyle(box).overflowX === "visible" && box.parentElement) continue;
    const edges = box.getBoundingClientRect();
    // Text for screen readers is in a box of one pixel.
    if (edges.width <= 1) return false;
    if (left < edges.left - 1 || right > edges.right + 1) return true;
  }
  return false;
}

/** The visible pieces of text. */
function textNodes() {
  const all = [];
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  for (let node = walker.nextNode(); node; node = walker.nextNode()) {
    const [parent, text] = [node.parentElement, node.textContent ?? ""];
    if (parent && text.trim() && isShown(parent)) all.push({ node, parent, text });
  }
  return all;
}

/** @returns {string[]} The numbers, each with its unit, that cannot be read whole. */
function cutFigures() {
  const cut = [];
  for (const { node, parent, text } of textNodes()) {
    for (const match of text.matchAll(/(?<![^\s(])[-+−]?\d[\d,.]*[a-z%]{0,2}(?![^\s),])/g)) {
      const figure = document.createRange();
      figure.setStart(node, match.index ?? 0);
      figure.setEnd(node, (match.index ?? 0) + match[0].length);
      if (isCut(figure, parent)) cut.push(`${match[0]} in ${parent.tagName}`);
    }
  }
  return cut;
}

/** @type {Map<string, number[]>} */
const knownColours = new Map();

/**
 * @param {string} colour In any notation of CSS.
 * @returns {number[]} Red, green, blue and opacity, from 0 to 1.
 */
function channelsOf(colour) {
  const known = knownColours.get(colour);
  if (known) return known;
  const pen = /** @type {CanvasRenderingContext2D} */ (
    document.createElement("canvas").getContext("2d")
  );
  pen.fillStyle = colour;
  pen.fillRect(0, 0, 1, 1);
  const channels = [...pen.getImageData(0, 0, 1, 1).data].map((byte) => byte / 255);
  knownColours.set(colour, channels);
  return channels;
}

/**
 * As WCAG defines it.
 * @param {string} colour
 */
function luminanceOf(colour) {
  const [red, green, blue] = channelsOf(colour).map((part) =>
    part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4,
  );
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
}

/**
 * @param {Element | null} element
 * @returns {string} The nearest opaque colour behind it.
 */
function backgroundOf(element) {
  if (!element) return "white";
  const frame = element.matches(".frame") && element.querySelector("rect");
  const colour = frame ? getComputedStyle(frame).fill : getComputedStyle(element).backgroundColor;
  return channelsOf(colour)[3] === 1 ? colour : backgroundOf(element.parentElement);
}

/**
 * From 1 to 21, as WCAG defines it.
 * @param {Element} element Its text, or in SVG its fill, is held against its background.
 */
function contrastOf(element) {
  const { color, fill } = getComputedStyle(element);
  const ink = element instanceof SVGElement ? fill : color;
  const [a, b] = [ink, backgroundOf(element)].map((each) => luminanceOf(each) + 0.05);
  return Math.max(a / b, b / a);
}

/** @param {string} selector Gives the contrast of the match that reaches highest. */
function contrastOfHighest(selector) {
  const top = (/** @type {Element} */ element) => element.getBoundingClientRect().top;
  return contrastOf(shown(selector).sort((a, b) => top(a) - top(b))[0]);
}

/** @returns {string[]} The texts whose contrast is below WCAG's least for normal text. */
function faintTexts() {
  const leastContrast = 4.5;
  return textNodes()
    .filter(({ parent }) => !parent.matches(":disabled") && contrastOf(parent) < leastContrast)
    .map(({ text }) => text);
}

/** @returns {string[]} The labels of charts that run into each other. */
function collidingLabels() {
  const letterHeight = 10; // The box of a text is higher than its letters.
  const labels = shown(".chart text").map((it) => ({ it, box: it.getBoundingClientRect() }));
  return labels.flatMap(({ it, box: a }, i) =>
    labels
      .slice(0, i)
      .filter(({ box: b }) => a.left < b.right && b.left < a.right)
      .filter(({ box: b }) => Math.abs(a.top - b.top) < letterHeight)
      .map((other) => `${textOf(other.it)} and ${textOf(it)}`),
  );
}

/** @returns {string[]} All that is on the page, and cannot be read. */
function illegible() {
  return [
    ...cutFigures().map((it) => `cut: ${it}`),
    ...faintTexts().map((it) => `faint: ${it}`),
    ...collidingLabels().map((it) => `colliding: ${it}`),
  ];
}

/** @returns {string[]} What is wrong with any page, whatever it shows. */
function faults() {
  const found = performance.getEntriesByType("resource").map(({ name }) => `requested ${name}`);
  // The traced names of the tests have the tag <u>, which no page uses.
  for (const element of document.querySelectorAll("u, [src], [href]:not([href^='#'])")) {
    found.push(`has the element ${element.outerHTML.slice(0, 100)}`);
  }
  const { scrollWidth, clientWidth } = document.documentElement;
  if (scrollWidth > clientWidth) found.push(`is ${scrollWidth} pixels wide, in ${clientWidth}`);
  const slip = document.body?.innerText.match(/.{0,40}\b(NaN|undefined|Infinity)\b.{0,40}/);
  if (slip) found.push(`says "${slip[0]}"`);
  return found;
}
