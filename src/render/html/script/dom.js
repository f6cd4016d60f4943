// Finding and making elements. Text goes in only as text nodes, never as markup.
//
// The files of this folder share one scope, in the order of their names. So at its top level a
// file only declares things, and calls enhance().

/**
 * Calls `setUp` for each element that matches, once all files have been read. An error in one
 * file's `setUp` does not stop the others.
 * @param {string} selector
 * @param {(element: HTMLElement) => void} setUp
 */
function enhance(selector, setUp) {
  document.addEventListener("DOMContentLoaded", () => findAll(document, selector).forEach(setUp));
}

/**
 * @param {ParentNode} parent
 * @param {string} selector
 * @returns {HTMLElement[]}
 */
function findAll(parent, selector) {
  return Array.from(parent.querySelectorAll(selector));
}

/**
 * An element that the page's writer always puts there.
 * @param {ParentNode} parent
 * @param {string} selector
 * @returns {HTMLElement}
 */
function findOne(parent, selector) {
  const found = parent.querySelector(selector);
  if (!(found instanceof HTMLElement)) throw new Error(`the page lacks ${selector}`);
  return found;
}

/**
 * What html::data_block() wrote within `parent`.
 * @param {ParentNode} parent
 * @param {string} kind
 * @returns {any}
 */
function readData(parent, kind) {
  return JSON.parse(findOne(parent, `script[data-kind="${kind}"]`).textContent ?? "");
}

/**
 * The heading of the section that holds `element`, without its subtitle.
 * @param {Element} element
 */
function sectionTitle(element) {
  return element.closest("section")?.querySelector("h2")?.firstChild?.textContent?.trim() ?? "";
}

/** @typedef {Record<string, string | number>} Attributes */

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
function fillElement(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, `${value}`);
  element.append(...children);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
function htmlNode(tag, attributes = {}, ...children) {
  return fillElement(document.createElement(tag), attributes, children);
}

/**
 * @param {string} label
 * @param {() => void} action
 */
function buttonNode(label, action) {
  const button = htmlNode("button", { class: "button", type: "button" }, label);
  button.addEventListener("click", action);
  return button;
}

/**
 * @param {number} value
 * @param {number} low
 * @param {number} high
 */
function clamp(value, low, high) {
  return Math.min(Math.max(value, low), high);
}
