import type { ActionOf } from '../../core/decision.js';
import { ActionError } from '../../core/failures.js';
import type { Start, WorkAt } from '../../core/work.js';
import type { Pipeline } from '../../pipeline/pipeline.js';
import { publisherFor } from '../../publish/index.js';
import { codeBlock } from '../../text/inert.js';
import { WORKFLOW_FOLDER } from '../../workflows/change.js';
import type { Context } from '../context.js';
import { guardCi } from './guard-ci.js';
import { withPipeline } from './pipeline.js';

const NEEDS_WORKFLOWS =
  'GitHub refused the push because of a file in `.github/workflows/`. It needs the **Workflows: write** permission, or the `workflow` scope on a personal token.';

const HOLDS_SECRET = /push protection|cannot contain secrets|GH009|secrets? detected/i;

const refusalOf = (words: string) =>
  `GitHub refused the push:\n\n${codeBlock(words.slice(0, 2000), 'text')}`;

export function push(context: Context, { work }: ActionOf<'push'>): Promise<void> {
  return withPipeline(context, async (pipeline) => {
    const { start } = work;
    const rewound = !context.item.pull && (await trunkWithout(context, start.base));
    if (rewound) return replay(context, pipeline, work, { base: rewound, baseline: rewound });
    const verdict = await guardCi(context, { type: 'push', work });
    if (verdict.kind === 'exposed') return;
    if (verdict.kind === 'outdated') return replay(context, pipeline, work, verdict.start);
    const pushed = await publisherFor(context).push(work);
    switch (pushed.kind) {
      case 'name-taken':
        return context.emit({ type: 'branch-taken', freeBranch: context.snapshot.freeBranch });
      case 'moved':
        return replay(context, pipeline, work, { ...start, base: pushed.tip, onto: pushed.tip });
      case 'refused': {
        if (HOLDS_SECRET.test(pushed.reason) && (await squash(context, pipeline, work))) return;
        const workflows = /to create or update workflow/.test(pushed.reason);
        // A new branch is also refused for lacking a workflow change that has landed since it began.
        const trunk = await (await context.remote()).trunk();
        if (workflows && !context.item.pull && trunk !== start.base) {
          return replay(context, pipeline, work, { base: trunk, baseline: trunk });
        }
        const isUndone = workflows && !(await changesWorkflows(context, work));
        if (isUndone && (await squash(context, pipeline, work))) return;
        const reason = workflows ? NEEDS_WORKFLOWS : refusalOf(pushed.reason);
        // A person has been told of this refusal, and has left it to the agent.
        if (work.lastError) return context.emit({ type: 'sent-back', reason });
        return context.emit({ type: 'work-failed', reason, mendable: true });
      }
      default:
        return context.emit({ type: 'delivered', delivery: pushed.kind });
    }
  });
}

/** In a handoff, a pull request's commits travel with the note, so they meet push protection here. */
export async function announce(context: Context, { work }: ActionOf<'announce'>): Promise<void> {
  try {
    context.emitUnsaved(await publisherFor(context).announce(work));
  } catch (error) {
    const holdsSecret = error instanceof ActionError && HOLDS_SECRET.test(error.message);
    if (!holdsSecret || !context.item.pull) throw error;
    await withPipeline(context, async (pipeline) => {
      if (await squash(context, pipeline, work)) return;
      await context.emit({ type: 'work-failed', reason: refusalOf(error.message), mendable: true });
    });
  }
}

async function changesWorkflows(context: Context, { start, head }: WorkAt<'publishing'>) {
  const { git } = (await context.remote()).mirror;
  return !!(await git(['diff-tree', '-r', start.base, head, '--', WORKFLOW_FOLDER]));
}

/**
 * GitHub reads every commit, so it refuses a secret or a workflow that a later one has removed. This
 * makes the unpublished commits one, and returns false if they are one already.
 */
async function squash(
  context: Context,
  pipeline: Pipeline,
  work: WorkAt<'publishing' | 'reporting'>,
) {
  const { start, head, result } = work;
  const remote = await context.remote();
  if ((await remote.mirror.git(['rev-parse', `${head}^`])) === start.base) return false;
  const built = await pipeline.rebuild(head, { ...start, message: result.message, squash: true });
  if (built.kind !== 'built') return false;
  context.log.info('GitHub may object only to an earlier commit, so they are squashed');
  await remote.keep(built.head);
  await context.emit({ type: 'replayed', start, head: built.head });
  return true;
}

/** The default branch, if a force-push has taken `base` off it. Our branch would bring that back. */
async function trunkWithout(context: Context, base: string): Promise<string | undefined> {
  const remote = await context.remote();
  const lacksBase = async (tip: string) =>
    tip !== base && !(await remote.mirror.isAncestor(base, tip));
  if (!(await lacksBase(await remote.trunk()))) return undefined;
  // The API may only be behind.
  const tip = await remote.branch(context.snapshot.trunk.branch, 'base');
  return tip && (await lacksBase(tip)) ? tip : undefined;
}

/** Puts our commits, and only ours, on top of a person's. If they do not fit, it starts over there. */
async function replay(
  context: Context,
  pipeline: Pipeline,
  work: WorkAt<'publishing'>,
  start: Start,
) {
  const moved = await pipeline.rebase(work.head, work.start.base, start.base);
  const built =
    moved && (await pipeline.rebuild(moved, { base: start.base, message: work.result.message }));
  if (!built || built.kind !== 'built') {
    context.log.info('The work does not fit on what a person has pushed, so it starts over');
    return context.emit({ type: 'work-discarded' });
  }
  await (await context.remote()).keep(built.head);
  return context.emit({ type: 'replayed', start, head: built.head });
}
