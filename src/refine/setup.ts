import type { SetupOptions, Worktree } from '../git/worktree.js';
import { reported, type Actor, type Workshop } from './steps.js';

/** Prepares a worktree as one reported step, and returns the command that failed, if any. */
export async function runSetup(
  workshop: Workshop,
  actor: Actor,
  worktree: Worktree,
  commands: string[],
  options: SetupOptions = {},
): Promise<{ command: string; output: string } | undefined> {
  if (commands.length === 0) return undefined;
  const { signal, commandTimeoutMs: timeoutMs } = workshop;
  let failure: Awaited<ReturnType<Worktree['setUp']>>;
  await reported(workshop, actor, commands.join(' && '), async () => {
    failure = await worktree.setUp(commands, { ...options, signal, timeoutMs });
    return failure ?? { passed: true, output: '' };
  });
  return failure;
}
