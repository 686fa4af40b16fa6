import picocolors from 'picocolors';
import { wrap, type Look } from './layout.js';

/** A command's output, where that is lines of text and not a stream of events. */
export interface Page extends Look {
  print(lines: string[]): void;
}

export function pageOn(output: NodeJS.WritableStream & { columns?: number }, color: boolean): Page {
  // A reader such as `head` may leave early.
  output.on('error', () => {});
  return {
    width: output.columns || Infinity,
    colors: picocolors.createColors(color),
    verbose: false,
    print: (lines) => void output.write(`${lines.join('\n')}\n`),
  };
}

/** Any text as inert lines, all of them behind a margin. */
export function inset(text: string, margin: number, { width }: Look): string[] {
  return wrap(text, width - margin).map((line) => (' '.repeat(margin) + line).trimEnd());
}
