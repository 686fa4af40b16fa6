import type { Change } from '../../core/record.js';
import { codeBlock } from '../../text/inert.js';
import { fail } from '../change.js';
import type { Origin } from '../origin.js';
import { Later, TURN, type Task } from '../task.js';
import { handsOff } from '../view.js';
import { Workbench } from '../workbench.js';

const NEEDS_WORKFLOWS =
  'GitHub refused the push because of a file in `.github/workflows/`. It needs the **Workflows: write** permission, or the `workflow` scope on a personal token.';

/** Fresh, so that a label taken off or a pull request closed at the last moment is seen. */
export const push: Task<Change> = {
  name: 'push',
  turn: TURN.underWay,
  fresh: true,
  perform: (context, change) =>
    Workbench.use(context, async (bench) => {
      const { item, snapshot } = context;
      const { pull } = snapshot;
      if (pull?.formerHeads.includes(change.head ?? '')) {
        // An earlier try got through, and a person has since replaced it. It must not come back.
        change.stage = 'pushed';
        return;
      }
      const branch = pull?.branch ?? item.branch;
      // The note carries what is handed off for a pull request.
      const pushed =
        pull && handsOff(snapshot)
          ? { kind: 'pushed' as const }
          : await bench.origin.push({ branch, from: pull && change.base, to: change.head });
      if (pushed.kind === 'refused') return refused(bench, change, pushed.reason);
      const tip = pushed.kind === 'moved' ? await bench.origin.branch(branch, 'pull') : undefined;
      if (pushed.kind === 'pushed' || (await holds(bench.origin, tip, change.head))) {
        change.stage = 'pushed';
      } else if (pull && tip) {
        await replay(bench, change, tip);
      } else if (!pull && snapshot.freeBranch !== branch) {
        item.branch = snapshot.freeBranch;
      } else {
        throw new Later(`the branch ${branch} is not where GitHub shows it`);
      }
    }),
};

/** Whether an earlier try got through, and a person has built on it since. */
async function holds(origin: Origin, tip: string | undefined, head = ''): Promise<boolean> {
  return !!tip && origin.mirror.isAncestor(head, tip);
}

/** Puts our commits, and only ours, on top of a person's. If they do not fit, it starts over there. */
async function replay(bench: Workbench, change: Change, tip: string): Promise<void> {
  const { base = '', head = '' } = change;
  const rebase = ['rebase', '--quiet', '--onto', tip, base];
  const fits =
    !change.merge &&
    !(await bench.moveTo(head)) &&
    (await bench.workspace.worktree.git.attempt(rebase)).exitCode === 0;
  if (fits) {
    Object.assign(change, {
      base: tip,
      onto: change.onto && tip,
      stage: 'finished',
      replayed: true,
    });
  } else {
    bench.context.log.info('The work does not fit on what a person has pushed, so it starts over');
    bench.context.item.change = undefined;
  }
}

async function refused(bench: Workbench, change: Change, reason: string): Promise<void> {
  if (!/to create or update workflow/.test(reason)) {
    const text = `GitHub refused the push:\n\n${codeBlock(reason.slice(0, 2000), 'text')}`;
    return fail(change, text, true);
  }
  // A new branch is also refused for lacking a workflow change that has landed since it began.
  const trunk = await bench.origin.trunk();
  if (!bench.context.item.pull && trunk !== change.base) {
    change.baseline = trunk;
    return replay(bench, change, trunk);
  }
  fail(change, NEEDS_WORKFLOWS, true);
}
