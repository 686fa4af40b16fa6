import type { Assignment } from '../../core/events.js';
import { ActionError } from '../../core/failures.js';
import { commentOn, nextTopic } from '../../core/view.js';
import type { Context } from '../context.js';

/** A task may put its run off for this long, or for this many polls if that is shorter. */
const MAX_WAIT_MS = 5 * 60_000;
const MAX_WAIT_POLLS = 10;

/** The assignment as its task wants it after a closer look. Undefined if it needs no run after all. */
export async function prepare(context: Context, assignment: Assignment) {
  const { item, snapshot, services, github, repository, now, pollMs } = context;
  const task = services.tasks.find(({ id }) => id === assignment.task);
  if (!task?.prepare) return assignment;

  const waited = now() - (item.failures.run?.since ?? now());
  const prepared = await task.prepare({
    ...{ item, snapshot, ...assignment },
    mayWait: waited < Math.min(MAX_WAIT_MS, MAX_WAIT_POLLS * pollMs),
    readJobLog: (jobId) => github.readJobLog(repository, jobId),
  });
  if ('wait' in prepared) throw new ActionError('early', prepared.wait);
  if ('answers' in prepared) return { ...assignment, answers: prepared.answers };
  context.log.info('It has been looked at before, so there is no run');
  const words = { text: '', answers: prepared.needless };
  const comment = commentOn(context, nextTopic(context, 'no-run'), words);
  await context.emit({ type: 'comment-queued', comment });
  return undefined;
}
