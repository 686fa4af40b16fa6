import type { Agent, AgentRun } from '../agent/agent.js';
import { callAgent } from '../agent/call.js';
import type { Executor, Runner } from './executor.js';

export const PROBE_USD = 0.05;
const WORKSPACE = 'probe';

/** Starts a runner with no repository in it, to try out what jobs depend on. */
export async function inEmptyJob<T>(executor: Executor, work: (runner: Runner) => Promise<T>) {
  const runner = await executor.start({ repository: { id: 0, objects: '' }, workspace: WORKSPACE });
  try {
    return await work(runner);
  } finally {
    await runner.close();
    await executor.discard(WORKSPACE);
  }
}

/** Asks the least that can be asked of the model. */
export function probeModel(host: {
  executor: Executor;
  agentIn: (runner: Runner) => Agent;
  signal: AbortSignal;
}): Promise<AgentRun<undefined>> {
  return inEmptyJob(host.executor, (runner) =>
    callAgent<undefined>(host.agentIn(runner), {
      prompt: 'Reply with OK.',
      cwd: runner.folder,
      readOnly: true,
      budgetUsd: PROBE_USD,
      signal: host.signal,
      onEvent: () => {},
    }),
  );
}
