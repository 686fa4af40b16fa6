import { implementAnswer } from '../../agent/answers.js';
import { implementPrompt } from '../../agent/prompts/implement.js';
import { commitMessage } from '../../text/commit-message.js';
import { inertText } from '../../text/inert.js';
import { templateKinds } from '../../text/pull-body.js';
import { briefOf, makeChange } from '../change.js';
import { say } from '../say.js';
import { TURN, type Task } from '../task.js';
import { nextTopic } from '../view.js';

const OPENINGS = {
  question: 'I have a question',
  declined: 'I think this should not be done as it stands',
};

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
