// Folds and unfolds the whole tree of --explain. Each line folds without a script.

enhance(".tree", (tree) => {
  const folds = Array.from(tree.querySelectorAll("details"));
  if (folds.length < 2) return;
  const unfold = buttonNode("Unfold all", () => folds.forEach((fold) => (fold.open = true)));
  const fold = buttonNode("Fold all", () => folds.forEach((fold, i) => (fold.open = i === 0)));
  tree.before(htmlNode("div", { class: "tools" }, unfold, fold));
});
