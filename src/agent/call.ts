import type { Agent, AgentRequest, AgentRun, Ending } from './agent.js';
import type { AgentEvent } from './events.js';

export type CallEvent =
  | AgentEvent
  | { type: 'agent-start' }
  | {
      type: 'agent-end';
      ending: Ending<unknown>['kind'];
      reason?: string;
      costUsd?: number;
      ms: number;
    };

export interface Call<Answer> extends AgentRequest<Answer> {
  /** `Infinity` for no cap. */
  budgetUsd: number;
  onEvent: (event: CallEvent) => void;
}

/** The one way to run the agent. The run is reported, and comes back with what it is charged. */
export async function callAgent<Answer>(
  agent: Agent,
  call: Call<Answer>,
): Promise<AgentRun<Answer> & { costUsd: number }> {
  const { signal, onEvent, resume: session } = call;
  if (signal?.aborted) return { ending: { kind: 'stopped' }, costUsd: 0, session };
  if (call.budgetUsd <= 0) return { ending: { kind: 'over-budget' }, costUsd: 0, session };
  const began = Date.now();
  onEvent({ type: 'agent-start' });
  const budgetUsd = Number.isFinite(call.budgetUsd) ? call.budgetUsd : undefined;
  const run = await agent({ ...call, budgetUsd });
  const { ending, costUsd } = run;
  const reason = ending.kind === 'finished' ? undefined : whyUnfinished(ending);
  onEvent({ type: 'agent-end', ending: ending.kind, reason, costUsd, ms: Date.now() - began });
  return { ...run, costUsd: chargeFor(run, budgetUsd) };
}

/** A run that died without naming its cost may have spent all that it was allowed. */
export function chargeFor({ costUsd }: AgentRun<unknown>, allowedUsd: number | undefined): number {
  return costUsd ?? allowedUsd ?? 0;
}

export function whyUnfinished(ending: Exclude<Ending<unknown>, { kind: 'finished' }>): string {
  if ('reason' in ending) return ending.reason;
  return {
    stopped: 'Interrupted',
    'over-budget': 'The budget ran out',
    'session-gone': 'The session is gone',
  }[ending.kind];
}
