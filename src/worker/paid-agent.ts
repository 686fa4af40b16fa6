import type { Agent, AgentRequest, AgentRun, Ending } from '../agent/agent.js';
import type { Context } from './task.js';
import { issueLeft } from './view.js';

const MAX_WAIT_MS = 3_600_000;

export function budgetLeft(context: Context): number {
  return Math.min(issueLeft(context), context.services.ledger.dayLeft);
}

/** The only way to the model for an item: within the caps, through the ledger, and with no secrets. */
export function paidAgent(context: Context, agent: Agent): Agent {
  const { item, services, log } = context;
  const { ledger, provider, secrets, settings } = services;
  return async <Answer>(request: AgentRequest<Answer>): Promise<AgentRun<Answer>> => {
    const asked = request.budgetUsd ?? Infinity;
    const budgetUsd = Math.min(asked, settings.runBudget, budgetLeft(context));
    if (budgetUsd <= 0) return { ending: { kind: 'over-budget' }, costUsd: 0, session: undefined };

    const run = await ledger.spend(item, budgetUsd, () => agent({ ...request, budgetUsd }));
    let ending = JSON.parse(JSON.stringify(run.ending), (_, value: unknown) =>
      typeof value === 'string' ? secrets.redact(value) : value,
    ) as Ending<Answer>;
    if (ending.kind === 'rejected') {
      ending = { ...ending, kind: (await provider.probe()) ? 'failed' : 'unavailable' };
    }
    if (ending.kind === 'unavailable') {
      provider.shutFor(ending.reason);
      // If the model fails only on this item, then it must not keep the others waiting.
      const waitMs = Math.min((2 ** item.outages++ - 1) * 2 * settings.pollIntervalMs, MAX_WAIT_MS);
      item.retryAt = services.now() + waitMs;
    } else if (ending.kind !== 'stopped') {
      Object.assign(item, { outages: 0, retryAt: undefined });
    }
    log.info({ ending: ending.kind, costUsd: run.costUsd }, 'The run has ended');
    return { ...run, ending };
  };
}
