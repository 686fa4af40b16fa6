import { z } from 'zod';
import { data } from '../agent/prompts/parts.js';
import { answered, baseBranchOf, nextTopic } from '../core/view.js';
import type { Result } from '../core/work.js';
import { mergeMessage } from '../text/commit-message.js';
import { codeSpan, inertText } from '../text/inert.js';
import { paragraphs } from '../text/paragraphs.js';
import type { Run, Task } from './task.js';

const CONFLICT = 'conflict:';
const NO_CONFLICT = 'no-conflict:';

const answer = z.object({ text: z.string().describe('What you did, in a few sentences') });

/** Merges the base branch into a pull request: with git alone if it can, and else with the agent. */
export const update: Task<z.infer<typeof answer>> = {
  id: 'update',
  verb: 'merge the base',
  on: 'pull',
  command: 'update',
  setting: { key: 'resolve-conflicts', description: 'Resolve conflicts without being asked' },
  reads: 'conflicts',
  needsCurrentHead: true,

  trigger(view, { asked, switchedOn }) {
    const { pull } = view.snapshot;
    if (!pull) return undefined;
    const conflict = `${CONFLICT}${pull.head.slice(0, 12)}`;
    const stale = `${NO_CONFLICT}${pull.head.slice(0, 12)}:${pull.baseTip?.slice(0, 12)}`;
    const done = answered(view);
    const unasked = switchedOn && pull.conflicting && !done.has(conflict);
    if (asked.length === 0 && !unasked) return undefined;
    if (asked.length === 0 && done.has(stale)) {
      // A real conflict that comes next would leave the fingerprint as it is.
      return { why: 'GitHub still shows a conflict that is gone', recheck: true, quiet: true };
    }
    const answers = pull.conflicting ? [...asked, conflict, stale] : asked;
    const run = { topic: nextTopic(view, 'update'), answers };
    return { why: unasked ? 'it conflicts' : 'a maintainer asked', run };
  },

  mergesBase(run, found) {
    if (found === 'no-conflicts')
      return resultOf(run, `I merged ${nameOf(run)} in, with no conflicts.`);
    // Just after a push, GitHub may still report the conflict that it has resolved. This head may
    // yet meet a real one, so all that is noted is that it has none with this commit of the base.
    const answers = run.answers.filter((id) => !id.startsWith(CONFLICT));
    const isAsked = answers.some((id) => !id.startsWith(NO_CONFLICT));
    const text = isAsked ? `This branch already has all of ${nameOf(run)}.` : '';
    return resultOf({ ...run, answers }, text, false);
  },

  prompt: (run) =>
    paragraphs(
      `A merge of ${nameOf(run)} into the pull request is under way in the worktree. Resolve its
conflicts so that the intent of both sides survives, and undo nothing that came from the base. Do
not abort the merge or rebase.`,
      data('The files in conflict', run.conflicts.join('\n')),
    ),

  schema: () => answer,

  accept({ text }, run) {
    const resolved = run.conflicts.length > 0 ? ', and resolved conflicts' : '';
    const [first] = run.previous?.replies[0]?.text.split('\n') ?? [];
    const opening = first
      ? paragraphs(first, 'A check then failed, and I had a look at it:')
      : `I merged ${nameOf(run)} in${resolved}.`;
    const result = resultOf(run, paragraphs(opening, inertText(text)));
    return { result, take: 'all' };
  },
};

const nameOf = ({ snapshot }: Run) => codeSpan(baseBranchOf(snapshot));

function resultOf({ snapshot, topic, answers }: Run, text: string, claimsChange = true): Result {
  const message = mergeMessage(baseBranchOf(snapshot));
  return { message, replies: [{ topic, answers, text, claimsChange }] };
}
