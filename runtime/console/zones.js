// Wall clocks of time zones. A wall-clock time is written `2027-03-14T09:00:00`.

const dayMs = 86_400_000;

/**
 * Throws a RangeError for a zone that the browser does not know.
 * @param {number} time
 * @param {string} zone
 */
export function wallTime(time, zone) {
  // Swedish writes times as ISO 8601 does.
  return new Date(time).toLocaleString("sv-SE", { timeZone: zone }).replace(" ", "T");
}

/**
 * When a zone's clocks first show a time. Undefined if they skip it, or if there is no such time.
 * @param {string} wall
 * @param {string} zone
 */
export function instantOf(wall, zone) {
  const asUtc = Date.parse(`${wall}Z`);
  if (Number.isNaN(asUtc)) return undefined;
  return [asUtc - dayMs, asUtc + dayMs]
    .map((near) => asUtc - (Date.parse(`${wallTime(near, zone)}Z`) - near))
    .find((time) => wallTime(time, zone) === wall);
}
