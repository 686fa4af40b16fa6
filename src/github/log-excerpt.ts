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
const ERROR = '##[error]';
const STEP_FAILED = `${ERROR}Process completed with exit code`;
const STEP_BEGAN = /^(?:##\[group\]Run |Post job cleanup\.)/;
/** Of more failed steps than this, those in the middle are left out. */
const MAX_STEPS = 6;
const MAX_CHARACTERS = 36_000;

type Line = [number: number, text: string];

/** The lines since the last step that failed: those around a sign of failure, and the last few. */
class Stretch {
  readonly signs = new Map<number, string>();
  readonly recent: Line[] = [];
  hasError = false;
  private keepUntil = -1;

  add(number: number, line: string): void {
    this.recent.push([number, line]);
    if (this.recent.length > LAST_LINES) this.recent.shift();
    this.hasError ||= line.startsWith(ERROR);
    if (this.signs.size >= SIGN_LINES) return;
    if (SIGN.test(line)) {
      this.keepUntil = number + AFTER;
      for (const entry of this.recent.slice(-BEFORE - 1)) this.signs.set(...entry);
    } else if (number <= this.keepUntil) {
      this.signs.set(number, line);
    }
  }
}

/**
 * Picks the lines around each failure out of a CI log of any size. A step with `continue-on-error`
 * logs its failure like any other, so the first need not be the one that failed the job.
 */
export async function failureExcerpt(log: AsyncIterable<string>): Promise<string> {
  const failed: Line[][] = [];
  let stretch = new Stretch();
  const endStretch = () => {
    failed.push([...stretch.signs, ...stretch.recent]);
    if (failed.length > MAX_STEPS) failed.splice(MAX_STEPS / 2, 1);
    stretch = new Stretch();
  };
  let number = 0;
  for await (const batch of lineBatches(log)) {
    for (const raw of batch) {
      const start = raw.slice(0, LINE_LENGTH).replace(TIMESTAMP, '');
      const line = start.includes('\x1b') ? stripVTControlCharacters(start) : start;
      if (STEP_BEGAN.test(line)) {
        // An action that fails logs an error, and no exit code.
        if (stretch.hasError) endStretch();
        // What a step that passed has printed must not crowd out the next one's failure.
        else if (stretch.signs.size > SIGN_LINES / 2) stretch.signs.clear();
      }
      stretch.add(++number, line);
      if (line.startsWith(STEP_FAILED)) endStretch();
    }
  }
  // What follows the last failure is teardown, unless it too shows signs of one.
  if (stretch.hasError || failed.length === 0) endStretch();
  else if (stretch.signs.size > 0) failed.push([...stretch.signs]);
  return failed.map((lines) => shorten(render(lines), MAX_CHARACTERS / failed.length)).join('\n');
}

/** The lines of an excerpt that tell how the job failed: each sign, and each failed step's last words. */
export function gistOf(excerpt: string): string {
  const gist: string[] = [];
  let step: string[] = [];
  for (const line of excerpt.split('\n')) {
    // A step opens with its command and its environment, which name the commit and the run.
    step = STEP_BEGAN.test(line) || line === '##[endgroup]' ? [] : [...step.slice(-BEFORE), line];
    if (line.startsWith(ERROR)) gist.push(...step);
    else if (SIGN.test(line)) gist.push(line);
  }
  return [...gist, ...(excerpt.includes(ERROR) ? [] : step)].join('\n');
}

/** Keeps both ends, since the first failure is at one and the summary at the other. */
function shorten(text: string, limit: number): string {
  return text.length > limit ? `${text.slice(0, limit / 2)}\n[…]\n${text.slice(-limit / 2)}` : text;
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

function render(entries: Line[]): string {
  const lines = new Map(entries.sort(([one], [other]) => one - other));
  return [...lines]
    .map(([number, line]) => (number === 1 || lines.has(number - 1) ? line : `[…]\n${line}`))
    .join('\n');
}
