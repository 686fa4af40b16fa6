import { implementAnswer } from '../../agent/answers.js';
import { implementPrompt } from '../../agent/prompts/implement.js';
import type { Change } from '../../core/record.js';
import { commitMessage } from '../../text/commit-message.js';
import { inertText } from '../../text/inert.js';
import { templateKinds } from '../../text/pull-body.js';
import { briefOf, makeChange } from '../change.js';
import { hasIssueMoney } from '../holds.js';
import { say } from '../say.js';
import { TURN, type Task } from '../task.js';
import { nextTopic, type View } from '../view.js';

const OPENINGS = {
  question: 'I have a question',
  declined: 'I think this should not be done as it stands',
};

/** So that a lively issue still gets its pull request. */
const MAX_RUNS_FOR_COMMENTS = 3;

/** Whether a maintainer has said more since the agent was asked, and there is still room to listen. */
export function missedComments(view: View, change: Change): boolean {
  const { subject } = view.snapshot;
  const open = !view.item.pull && !change.tournament && !change.rounds && !!subject.text;
  if (!open || change.runs >= MAX_RUNS_FOR_COMMENTS || !hasIssueMoney(view)) return false;
  return subject.comments.some(
    ({ id, bot, wantsAnswer }) => wantsAnswer && !bot && !change.answers.includes(id),
  );
}

export const implement: Task = {
  name: 'implement',
  turn: TURN.newIssue,
  paid: true,
  fresh: true,
  perform(context) {
    const { item, snapshot } = context;
    item.phase = 'implementing';
    item.status ??= {};
    context.nudge();
    const answers = snapshot.subject.comments.map(({ id }) => id);
    return makeChange(context, {
      task: implement.name,
      topic: 'implement',
      answers,
      async ask(bench) {
        const { template } = await bench.origin.project();
        const schema = implementAnswer(templateKinds(template));
        return { prompt: implementPrompt(briefOf(snapshot), template), schema };
      },
      accept({ outcome, message, kind = '', body, releaseNote, ...answer }, _, change) {
        if (outcome === 'done') {
          const title = answer.title.trim() || item.title;
          return {
            message: commitMessage({ subject: title, body: `This is for issue #${item.number}.` }),
            proposal: { title, body, kind, releaseNote },
            replies: [],
          };
        }
        change.runs = 0;
        const text = `${OPENINGS[outcome]}:\n\n${inertText(message)}\n\nA maintainer's reply here resumes the work.`;
        return say(context, nextTopic(context, 'question'), { text, answers });
      },
    });
  },
};
