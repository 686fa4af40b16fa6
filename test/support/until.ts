import { setTimeout as sleep } from 'node:timers/promises';

/** Polls until `condition` gives something truthy, and returns that. */
export async function until<T>(
  condition: () => T | Promise<T>,
  what = condition.toString(),
  timeoutMs = 60_000,
): Promise<Exclude<T, false | null | undefined>> {
  const deadline = performance.now() + timeoutMs;
  for (;;) {
    const value = await condition();
    if (value) return value as Exclude<T, false | null | undefined>;
    if (performance.now() > deadline) throw new Error(`Waited ${timeoutMs} ms in vain for ${what}`);
    await sleep(10);
  }
}
