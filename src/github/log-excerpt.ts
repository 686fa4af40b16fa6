import { stripVTControlCharacters } from 'node:util';

const LINE_LENGTH = 400;
const BEFORE = 10;
const AFTER = 25;
/** How many lines are kept around the first signs of failure, and from the failed step's end. */
const SIGN_LINES = 150;
const LAST_LINES = 60;

const TIMESTAMP = /^\uFEFF?\d{4}-\d\d-\d\dT[\d:.]+Z /;
const SIGN =
  /--- FAIL|^\s*FAIL\b|\[FAIL|FAILED\b|^panic:|##\[error\]|\b\w*Error: |\berror( TS\d+)?: |^\s*● /;
const STEP_FAILED = '##[error]Process completed with exit code';

/** Picks the lines around a failure out of a CI log of any size. What follows it is teardown. */
export async function failureExcerpt(log: AsyncIterable<string>): Promise<string> {
  const kept = new Map<number, string>();
  const recent: [number, string][] = [];
  let keepUntil = -1;
  let number = 0;
  for await (const batch of lineBatches(log)) {
    for (const raw of batch) {
      const start = raw.slice(0, LINE_LENGTH).replace(TIMESTAMP, '');
      const line = start.includes('\x1b') ? stripVTControlCharacters(start) : start;
      recent.push([++number, line]);
      if (recent.length > LAST_LINES) recent.shift();
      if (line.startsWith(STEP_FAILED)) return render([...kept, ...recent]);
      if (kept.size >= SIGN_LINES) continue;
      if (SIGN.test(line)) {
        keepUntil = number + AFTER;
        for (const entry of recent.slice(-BEFORE - 1)) kept.set(...entry);
      } else if (number <= keepUntil) {
        kept.set(number, line);
      }
    }
  }
  return render([...kept, ...recent]);
}

async function* lineBatches(log: AsyncIterable<string>): AsyncIterable<string[]> {
  let rest = '';
  for await (const chunk of log) {
    const lines = (rest + chunk).split(/\r?\n/);
    rest = (lines.pop() ?? '').slice(0, LINE_LENGTH);
    yield lines;
  }
  if (rest) yield [rest];
}

function render(entries: [number, string][]): string {
  const lines = new Map(entries.sort(([one], [other]) => one - other));
  return [...lines]
    .map(([number, line]) => (number === 1 || lines.has(number - 1) ? line : `[…]\n${line}`))
    .join('\n');
}
