import { GitError } from '../../git/git.js';
import { checkMerge } from '../../git/merge.js';
import { rewriteCommits } from '../../git/rewrite.js';
import { screenCommits } from '../../git/screen.js';
import type { Change } from '../../core/record.js';
import { fail, setBack } from '../change.js';
import { refOf } from '../disk.js';
import { TURN, type Task } from '../task.js';
import { Workbench } from '../workbench.js';

/** Brings the agent's work out of the sandbox, as commits that are fit to push. */
export const collect: Task<Change> = {
  name: 'collect',
  turn: TURN.underWay,
  perform: (context, change) =>
    Workbench.use(context, async (bench) => {
      const { item, services, snapshot, signal } = context;
      const { git } = bench.origin.mirror;
      const { base = '', result, merge } = change;
      const message = result?.message ?? '';
      const ref = refOf(item, 'work');
      let raw: string;
      try {
        raw = await bench.workspace.collect(message, ref);
        const fault = merge && (await checkMerge(bench.workspace.clone, base, merge, raw));
        if (fault) return setBack(change, fault);
      } catch (error) {
        signal.throwIfAborted();
        const hostsFault =
          !(error instanceof GitError) || /No space left|quota/i.test(error.stderr);
        if (hostsFault && (await bench.inspect())) throw error;
        item.workedAt = undefined;
        return setBack(change, `The work could not be taken from the worktree: ${String(error)}`);
      }

      const { name, email } = (await services.github.self()).author;
      const trailers = snapshot.settings.signOff ? [`Signed-off-by: ${name} <${email}>`] : [];
      const rewrite = async (squash: boolean) => {
        const merging = merge?.commit;
        const head = await rewriteCommits(git, {
          base,
          head: raw,
          merging,
          message,
          trailers,
          squash,
        });
        const published = merging ? [base, merging] : [base];
        return { head, fault: await screenCommits(git, services.secrets, head, published) };
      };
      // What the agent added and then removed again need not be in the history.
      let { head, fault } = await rewrite(false);
      if (fault) ({ head, fault } = await rewrite(true));
      if (fault) return fail(change, `${fault} Nothing was pushed.`, true);
      if (head === base && !item.pull) return fail(change, 'The run ended with no change made.');

      await git(['update-ref', ref, head]);
      Object.assign(change, { head, verdicts: [], touchedScripts: [] });
      if (head === base) change.stage = 'pushed';
      else change.stage = (await bench.verifyCommands()).length > 0 ? 'collected' : 'verified';
    }),
};
