import type { Change } from '../../core/record.js';
import { inertText } from '../../text/inert.js';
import { labelAgain } from '../holds.js';
import { say } from '../say.js';
import type { Task } from '../task.js';

/** Says once why a change cannot go on. Only an issue with no pull request counts as failed. */
export const giveUp: Task<Change> = {
  name: 'give up',
  perform(context, change) {
    const { item, services } = context;
    const { label } = services.settings;
    const { text: problem = '', keep } = change.problem ?? {};
    const why = inertText(problem, 10_000);
    if (item.pull && !keep) {
      const text = `I could not ${change.task}, and pushed nothing:\n\n${why}\n\nAsk again in a new comment to retry.`;
      say(context, change.topic, { text, answers: change.answers });
      item.change = undefined;
      return;
    }

    if (item.pull) {
      const text = `${why}\n\nThe work is kept. Once that is put right, ${labelAgain(label)}.`;
      say(context, 'blocked', { text });
    } else {
      const text = `I could not finish this:\n\n${why}\n\nAny work so far is kept. To retry, apply the \`${label}\` label again.`;
      say(context, 'failed', { text });
      services.store.state.usedAttempts[item.attempt.id] = services.now();
      Object.assign(item, { phase: 'failed', labelsOwed: 'failed' });
    }
    // The next attempt hands the work back to the agent, with what went wrong.
    Object.assign(change, {
      stage: 'working',
      setback: problem,
      problem: undefined,
      result: undefined,
    });
  },
};
