import { setTimeout } from 'node:timers/promises';
import type { Worker } from './worker.js';

export interface Schedule {
  pollIntervalMs: number;
  watchIntervalMs: number;
  signal: AbortSignal;
  /** Told, after each poll, by when a healthy scheduler has finished the next. */
  onPolled: (dueAt: number) => Promise<void>;
}

/** Keeps even a minute with two rounds in it under a quarter of GitHub's limit for one endpoint. */
const WATCH_MS_PER_REPOSITORY = 400;
/** Far longer than a poll takes, even one in which requests time out. */
const POLL_ALLOWANCE_MS = 10 * 60_000;

/** Polls and watches until the signal fires. */
export async function schedule(worker: Worker, plan: Schedule): Promise<void> {
  const { pollIntervalMs, watchIntervalMs, signal } = plan;
  let polling: Promise<void> | undefined;
  const poll = () =>
    (polling ??= worker
      .poll()
      .then(() => plan.onPolled(Date.now() + pollIntervalMs + POLL_ALLOWANCE_MS))
      .finally(() => (polling = undefined)));
  const watch = async () => {
    if (await worker.watch()) await poll();
  };
  const every = async (intervalMs: () => number, work: () => Promise<void>) => {
    for (let began = performance.now(); !signal.aborted;) {
      const waitMs = Math.max(0, began + intervalMs() - performance.now());
      await setTimeout(waitMs, undefined, { signal }).catch(() => {});
      began = performance.now();
      if (!signal.aborted) await work();
    }
  };

  await poll();
  await Promise.all([
    every(() => pollIntervalMs, poll),
    every(
      () => Math.max(watchIntervalMs, worker.repositories.length * WATCH_MS_PER_REPOSITORY),
      watch,
    ),
  ]);
}
