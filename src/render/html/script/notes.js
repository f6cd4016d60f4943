// Keeps each option in a sentence on one line. A browser would break "--max-keys" at any hyphen.

enhance(".notes, .losses, .verdict, .finding, section > p, .totals > p", (note) => {
  const texts = [note, ...findAll(note, ":not(.option)")].flatMap((it) => [...it.childNodes]);
  for (const text of texts) {
    const parts = text instanceof Text ? text.data.split(/(--[a-z][a-z-]{0,24})/) : [];
    if (parts.length < 2) continue;
    const option = (/** @type {string} */ name) => htmlNode("span", { class: "option" }, name);
    text.replaceWith(...parts.map((part, i) => (i % 2 === 1 ? option(part) : part)));
  }
});
