import { ActionError } from '../core/failures.js';
import type { WorkAt } from '../core/work.js';
import type { PublishContext, PushOutcome } from './publisher.js';
import type { Remote } from './remote.js';
import { writeAtMostOnce } from './write-at-most-once.js';

/** The snapshot does not show this yet. Other rules name the queue too, and those do not pass. */
const JUST_QUEUED = /added to a merge queue|queued for merging/;

/** Pushes the work to the pull request's branch, or to a new branch if there is none yet. */
export async function pushBranch(
  context: PublishContext,
  { start, head }: WorkAt<'publishing'>,
): Promise<PushOutcome> {
  const { item, snapshot } = context;
  const { pull, freeBranch } = snapshot;
  const branch = pull?.branch ?? item.branch;
  const remote = await context.remote();
  const hasHead = async (tip: string | undefined) => !!tip && remote.mirror.isAncestor(head, tip);

  if (pull && 'push' in item.unconfirmedWrites) {
    if (await hasHead(await remote.branch(branch))) return { kind: 'pushed' };
    if (await wasForcedAway(remote, pull.formerHeads, head)) return { kind: 'dropped' };
  }
  const push = () => remote.push({ branch, from: pull && start.base, to: head });
  // Pushing a new branch twice is harmless. Pushing again to one that a person has rewound is not.
  const pushed = await (pull ? writeAtMostOnce(context, 'push', push) : push());
  if (pushed.kind === 'pushed') return pushed;
  const tip = pushed.kind === 'moved' ? await remote.branch(branch) : undefined;
  if (await hasHead(tip)) return { kind: 'pushed' };

  await context.emit({ type: 'write-settled', key: 'push' });
  if (pull && pushed.kind === 'refused' && JUST_QUEUED.test(pushed.reason)) {
    throw new ActionError('early', 'it is in the merge queue');
  }
  if (pushed.kind === 'refused') return pushed;
  if (pull && tip) return { kind: 'moved', tip };
  if (!pull && freeBranch !== branch) return { kind: 'name-taken' };
  throw new ActionError('early', `the branch ${branch} is not where GitHub shows it`);
}

/** Whether our commit was in a head that a force-push has replaced, so that it must not come back. */
async function wasForcedAway(remote: Remote, formerHeads: string[], head: string) {
  for (const former of formerHeads.toReversed()) {
    if ((await remote.commit(former)) && (await remote.mirror.isAncestor(head, former)))
      return true;
  }
  return false;
}
