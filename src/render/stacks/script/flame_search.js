// Finds frames by function and file, among all frames and not only those that are drawn.

/**
 * Which labels a word matches. It is looked for as it stands, since names are full of brackets and
 * stars. Only a word that no label has, and that looks like a regular expression, is tried as one.
 * @param {FlameTree} tree
 * @param {string} word
 */
function labelsWith(tree, word) {
  // Every file is under some /usr/lib or /home, so folders count only for a word with a slash.
  const texts = tree.labels.map(({ text, file, kind }, i) => {
    if (i === tree.label[0]) return [];
    const place = word.includes("/") ? file : file.slice(file.lastIndexOf("/") + 1);
    return kind === LEFT_OUT ? [place] : [text, place];
  });
  const lower = word.toLowerCase();
  const literal = texts.map((both) => both.some((text) => text.toLowerCase().includes(lower)));
  if (literal.includes(true) || !/[|^$\\]|\.[*+]/.test(word)) return literal;
  try {
    // An empty alternative, as in "read|" while it is being typed, would match everything.
    const pattern = new RegExp(word.replace(/^\|+|\|+$/g, "") || "\\|", "i");
    return texts.map((both) => both.some((text) => text !== "" && pattern.test(text)));
  } catch {
    return literal;
  }
}

/**
 * @typedef {object} Matches
 * @property {boolean[]} labels Whether each label has all the words.
 * @property {number[]} outermost The matches that are in no other match, the widest first.
 * @property {boolean} partial Some left-out frames are in no match, and their functions might be.
 */

/**
 * @param {FlameTree} tree
 * @param {string} query
 * @returns {Matches | null} Null for a query of no words.
 */
function findFrames(tree, query) {
  const words = query.split(/\s+/).filter((word) => word !== "");
  if (words.length === 0) return null;
  const byWord = words.map((word) => labelsWith(tree, word));
  const labels = tree.labels.map((_, i) => byWord.every((matches) => matches[i]));
  const outermost = [];
  let partial = false;
  for (let frame = 1; frame < tree.label.length; ) {
    const matches = labels[tree.label[frame]];
    if (matches) outermost.push(frame);
    else partial ||= tree.labelOf(frame).kind === LEFT_OUT;
    frame = matches ? tree.end[frame] : frame + 1;
  }
  outermost.sort((a, b) => tree.width[b] - tree.width[a]);
  return { labels, outermost, partial };
}
