import cliTruncate from 'cli-truncate';
import picocolors from 'picocolors';
import wrapAnsi from 'wrap-ansi';
import { plainText } from '../text/characters.js';
import { cut, shorten } from '../text/cut.js';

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
 * Visible characters that take one column each. Most text has no others, and is then spared the
 * cleaning and the measuring, which are a hundred times slower than the rest of the display.
 */
const SIMPLE = /^[\n -~\u00c0-\u024f\u2010-\u2027\u2190-\u2193\u2500-\u257f\u00b7\u2713\u2717]*$/;

/** Others' text, with nothing left in it that a terminal would act on. */
export function inert(text: string): string {
  const spaced = text.replaceAll('\t', '  ');
  return SIMPLE.test(spaced) ? spaced : plainText(spaced);
}

/** Makes any text one inert line of at most `width` columns. */
export function fit(text: string, width: number): string {
  const room = Math.max(1, Number.isFinite(width) ? width : UNBOUNDED_LINE);
  const line = inert(cut(text, 4 * room + 100))
    .replace(/\s+/g, ' ')
    .trim();
  return SIMPLE.test(line) ? shorten(line, room) : cliTruncate(line, room);
}

/** Makes any text inert lines of at most `width` columns. */
export function wrap(text: string, width: number): string[] {
  const lines = inert(text).trimEnd().split('\n');
  if (!Number.isFinite(width)) return lines;
  const room = Math.max(width, 10);
  return lines.flatMap((line) =>
    SIMPLE.test(line)
      ? wrapSimple(line, room)
      : wrapAnsi(line, room, { hard: true, trim: false }).split('\n'),
  );
}

function wrapSimple(line: string, width: number): string[] {
  const rows = [];
  let start = 0;
  while (line.length - start > width) {
    const space = line.slice(start, start + width + 1).lastIndexOf(' ');
    rows.push(line.slice(start, start + (space > 0 ? space : width)));
    start += space > 0 ? space + 1 : width;
  }
  rows.push(line.slice(start));
  return rows;
}

export function dollars(usd: number): string {
  return usd > 0 && usd < 0.005 ? '<$0.01' : `$${usd.toFixed(2)}`;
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
