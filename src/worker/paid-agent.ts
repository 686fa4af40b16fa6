import type { Agent, AgentRequest, AgentRun, Ending } from '../agent/agent.js';
import { issueLeft } from '../core/view.js';
import type { Context } from './context.js';
import { MODEL } from './pauses.js';

export function budgetLeft(context: Context): number {
  return Math.min(issueLeft(context), context.services.ledger.dayLeft);
}

/** The only way to the model for an item: within the caps, through the ledger, and with no secrets. */
export function paidAgent(context: Context, agent: Agent): Agent {
  const { ledger, settings } = context.services;
  return async <Answer>(request: AgentRequest<Answer>): Promise<AgentRun<Answer>> => {
    const asked = request.budgetUsd ?? Infinity;
    const budgetUsd = Math.min(asked, settings.runBudget, budgetLeft(context));
    if (budgetUsd <= 0) return { ending: { kind: 'over-budget' }, costUsd: 0, session: undefined };

    const run = await ledger.spend(
      budgetUsd,
      () => agent({ ...request, budgetUsd }),
      (usd) => context.emitUnsaved({ type: 'charged', usd }),
    );
    const redacted = JSON.parse(JSON.stringify(run.ending), (_, value: unknown) =>
      typeof value === 'string' ? context.redact(value) : value,
    ) as Ending<Answer>;
    const ending = await assignFault(context, redacted);
    context.log.info(
      { ending: ending.kind, costUsd: run.costUsd, model: run.model },
      'The run has ended',
    );
    return { ...run, ending };
  };
}

/** A refusal or a crash is this item's own if a trivial call succeeds. Otherwise all runs pause. */
async function assignFault<Answer>(
  { services }: Context,
  ending: Ending<Answer>,
): Promise<Ending<Answer>> {
  if (ending.kind !== 'rejected' && ending.kind !== 'unavailable') return ending;
  const { reason } = ending;
  const crashed = ending.kind === 'unavailable' && !!ending.crashed;
  if ((crashed || ending.kind === 'rejected') && (await services.provider.probe())) {
    return { kind: 'failed', reason, crashed };
  }
  if (services.signal.aborted) return { kind: 'stopped' };
  services.pauses.begin(MODEL, reason);
  return { kind: 'unavailable', reason };
}
