// What the reader has chosen is kept after the # of the page's address. So it lasts through a
// reload and a visit to another page, and can be sent to someone who has the same file.

/** @param {string} name */
function recall(name) {
  return new URLSearchParams(location.hash.slice(1)).get(name) ?? "";
}

/**
 * A whole number below `limit`, if the address has one.
 * @param {string} text
 * @param {number} limit
 */
function parseIndex(text, limit) {
  return /^\d+$/.test(text) && Number(text) < limit ? Number(text) : undefined;
}

/** @param {Record<string, string | number | undefined>} choices An empty one is forgotten. */
function remember(choices) {
  const all = new URLSearchParams(location.hash.slice(1));
  for (const [name, value] of Object.entries(choices)) {
    if (value === undefined || value === "") all.delete(name);
    else all.set(name, `${value}`);
  }
  const query = all.toString();
  try {
    history.replaceState(null, "", location.href.split("#")[0] + (query && `#${query}`));
  } catch {
    // A page in a sandboxed frame cannot change its address. It works, but forgets.
  }
}

/**
 * Calls `apply` now, and whenever the reader changes the address.
 * @param {() => void} apply
 */
function followAddress(apply) {
  addEventListener("hashchange", apply);
  apply();
}
