// Numbers as text. Each function gives what the C++ function of the same name gives.

/**
 * Like toFixed(), but an exact half goes to the even digit, as in C++.
 * @param {number} value
 * @param {number} decimals
 */
function formatFixed(value, decimals) {
  const halves = value * 2 ** (decimals + 1);
  if (halves % 2 !== 1) return value.toFixed(decimals);
  const below = Math.floor(value * 10 ** decimals);
  return ((below + (below % 2)) / 10 ** decimals).toFixed(decimals);
}

/**
 * "1,043", or with a noun "1 call" and "1,043 calls".
 * @param {number} count
 * @param {string} [noun]
 */
function formatCount(count, noun) {
  const digits = count.toFixed(0).replace(/\B(?=(\d{3})+$)/g, ",");
  return noun ? `${digits} ${noun}${count === 1 ? "" : "s"}` : digits;
}

/**
 * Divides `value` by `step` for each further unit, until it is below `limit`.
 * @param {number} value
 * @param {string[]} units
 * @param {number} step
 * @param {number} limit
 * @returns {[number, string]}
 */
function inLargestUnit(value, units, step, limit) {
  let unit = 0;
  for (; unit + 1 < units.length && value >= limit; ++unit) value /= step;
  return [value, units[unit]];
}

/**
 * "870ns", "4.6us", "122us", "1.5s".
 * @param {number} ns
 */
function formatNs(ns) {
  if (ns < 1000) return `${Math.floor(ns)}ns`;
  const [value, unit] = inLargestUnit(ns / 1000, ["us", "ms", "s"], 1000, 999.5);
  return formatFixed(value, value < 9.95 ? 1 : 0) + unit;
}

/**
 * An edge between buckets: "250ns", "512us", "1.02ms".
 * @param {number} ns
 */
function formatEdge(ns) {
  const [value, unit] = inLargestUnit(ns, ["ns", "us", "ms", "s"], 1000, 1000);
  return Number(formatFixed(value, value < 10 ? 2 : value < 100 ? 1 : 0)) + unit;
}

/**
 * "12%", "0.4%". Only none is "0%", and only all is "100%".
 * @param {number} share
 */
function formatShare(share) {
  const hundredths = share * 100;
  if (share <= 0) return "0%";
  if (hundredths < 0.05) return "<0.1%";
  if (share < 1 && hundredths >= 99.95) return ">99.9%";
  const fine = hundredths < 9.95 || (hundredths >= 99.5 && share < 1);
  return `${formatFixed(hundredths, fine ? 1 : 0)}%`;
}

/**
 * "10.0 s", "0.042 s".
 * @param {number} seconds
 */
function formatSeconds(seconds) {
  return `${formatFixed(seconds, seconds < 0.9995 ? 3 : 1)} s`;
}

/**
 * The time of day in UTC: "03:04:05", or "03:04:05.678".
 * @param {number} ms Since 1970.
 * @param {boolean} withFraction
 */
function formatClock(ms, withFraction) {
  return new Date(ms).toISOString().slice(-13, withFraction ? -1 : -5);
}
