import { data, describe, paragraphs, type Brief } from './parts.js';

export interface Situation {
  /** For a new session on a pull request, which has seen nothing of what led to it. */
  background?: Brief & { trunk: string };
  base: string;
  /** Whether the worktree holds work from an earlier run that has not been published. */
  unfinished: boolean;
  setback?: string;
}

/** Follows each task's prompt, since the worktree may not be as the session remembers it. */
export function situation({ background, base, unfinished, setback }: Situation): string {
  return paragraphs(
    background && '# Background',
    background && describe(background),
    background && `\`git diff origin/${background.trunk}...HEAD\` shows the pull request so far.`,
    '# The worktree',
    unfinished
      ? `It holds unpublished work on top of ${base}. Look at that first, and carry on from it.`
      : `It stands at ${base}. Any earlier work that is not in that commit is gone on purpose.`,
    setback && data('What went wrong with the last try', setback),
  );
}
