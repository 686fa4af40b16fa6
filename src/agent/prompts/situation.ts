import { shorten } from '../../text/cut.js';
import { paragraphs } from '../../text/paragraphs.js';
import { commandList, data, describe, failedCommand, type Brief } from './parts.js';

const MAX_BACKGROUND_CHARACTERS = 100_000;
const MAX_HOSTS = 40;

export interface Situation {
  /** For a new session on a pull request, which has seen nothing of what led to it. */
  background?: Brief & { baseBranch: string };
  commit: string;
  /** Whether the worktree holds work from an earlier run that has not been published. */
  unfinished: boolean;
  /** The checks that failed on the base when they were last run there. */
  failingOnBase: string[];
  setupFailure?: { command: string; output: string };
  /** In a private repository: the hosts that may be reached, and those that earlier jobs were refused. */
  network?: { allowed: string[]; refused: string[] };
  leftOut: string[];
  lastError?: string;
}

/** Follows each task's prompt, since the worktree may not be as the session remembers it. */
export function situation(now: Situation): string {
  const { background, commit, failingOnBase, setupFailure, leftOut, lastError } = now;
  return paragraphs(
    background && '# Background',
    background && describe(withinLimit(background)),
    background && `\`git diff origin/${background.baseBranch}...HEAD\` shows the change so far.`,
    '# The worktree',
    now.unfinished
      ? `It holds unpublished work on top of ${commit}. Look at that first, and carry on from it.`
      : `It stands at ${commit}. Any earlier work that is not in that commit is gone on purpose.`,
    setupFailure && `It could not be set up. ${failedCommand(setupFailure)}`,
    failingOnBase.length > 0 &&
      `These last failed here before any change, perhaps for want of Docker: ${commandList(failingOnBase)}.
Add no failure to them. Fix those that they have only if that is your task.`,
    now.network && networkRules(now.network),
    leftOut.length > 0 &&
      data(
        'No commit has these files, so `git add` any that belong in the change',
        leftOut.join('\n'),
      ),
    lastError && data('What went wrong with the last try', lastError),
  );
}

function networkRules({ allowed, refused }: NonNullable<Situation['network']>): string {
  const list = (hosts: string[]) => commandList(hosts.slice(0, MAX_HOSTS)) || 'none';
  return `This repository is private, so the proxy answers 403 for every host but those that its setup and
checks use. So far those are: ${list(allowed)}. Hosts that it has refused: ${list(refused)}.
Look for no way round it. If the work needs another host, name that in your answer, for a maintainer to allow.`;
}

/** Background is not the task, so the oldest comments, and then the text's end, can go. */
function withinLimit({ text, comments, ...brief }: Brief): Brief {
  const body = shorten(text?.body ?? '', MAX_BACKGROUND_CHARACTERS);
  let room = MAX_BACKGROUND_CHARACTERS - body.length;
  const latest = comments.toReversed().filter((comment) => (room -= comment.body.length) >= 0);
  return { ...brief, text: text && { ...text, body }, comments: latest.reverse() };
}
