import type { ZodType } from 'zod';
import type { Agent, Ending } from '../../agent/agent.js';
import { callAgent, whyUnfinished, type CallEvent } from '../../agent/call.js';
import { situation } from '../../agent/prompts/situation.js';
import { KEPT_DAYS } from '../../core/day.js';
import { ActionError } from '../../core/failures.js';
import { keptOf } from '../../core/reduce-work.js';
import { baseBranchOf, commentOn } from '../../core/view.js';
import { labelAgain } from '../../core/waits.js';
import type { Start } from '../../core/work.js';
import type { Place } from '../../jobs/agent-job.js';
import type { Pipeline } from '../../pipeline/pipeline.js';
import { briefOf } from '../../tasks/task.js';
import { dollars } from '../../text/dollars.js';
import { paragraphs } from '../../text/paragraphs.js';
import type { Context } from '../context.js';
import { budgetLeft } from '../paid-agent.js';
import { transcribe } from '../transcript.js';
import { describeNetwork } from './network.js';
import { rulesOf } from './pipeline.js';

interface Turn<Answer> {
  agent: Agent;
  place: Place;
  start: Start;
  /** The commit that the worktree's work is on top of. */
  from: string;
  prompt: string;
  schema: ZodType<Answer>;
}

/**
 * Runs the agent in the item's session. The try is counted first, so that a crash counts. A run that
 * is stopped, or that the model's provider fails, is taken off the count again, and throws.
 */
export async function converse<Answer>(context: Context, pipeline: Pipeline, turn: Turn<Answer>) {
  const hadWholeBudget = budgetLeft(context) > context.services.settings.runBudget;
  context.emitUnsaved({ type: 'run-began', start: turn.start, from: turn.from });
  context.emitUnsaved({ type: 'workspace-used', at: context.now() });
  try {
    const ending = await inSession(context, pipeline, turn);
    if (ending.kind === 'stopped') throw new Error('The run was stopped');
    if (ending.kind === 'unavailable') throw new ActionError('passing', ending.reason);
    return { ending, hadWholeBudget };
  } catch (error) {
    context.emitUnsaved({ type: 'run-interrupted' });
    throw error;
  }
}

/** Starts a new session if the old one is gone. */
async function inSession<Answer>(
  context: Context,
  pipeline: Pipeline,
  turn: Turn<Answer>,
): Promise<Ending<Answer>> {
  const { item, snapshot, services, signal, log } = context;
  const { work, session: resume } = item;
  const { cwd, resumed, setupFailure } = turn.place;
  const { network } = pipeline.options;
  // Only the prompt for an issue has the issue in it.
  const needsBackground = !resume && (item.pull ?? work?.stage === 'publishing');
  const prompt = paragraphs(
    turn.prompt,
    situation({
      background: needsBackground
        ? { ...briefOf(snapshot), baseBranch: baseBranchOf(snapshot) }
        : undefined,
      commit: turn.from,
      unfinished: resumed,
      failingOnBase: await services.baseChecks.results.lastFailing(pipeline),
      setupFailure: setupFailure && {
        ...setupFailure,
        output: context.redact(setupFailure.output),
      },
      network: network && describeNetwork(context, network),
      leftOut: (work && keptOf(work)?.leftOut) ?? [],
      lastError: work?.lastError,
    }),
  );
  const record = transcribe(context);
  const onEvent = (event: CallEvent) => {
    record(event);
    if (event.type !== 'session' || context.item.session?.id === event.id) return;
    // Saved at once, so that a run which is killed can be resumed.
    context
      .emit({ type: 'session-changed', session: { id: event.id, totalUsd: 0 } })
      .catch((error: unknown) => log.warn({ err: error }, 'Could not save the session'));
  };
  const { ending, session } = await callAgent(turn.agent, {
    ...{ prompt, cwd, resume, signal, onEvent },
    schema: turn.schema,
    appendSystemPrompt: await rulesOf(context, pipeline),
    budgetUsd: budgetLeft(context),
  });
  const gone = ending.kind === 'session-gone';
  context.emitUnsaved({
    type: 'session-changed',
    session: gone ? undefined : (session ?? context.item.session),
  });
  return gone && resume ? inSession(context, pipeline, turn) : ending;
}

/** Tells the record of a run that gave no answer. */
export async function noteUnfinished(
  context: Context,
  ending: Exclude<Ending<unknown>, { kind: 'finished' }>,
  { hadWholeBudget }: { hadWholeBudget: boolean },
): Promise<void> {
  const { runBudget, label } = context.services.settings;
  const reason = whyUnfinished(ending);
  if (ending.kind === 'failed' && ending.crashed)
    return context.emit({ type: 'run-crashed', reason });
  if (ending.kind !== 'over-budget') {
    // Whatever went wrong may lie in the conversation itself.
    context.emitUnsaved({ type: 'session-changed', session: undefined });
    if (context.item.pull) return context.emit({ type: 'sent-back', reason });
    return context.emit({ type: 'work-failed', reason, mendable: false });
  }
  // With less than a run's budget, the or the day's cap is what it met, as `decide` sees.
  if (!hadWholeBudget) return;
  const text = `The run reached its budget of ${dollars(runBudget)} before it finished. The work so far is kept for ${KEPT_DAYS} days. To go on from there, ${labelAgain(label)}.`;
  const comment = commentOn(context, 'run-cap', { text });
  await context.emit({ type: 'held', hold: { kind: 'budget' }, comment });
}
