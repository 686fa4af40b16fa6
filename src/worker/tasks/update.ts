import { summaryAnswer } from '../../agent/answers.js';
import { conflictPrompt } from '../../agent/prompts/mend.js';
import { startMerge } from '../../git/merge.js';
import { codeSpan, inertText } from '../../text/inert.js';
import { makeChange } from '../change.js';
import { present } from '../origin.js';
import { Later, step, TURN, type Step, type Task } from '../task.js';
import { answered, commandId, nextTopic, requests, type View } from '../view.js';

export function updateRule(view: View): Step | undefined {
  const { pull, settings } = view.snapshot;
  if (!pull) return undefined;
  const asked = requests(view, 'update').map((comment) => commandId(comment, 'update'));
  const conflict = `conflict:${pull.head.slice(0, 12)}`;
  const unasked = settings.resolveConflicts && pull.conflicting && !answered(view).has(conflict);
  if (asked.length === 0 && !unasked) return undefined;
  const answers = pull.conflicting ? [...asked, conflict] : asked;
  return step(update, unasked ? 'it conflicts' : 'a maintainer asked', {
    answers,
    baseBranch: pull.baseBranch,
  });
}

const update: Task<{ answers: string[]; baseBranch: string }> = {
  name: 'merge the base',
  turn: TURN.openPull,
  paid: true,
  fresh: true,
  perform(context, { answers, baseBranch }) {
    const topic = nextTopic(context, 'update');
    const name = codeSpan(baseBranch);
    const result = (text: string, claimsChange = true) => ({
      message: `Merge ${baseBranch} into this branch\n\nThis brings the pull request up to date.`,
      replies: [{ topic, answers, text, claimsChange }],
    });
    return makeChange(context, {
      task: update.name,
      topic,
      answers,
      async prepare({ origin, workspace }, change) {
        if (change.onto !== context.snapshot.pull?.head) throw new Later('the branch has moved');
        const tip = present(await origin.branch(baseBranch, 'base'));
        if (await origin.mirror.isAncestor(tip, change.base)) {
          return result(`This branch already has all of ${name}.`, false);
        }
        change.merge = await startMerge(workspace.worktree, change.base, tip);
        change.baseline = tip;
        const clean = change.merge.conflicts.length === 0;
        return clean ? result(`I merged ${name} in, with no conflicts.`) : undefined;
      },
      ask: (_, { merge }) => ({
        prompt: conflictPrompt(baseBranch, merge?.conflicts ?? []),
        schema: summaryAnswer,
      }),
      accept: ({ text }) =>
        result(`I merged ${name} in, and resolved conflicts:\n\n${inertText(text)}`),
    });
  },
};
