import { codeBlock, inertLine } from '../text/inert.js';
import { verbOf, type Decision, type Step } from './decision.js';
import type { Event } from './events.js';
import type { Failure } from './record.js';
import type { View } from './view.js';
import { labelAgain, stuckTopic } from './waits.js';

const MAX_WAIT_MS = 3_600_000;
/** GitHub catches up with itself sooner than this, so what is still "too early" then is a failure. */
const EARLY_MS = 10 * 60_000;
/** After how many failures in a row people are told. Trouble that may pass is given longer. */
const TOLD_AFTER = { early: Infinity, passing: 5, refused: 3, host: 3 };

/** An error that knows what kind of failure it is. */
export class ActionError extends Error {
  constructor(
    readonly kind: Failure['kind'],
    message: string,
  ) {
    super(message);
  }
}

/** The waits are 0, 1, 3, 7 … polls, up to an hour. */
export function nextFailure(
  before: Failure | undefined,
  { kind, message, at, pollMs }: Extract<Event, { type: 'action-failed' }>,
): Failure {
  const { count = 0, since = at } = before ?? {};
  if (kind === 'early' && at - since < EARLY_MS)
    return { kind, message, count, since, retryAt: at };
  const retryAt = at + Math.min((2 ** count - 1) * pollMs, MAX_WAIT_MS);
  return { kind: kind === 'early' ? 'passing' : kind, message, count: count + 1, since, retryAt };
}

export const isLasting = ({ kind, count }: Failure) => count >= TOLD_AFTER[kind];

/** The step, or a wait if it has failed and its next try is not due. A try needs a new snapshot. */
export function unlessFailing(view: View, step: Step): Decision {
  const failure = view.item.failures[step.action.type];
  if (!failure || view.readAt > failure.retryAt) return step;
  const { kind, message, count } = failure;
  if (kind === 'early') return { why: message, recheck: true };

  const verb = verbOf(step.action);
  // A host's error may name its paths, and only the operator can act on it.
  const cause = kind === 'host' ? 'a fault on its host' : inertLine(message, 300);
  const detail =
    kind === 'host'
      ? 'The fault is on the machine that I run on. Its operator finds the cause in `oompa status`.'
      : codeBlock(message, 'text');
  const text = `I have tried ${count} times to ${verb}, and could not.\n\n${detail}\n\nThe work is kept, and I will go on trying, at least once an hour. To have me try at once, ${labelAgain(view.label)}.`;
  return {
    why: `it could not ${verb}, and will try again (${cause})`,
    notice: isLasting(failure) ? { topic: stuckTopic(failure), text } : undefined,
    recheck: true,
  };
}
