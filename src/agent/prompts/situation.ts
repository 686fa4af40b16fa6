import { shorten } from '../../text/cut.js';
import { data, describe, paragraphs, type Brief } from './parts.js';

const MAX_BACKGROUND_CHARACTERS = 100_000;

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
    background && describe(withinLimit(background)),
    background && `\`git diff origin/${background.trunk}...HEAD\` shows the pull request so far.`,
    '# The worktree',
    unfinished
      ? `It holds unpublished work on top of ${base}. Look at that first, and carry on from it.`
      : `It stands at ${base}. Any earlier work that is not in that commit is gone on purpose.`,
    setback && data('What went wrong with the last try', setback),
  );
}

/** Background is not the task, so the oldest comments, and then the text's end, can go. */
function withinLimit({ text, comments, ...brief }: Brief): Brief {
  const body = shorten(text?.body ?? '', MAX_BACKGROUND_CHARACTERS);
  let room = MAX_BACKGROUND_CHARACTERS - body.length;
  const latest = comments.toReversed().filter((comment) => (room -= comment.body.length) >= 0);
  return { ...brief, text: text && { ...text, body }, comments: latest.reverse() };
}
