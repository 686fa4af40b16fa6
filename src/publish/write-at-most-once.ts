import { ActionError } from '../core/failures.js';
import { wasRefused } from '../github/writes.js';
import type { PublishContext } from './publisher.js';

/** GitHub's lists are taken to catch up with a write within this time. */
const LAG_MS = 60_000;

/**
 * Makes a write that must not happen twice. The caller has looked for its effect in the snapshot.
 * After a try whose result is unknown, only a snapshot taken well after it can show that it failed.
 * The write stays marked as unconfirmed until the caller's own event says what came of it.
 */
export async function writeAtMostOnce<T>(
  { item, readAt, now, pollMs, emit }: PublishContext,
  key: string,
  write: () => Promise<T>,
): Promise<T> {
  if (readAt < (item.unconfirmedWrites[key] ?? -Infinity) + Math.min(LAG_MS, pollMs)) {
    throw new ActionError('early', 'it waits to see whether an earlier write took effect');
  }
  await emit({ type: 'write-sent', key, at: now() });
  try {
    return await write();
  } catch (error) {
    const refused = wasRefused(error) || (error instanceof ActionError && error.kind === 'refused');
    await emit(refused ? { type: 'write-settled', key } : { type: 'write-sent', key, at: now() });
    throw error;
  }
}
