import type { Verdict } from './work.js';

interface Ran {
  command: string;
  passed: boolean;
  output: string;
  /** Set if it was stopped early, because it is known to hang at this commit. */
  hungAt?: string;
  refusedHosts?: string[];
}

/** An output this long may have lost its start, so its first line may be half of one. */
const PERHAPS_CUT = 19_000;
const SUCCESS =
  /^\W*(?:ok|pass(?:ed)?|run|skip(?:ped)?)\b|[✓✔√]|\b(?:ok|passed)\W*(?:\d|$)|^[.s]+(?: +\[.*)?$/i;
const TROUBLE = /fail|error|panic|not ok/i;

/** What may be said of each check, from its results on the change and on the base. */
export function verdictsOf(change: Ran[], base: { commit: string; results: Ran[] }): Verdict[] {
  return change.map(({ command, passed, output, hungAt, refusedHosts }) => {
    if (passed) return { result: 'passed', command };
    if (hungAt) return { result: 'not-waited-for', command, output, baseCommit: hungAt };
    const before = base.results.find((each) => each.command === command);
    const failure = { command, output, ...(refusedHosts && { refusedHosts }) };
    if (!before || before.passed) return { result: 'failed', ...failure };
    return {
      result: 'fails-on-base',
      ...failure,
      baseCommit: before.hungAt ?? base.commit,
      baseOutput: before.output,
      hasNewFailures: hasNewFailures(output, before.output),
    };
  });
}

/**
 * Whether a line that does not tell of success comes more often than on the base. It knows no tool's
 * format, so it errs towards yes: that costs one repair run, and changes nothing that is reported.
 */
export function hasNewFailures(output: string, baseOutput: string): boolean {
  const allowed = new Map<string, number>();
  for (const line of linesOf(baseOutput)) allowed.set(line, (allowed.get(line) ?? 0) + 1);
  return linesOf(output).some((line) => {
    const left = allowed.get(line) ?? 0;
    allowed.set(line, left - 1);
    return left <= 0 && (TROUBLE.test(line) || !SUCCESS.test(line));
  });
}

/** Without what differs from one run to the next: colours, folders, addresses, times and counts. */
export function linesOf(output: string): string[] {
  return output
    .split('\n')
    .slice(output.length >= PERHAPS_CUT ? 1 : 0)
    .map((line) =>
      line
        .slice(0, 500)
        .replace(/\p{Cc}\[[\d;]*m/gu, '')
        .replace(/\d{4}-\d\d-\d\dT[\d:.,]+Z?|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/gi, '0')
        .replace(/(?<![\w.])\/[^\s:'"()]+/g, '/PATH')
        .replace(/\b(?:0x[\da-f]+|(?=[a-f]*\d)[\da-f]{7,})\b/gi, '0')
        .replace(/(?<![\w])\d[\d.,]*(?: ?(?:[mµn]?s|m|min)\b)?/g, '0')
        .replace(/\s+/g, ' ')
        .trim(),
    )
    .filter((line) => /\p{L}/u.test(line));
}
