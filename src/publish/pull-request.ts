import type { Event } from '../core/events.js';
import type { WorkAt } from '../core/work.js';
import { outlastLag } from '../git/lag.js';
import { statusOf } from '../github/connection.js';
import type { NewPull } from '../github/writes.js';
import { pushBranch } from './branch.js';
import type { PublishContext, Publisher } from './publisher.js';
import { repliesTo } from './replies.js';
import { describePull, isReady } from './reports.js';
import { writeAtMostOnce } from './write-at-most-once.js';

/** What a 422 says of a branch that git has taken, and that the API does not know yet. */
const UNKNOWN_HEAD =
  /"field":"head"|head sha can't be blank|head ref must be a branch|refs are readable/i;

/** Pushes to the pull request's own branch, opens it, and replies in it. */
export function pullRequest(context: PublishContext): Publisher {
  return {
    startingPoint: (pullHead) => Promise.resolve(pullHead),
    push: (work) => pushBranch(context, work),
    async announce(work) {
      const { template } = work.result.proposal ? await (await context.remote()).project() : {};
      const text = describePull(work, { issue: context.item.number, template, author: 'bot' });
      if (text) return open(context, work, text);
      return { type: 'announced', comments: repliesTo(context, work, { draft: false }) };
    },
  };
}

async function open(
  context: PublishContext,
  work: WorkAt<'reporting'>,
  text: { title: string; body: string },
): Promise<Event> {
  const { item, snapshot } = context;
  const wanted = { ...text, head: item.branch, base: snapshot.trunk.branch, draft: !isReady(work) };
  try {
    const pull = await writeAtMostOnce(context, 'pull', () => openOnceSeen(context, wanted));
    return { type: 'announced', pull, comments: [] };
  } catch (error) {
    // After an earlier try, the one that exists may be ours, and the next snapshot shows it.
    const exists = statusOf(error) === 422 && /already exists/.test(String(error));
    if (!exists || 'pull' in item.unconfirmedWrites) throw error;
    const reason = `GitHub would not open a pull request from \`${item.branch}\`: ${String(error)}`;
    return { type: 'work-failed', reason, mendable: true };
  }
}

/** A 422 shows that nothing was opened, so it is safe to send again. */
async function openOnceSeen({ github, repository, signal }: PublishContext, wanted: NewPull) {
  const answer = await outlastLag(
    () => github.openPull(repository, wanted).catch((error: unknown) => ({ error })),
    (each) =>
      'error' in each && statusOf(each.error) === 422 && UNKNOWN_HEAD.test(String(each.error)),
    signal,
  );
  if ('error' in answer) throw answer.error;
  return answer;
}
