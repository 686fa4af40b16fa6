import { setTimeout } from 'node:timers/promises';
import type { Agent, AgentRequest, AgentRun, Ending } from '../agent/agent.js';
import { shell, type ShellResult } from '../git/worktree.js';
import type { Sandbox } from '../process/command.js';
import type { RefineEvent } from './events.js';

/** What a loop and a tournament both work with. */
export interface Workshop {
  agent: Agent;
  sandbox: Sandbox;
  /** Dollars left, with every call that has ended taken off. `Infinity` for no cap. */
  budgetLeft: () => number;
  /** The limit for each setup or verify command. */
  commandTimeoutMs?: number;
  signal?: AbortSignal;
  onEvent: (event: RefineEvent) => void;
}

/** Whose step it is, for the events. */
export interface Actor {
  actor?: string;
  branch?: string;
}

/** A run that died without naming its cost may have spent all that it was allowed. */
export function chargeFor({ costUsd }: AgentRun<unknown>, allowedUsd: number | undefined): number {
  return costUsd ?? allowedUsd ?? 0;
}

/** The run comes back with the cost that it is charged. */
export async function callAgent<Answer>(
  { agent, signal, onEvent }: Workshop,
  { actor, branch }: Actor,
  { budgetUsd, ...request }: AgentRequest<Answer> & { budgetUsd: number },
): Promise<AgentRun<Answer> & { costUsd: number }> {
  if (signal?.aborted) return { ending: { kind: 'stopped' }, costUsd: 0, session: undefined };
  if (budgetUsd <= 0) return { ending: { kind: 'over-budget' }, costUsd: 0, session: undefined };
  const began = Date.now();
  onEvent({ type: 'agent-start', actor, branch });
  const allowedUsd = Number.isFinite(budgetUsd) ? budgetUsd : undefined;
  const run = await agent({
    ...request,
    budgetUsd: allowedUsd,
    signal,
    onEvent: (event) => onEvent({ actor, ...event }),
  });
  const { ending, costUsd } = run;
  const reason = ending.kind === 'finished' ? undefined : whyUnfinished(ending);
  onEvent({
    type: 'agent-end',
    actor,
    ending: ending.kind,
    reason,
    costUsd,
    ms: Date.now() - began,
  });
  return { ...run, costUsd: chargeFor(run, allowedUsd) };
}

export function whyUnfinished(ending: Exclude<Ending<unknown>, { kind: 'finished' }>): string {
  if ('reason' in ending) return ending.reason;
  return {
    stopped: 'Interrupted',
    'over-budget': 'The budget ran out',
    'session-gone': 'The session is gone',
  }[ending.kind];
}

/** Runs the commands and returns those that failed, or undefined if it was interrupted. */
export async function failingCommands(
  workshop: Workshop,
  actor: Actor,
  cwd: string,
  commands: string[],
): Promise<{ command: string; output: string }[] | undefined> {
  const { sandbox, signal, commandTimeoutMs: timeoutMs } = workshop;
  const failing = [];
  for (const command of commands) {
    const { passed, output } = await reported(workshop, actor, command, () =>
      shell(sandbox, cwd, command, { signal, timeoutMs }),
    );
    if (signal?.aborted) return undefined;
    if (!passed) failing.push({ command, output });
  }
  return failing;
}

/** Tells the events of a command's start and, unless it was interrupted, its result. */
export async function reported(
  { signal, onEvent }: Workshop,
  { actor, branch }: Actor,
  command: string,
  run: () => Promise<ShellResult>,
): Promise<ShellResult> {
  const began = Date.now();
  onEvent({ type: 'command-start', actor, branch, command });
  const { passed, output } = await run();
  const ms = Date.now() - began;
  if (!signal?.aborted) onEvent({ type: 'command-end', actor, command, passed, output, ms });
  return { passed, output };
}

/** Returns early when interrupted. */
export async function sleep({ signal, onEvent }: Workshop, ms = 0): Promise<void> {
  if (ms === 0 || signal?.aborted) return;
  onEvent({ type: 'sleep', ms });
  await setTimeout(ms, undefined, { signal }).catch(() => {});
}

/** Like `Promise.all`, but an error waits for the others, whose calls are already being paid for. */
export async function together(steps: Promise<void>[]): Promise<void> {
  await Promise.allSettled(steps);
  await Promise.all(steps);
}
