import { wasRefused } from '../github/writes.js';
import type { Post } from '../core/record.js';
import { Later, type Context } from './task.js';
import { hasSaid, isSilent, keyFor, type Case } from './view.js';

/** GitHub's lists are taken to catch up with a write within this time. */
const LAG_MS = 60_000;

type Words = Pick<Post, 'text'> & Partial<Omit<Post, 'key'>>;

/** Puts a comment in the outbox, unless the topic has had one. With no text it is only recorded. */
export function say(known: Case, topic: string, { answers = [], ...words }: Words): void {
  if (hasSaid(known, topic)) return;
  const { item, snapshot } = known;
  const key = keyFor(item, topic);
  item.said.push({ key, answers });
  if (words.text) item.outbox.push({ draft: isSilent(snapshot), ...words, key, answers });
}

/**
 * Makes a write that must not happen twice. The caller has looked for its effect in the snapshot.
 * After a try whose result is unknown, only a snapshot taken well after it can show that it failed.
 */
export async function once<T>(context: Context, key: string, write: () => Promise<T>): Promise<T> {
  const { item, readAt, services } = context;
  const lagMs = Math.min(LAG_MS, services.settings.pollIntervalMs);
  if (readAt < (item.doubts[key] ?? -Infinity) + lagMs) {
    throw new Later('it waits to see whether an earlier write took effect');
  }
  item.doubts[key] = services.now();
  await services.store.save();
  try {
    const result = await write();
    delete item.doubts[key];
    return result;
  } catch (error) {
    if (wasRefused(error)) delete item.doubts[key];
    else item.doubts[key] = services.now();
    throw error;
  }
}
