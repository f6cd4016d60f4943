// Draws the frames that are wide enough to see at the present zoom. The root is at the top, so that
// the wide frames are next to the controls however deep the deepest stack is.

/** In pixels. */
const ROW_HEIGHT = matchMedia("(pointer: coarse)").matches ? 28 : 20;
const NARROWEST_FRAME = 1;
const NARROWEST_CAPTION = 24;
/** The room around a caption, and the width of a common letter. */
const CAPTION_MARGIN = 6;
const LETTER_WIDTH = 7;
/** The view is as high as the frames of this share need. Narrower ones that go deeper scroll. */
const NARROWEST_IN_VIEW = 0.005;
/** More would make a zoom slow, so the narrowest are then not drawn. */
const MAX_DRAWN = 4000;
/** How many of its callers are scrolled into view with the frame that is zoomed. */
const CALLERS_IN_VIEW = 3;

/**
 * @param {Element} parent
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 */
function addShape(parent, tag, attributes) {
  const shape = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, String(value));
  return parent.appendChild(shape);
}

/**
 * @param {string} text
 * @param {number} pixels
 */
function fitCaption(text, pixels) {
  const room = Math.floor((pixels - CAPTION_MARGIN) / LETTER_WIDTH);
  return text.length <= room ? text : `${Array.from(text).slice(0, room - 1).join("")}…`;
}

class FlameView {
  /**
   * @param {HTMLElement} port What scrolls.
   * @param {FlameTree} tree
   * @param {FlameWords} words
   */
  constructor(port, tree, words) {
    this.port = port;
    this.canvas = /** @type {SVGSVGElement} */ (port.querySelector("svg"));
    this.tree = tree;
    this.words = words;
    /** The frame that fills the width. */
    this.zoomed = 0;
    this.rows = 0;
    /** @type {boolean[]} Which labels a search has found. */
    this.found = [];
    this.cursor = addShape(this.canvas, "rect", { class: "flame-cursor" });
  }

  /**
   * In pixels.
   * @param {number} frame
   */
  widthOf(frame) {
    return Math.min(this.tree.width[frame] / this.tree.width[this.zoomed], 1) * this.port.clientWidth;
  }

  /** @param {number} frame */
  boxOf(frame) {
    const { start, width, depth } = this.tree;
    const scale = 100 / width[this.zoomed];
    const [x, across] = frame <= this.zoomed ? [0, 100] : [(start[frame] - start[this.zoomed]) * scale, width[frame] * scale];
    return { x: `${x}%`, y: depth[frame] * ROW_HEIGHT, width: `${across}%`, height: ROW_HEIGHT };
  }

  /** @param {number} pixels The width of the graph. */
  framesToDraw(pixels) {
    const { width, end, caller } = this.tree;
    const least = (width[this.zoomed] * NARROWEST_FRAME) / pixels;
    const frames = [];
    for (let frame = this.zoomed; frame < end[this.zoomed]; ) {
      const wide = width[frame] >= least;
      if (wide) frames.push(frame);
      frame = wide ? frame + 1 : end[frame];
    }
    if (frames.length > MAX_DRAWN) frames.sort((a, b) => width[b] - width[a] || a - b).length = MAX_DRAWN;
    for (let frame = this.zoomed; frame !== 0; frame = caller[frame]) frames.push(caller[frame]);
    return frames;
  }

  draw() {
    const { tree, words, zoomed } = this;
    const pixels = this.port.clientWidth;
    this.canvas.replaceChildren();
    this.rows = 0;
    let wideRows = 0;
    for (const frame of this.framesToDraw(pixels)) {
      const classes = `frame${frame < zoomed ? " caller" : ""}${this.found[tree.label[frame]] ? " found" : ""}`;
      // An element of its own clips the caption to the frame.
      const box = addShape(this.canvas, "svg", { ...this.boxOf(frame), class: classes, "data-frame": frame });
      addShape(box, "rect", { width: "100%", height: "100%", fill: words.colour(frame) });
      const share = Math.min(tree.width[frame] / tree.width[zoomed], 1);
      if (share * pixels >= NARROWEST_CAPTION) {
        const caption = addShape(box, "text", { x: 3, y: ROW_HEIGHT / 2 + 4 });
        caption.textContent = fitCaption(words.caption(frame), share * pixels);
      }
      this.rows = Math.max(this.rows, tree.depth[frame] + 1);
      if (share >= NARROWEST_IN_VIEW) wideRows = Math.max(wideRows, tree.depth[frame] + 1);
    }
    this.port.style.setProperty("--wide-rows", `${(wideRows + 1.5) * ROW_HEIGHT}px`);
    this.canvas.setAttribute("height", String(this.rows * ROW_HEIGHT));
  }

  /** @param {number} frame */
  zoom(frame) {
    this.zoomed = frame;
    this.draw();
    this.port.scrollTop = (this.tree.depth[frame] - CALLERS_IN_VIEW) * ROW_HEIGHT;
  }

  /**
   * Outlines a frame, also one that is too narrow to be drawn.
   * @param {number} frame
   */
  mark(frame) {
    for (const [name, value] of Object.entries(this.boxOf(frame))) this.cursor.setAttribute(name, String(value));
    this.canvas.append(this.cursor);
    this.rows = Math.max(this.rows, this.tree.depth[frame] + 1);
    this.canvas.setAttribute("height", String(this.rows * ROW_HEIGHT));
  }

  /** @param {number} frame */
  scrollTo(frame) {
    const top = this.tree.depth[frame] * ROW_HEIGHT;
    const least = top + 2 * ROW_HEIGHT - this.port.clientHeight;
    this.port.scrollTop = Math.min(Math.max(this.port.scrollTop, least), top - ROW_HEIGHT);
  }
}
