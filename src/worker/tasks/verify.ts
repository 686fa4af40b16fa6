import { entriesOf } from '../../git/git.js';
import { scriptsAmong } from '../../git/project.js';
import { failingCommands } from '../../refine/steps.js';
import type { Change, Verdict } from '../../core/record.js';
import { fail } from '../change.js';
import { TURN, type Task } from '../task.js';
import { Workbench } from '../workbench.js';

/** Runs the project's setup and checks on the very commit that is to be pushed. */
export const verify: Task<Change> = {
  name: 'verify',
  turn: TURN.underWay,
  perform: (context, change) =>
    Workbench.use(context, async (bench) => {
      const { head = '', baseline = '' } = change;
      const problem = await bench.moveTo(head);
      if (problem) return fail(change, problem, true);
      const commands = await bench.verifyCommands();
      const verdicts = await check(bench, commands, baseline);
      const { origin } = bench;
      const changed = await origin.mirror.git(['diff', '-z', '--name-only', baseline, head]);
      const paths = entriesOf(changed);
      const touchedScripts = scriptsAmong(paths, commands, await origin.project());
      Object.assign(change, { verdicts, touchedScripts, stage: 'verified' });
    }),
};

async function check(bench: Workbench, commands: string[], baseline: string): Promise<Verdict[]> {
  const { services, signal } = bench.context;
  const { git, path } = bench.workspace.worktree;
  const failed = ({ command, output }: { command: string; output: string }): Verdict => ({
    command,
    result: 'failed',
    output: services.secrets.redact(output),
  });
  // An ignored file that the agent left could make a check pass here and nowhere else.
  await git(['clean', '-ffdxq']);
  const unready = await bench.setUp();
  if (unready.length > 0) return unready.map(failed);

  const failures = (await failingCommands(bench.workshop, {}, path, commands)) ?? [];
  signal.throwIfAborted();
  const names = failures.map(({ command }) => command);
  for (const command of commands)
    if (!names.includes(command)) services.baselines.passed(bench, command);
  const unusable = await services.baselines.failingAt(bench, baseline, names);
  return commands.map((command) => {
    const failure = failures.find((each) => each.command === command);
    if (!failure) return { command, result: 'passed', output: '' };
    return unusable.includes(command)
      ? { command, result: 'unusable', output: '' }
      : failed(failure);
  });
}
