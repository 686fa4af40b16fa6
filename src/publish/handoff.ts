import { keyFor } from '../core/view.js';
import { pushBranch } from './branch.js';
import { readNote, writeNote } from './note.js';
import type { PublishContext, Publisher } from './publisher.js';
import { repliesTo } from './replies.js';
import { describePull, short } from './reports.js';

/** Leaves commits and words in git, for a person to take over with `oompa adopt`. */
export function handoff(context: PublishContext): Publisher {
  return {
    /** New work goes on top of what still waits to be adopted. */
    async startingPoint(pullHead) {
      const last = (await readNote(context)).note?.changes.at(-1);
      return last?.onto === pullHead ? last.head : pullHead;
    },

    /** The note itself carries the commits for a pull request. */
    push: (work) =>
      context.snapshot.pull ? Promise.resolve({ kind: 'pushed' }) : pushBranch(context, work),

    async announce(work) {
      const { item } = context;
      const { head, start } = work;
      const { template } = await (await context.remote()).project();
      const proposal = describePull(work, { issue: item.number, template, author: 'person' });
      const comments = proposal ? [] : repliesTo(context, work, { draft: true });
      if (work.delivery !== 'pushed') return { type: 'announced', comments };

      const key = `${keyFor(item, work.topic)}:${short(head)}`;
      const branch = proposal && item.branch;
      const change = { key, base: start.base, head, onto: start.onto, branch, proposal };
      await writeNote(
        context,
        comments.filter(({ text }) => text),
        change,
      );
      return { type: 'announced', handedOff: !!proposal, comments };
    },
  };
}
