import { scriptsAmong } from '../../git/project.js';
import { failingCommands } from '../../refine/steps.js';
import type { Change } from '../../state/item.js';
import { fail } from '../change.js';
import { TURN, type Task } from '../task.js';
import { Workbench } from '../workbench.js';

/** Runs the project's checks on the very commit that is to be pushed. */
export const verify: Task<Change> = {
  name: 'verify',
  turn: TURN.underWay,
  perform: (context, change) =>
    Workbench.use(context, async (bench) => {
      const { services, signal } = context;
      const { head = '', baseline = '' } = change;
      const problem = await bench.moveTo(head);
      if (problem) return fail(change, problem, true);
      const commands = await bench.verifyCommands();
      const { path } = bench.workspace.worktree;
      const failed = (await failingCommands(bench.workshop, {}, path, commands)) ?? [];
      signal.throwIfAborted();
      const names = failed.map(({ command }) => command);
      const unusable = await services.baselines.failingAt(bench, baseline, names);
      const changed = await bench.origin.mirror.git(['diff', '-z', '--name-only', baseline, head]);

      change.touchedScripts = scriptsAmong(
        changed.split('\0').filter(Boolean),
        commands,
        await bench.project(),
      );
      change.verdicts = commands.map((command) => {
        const failure = failed.find((each) => each.command === command);
        if (!failure) return { command, result: 'passed', output: '' };
        if (unusable.includes(command)) return { command, result: 'unusable', output: '' };
        return { command, result: 'failed', output: services.secrets.redact(failure.output) };
      });
      change.stage = 'verified';
    }),
};
