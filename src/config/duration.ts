import parse from 'parse-duration';

// The library skips what it cannot read, so that `1h junk` would pass for an hour.
const DURATION =
  /^(?:\d+(?:\.\d+)? ?(?:ms|s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?) ?)+$/i;

/** Node fires a longer timer at once. */
const LONGEST_DAYS = 24;

/** Reads `90s`, `2m`, `1h30m`, `500ms` or `0` as milliseconds. */
export function parseDuration(text: string): number {
  const written = text.trim();
  if (written === '0') return 0;
  if (/^\d+(?:\.\d+)?$/.test(written)) {
    throw new Error(`"${written}" needs a unit, such as ${written}s or ${written}m`);
  }
  const ms = DURATION.test(written) ? parse(written) : null;
  if (ms === null) {
    throw new Error(`${JSON.stringify(written)} is not a duration such as 90s, 2m or 1h30m`);
  }
  if (ms > LONGEST_DAYS * 86_400_000) {
    throw new Error(`"${written}" is longer than the limit of ${LONGEST_DAYS} days`);
  }
  return Math.round(ms);
}
