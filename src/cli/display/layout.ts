import type picocolors from 'picocolors';
import stringWidth from 'string-width';
import { plainText } from '../../text/characters.js';
import { cut } from '../../text/cut.js';

export type Colors = ReturnType<typeof picocolors.createColors>;

export interface Look {
  /** `Infinity` when the output is not a terminal. */
  width: number;
  colors: Colors;
  verbose: boolean;
}

/** How much of a long line is worth showing where there is no width to fit. */
const UNBOUNDED_LINE = 200;

/**
 * Runs of anything but the common visible characters that take one column each. Only these need
 * cleaning and measuring, which are far slower than the rest of the display.
 */
const UNUSUAL = /[^\n -~\u00c0-\u024f\u0400-\u045f\u2010-\u2027\u2190-\u2193\u2500-\u257f·›✓✗]+/g;

/** Others' text, with nothing left in it that a terminal would act on. */
export function inert(text: string): string {
  const spaced = text.replaceAll('\t', '  ');
  return spaced.search(UNUSUAL) < 0 ? spaced : plainText(spaced);
}

export function columnsOf(line: string): number {
  let columns = line.length;
  for (const run of line.match(UNUSUAL) ?? []) columns += stringWidth(run) - run.length;
  return columns;
}

/** Makes any text one inert line of at most `width` columns. */
export function fit(text: string, width: number): string {
  const room = Math.max(1, Number.isFinite(width) ? width : UNBOUNDED_LINE);
  const line = inert(cut(text, 4 * room + 100))
    .replace(/\s{2,}|\n/g, ' ')
    .trim();
  const start = startOf(line, room);
  return start === line ? line : `${startOf(start, room - 1)}…`;
}

/** Makes any text inert lines of at most `width` columns, broken between words where it can be. */
export function wrap(text: string, width: number): string[] {
  const lines = inert(text).trimEnd().split('\n');
  return Number.isFinite(width)
    ? lines.flatMap((line) => rowsOf(line, Math.max(width, 10)))
    : lines;
}

function rowsOf(line: string, width: number): string[] {
  const rows = [];
  let rest = line;
  for (let row; (row = startOf(rest, width)) !== rest;) {
    const space = rest[row.length] === ' ' ? row.length : row.lastIndexOf(' ');
    rows.push(space > 0 ? row.slice(0, space) : row);
    rest = rest.slice(space > 0 ? space + 1 : row.length);
  }
  return [...rows, rest];
}

/** As much of the line as fits. */
function startOf(line: string, width: number): string {
  let start = line.length > width ? cut(line, width) : line;
  for (let excess; (excess = columnsOf(start) - width) > 0;) {
    start = cut(start, start.length - Math.ceil(excess / 2));
  }
  return start;
}

export function duration(ms: number): string {
  const seconds = Math.floor(ms / 1000);
  const two = (value: number) => String(Math.floor(value) % 60).padStart(2, '0');
  if (seconds < 60) return `${seconds}s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m${two(seconds)}s`;
  return `${Math.floor(seconds / 3600)}h${two(seconds / 60)}m`;
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}
