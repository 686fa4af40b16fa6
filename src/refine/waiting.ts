import { setTimeout } from 'node:timers/promises';
import type { RefineOptions } from './options.js';

/** The pause between iterations or rounds. It returns early when interrupted. */
export async function sleep({ signal, onEvent, sleepMs: ms }: RefineOptions): Promise<void> {
  if (!ms || signal?.aborted) return;
  onEvent({ type: 'sleep', ms });
  await setTimeout(ms, undefined, { signal }).catch(() => {});
}

/** Like `Promise.all`, but an error waits for the others, whose calls are already being paid for. */
export async function together(steps: Promise<void>[]): Promise<void> {
  await Promise.allSettled(steps);
  await Promise.all(steps);
}

/** A job or a command rejects when it is interrupted. Here that is no error, and gives undefined. */
export async function unlessStopped<T>({ signal }: RefineOptions, step: Promise<T>) {
  try {
    return await step;
  } catch (error) {
    if (signal?.aborted) return undefined;
    throw error;
  }
}
