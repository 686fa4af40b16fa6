import { readCommands, type Names, type Said } from './commands.js';
import { visibleText } from './visible.js';
import type { Effort } from './work-limit.js';

/** `body` is as a reader sees it. */
export type ReadText = Said & { body: string };

export function readText(markdown: string, names: Names, effort: Effort): ReadText {
  const body = visibleText(markdown, effort);
  return { body, ...readCommands(body, names, effort) };
}
