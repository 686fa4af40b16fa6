import type { Event } from '../core/events.js';
import type { WorkAt } from '../core/work.js';
import { statusOf } from '../github/connection.js';
import { pushBranch } from './branch.js';
import type { PublishContext, Publisher } from './publisher.js';
import { repliesTo } from './replies.js';
import { describePull, isReady } from './reports.js';
import { writeAtMostOnce } from './write-at-most-once.js';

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
  const { item, snapshot, repository, github } = context;
  const wanted = { ...text, head: item.branch, base: snapshot.trunk.branch, draft: !isReady(work) };
  try {
    const pull = await writeAtMostOnce(context, 'pull', () => github.openPull(repository, wanted));
    return { type: 'announced', pull, comments: [] };
  } catch (error) {
    // After an earlier try, the one that exists may be ours, and the next snapshot shows it.
    const exists = statusOf(error) === 422 && /already exists/.test(String(error));
    if (!exists || 'pull' in item.unconfirmedWrites) throw error;
    const reason = `GitHub would not open a pull request from \`${item.branch}\`: ${String(error)}`;
    return { type: 'work-failed', reason, mendable: true };
  }
}
