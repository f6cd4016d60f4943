// Keeps each option in a note on one line. A browser would break "--max-keys" at any hyphen.

enhance(".notes li, .losses li", (note) => {
  const text = note.lastChild;
  if (!(text instanceof Text)) return;
  const parts = text.data.split(/(--[a-z][a-z-]{0,24})/);
  text.replaceWith(...parts.map((part, i) => (i % 2 === 1 ? htmlNode("code", {}, part) : part)));
});
