import { lstat, readdir } from 'node:fs/promises';
import { DAY_MS, dayOf } from '../core/day.js';
import { keyOf } from '../core/record.js';
import type { Trackers } from './trackers.js';

/** How long idle worktrees, transcripts, caches and the history of spend are kept. */
const KEPT_MS = 30 * DAY_MS;

/** Keeps the state and the disk from growing without end. It must not run beside a task. */
export async function keepHouse(trackers: Trackers, served: number[]): Promise<void> {
  const { store, disk, isolation, now, signal } = trackers.services;
  if (signal.aborted) return;
  const { items, usedAttempts, spend } = store.state;
  const cutoff = now() - KEPT_MS;
  for (const [id, at] of Object.entries(usedAttempts)) if (at < cutoff) delete usedAttempts[id];
  for (const day of Object.keys(spend)) if (day < dayOf(cutoff)) delete spend[day];

  for (const item of Object.values(items)) {
    const idle = (item.workedAt ?? Infinity) < cutoff;
    if (idle && !trackers.isBusy(keyOf(item))) await disk.clear(item);
  }

  const needed = new Set([...served, ...Object.values(items).map((item) => item.repository.id)]);
  const sweep = async (
    kind: Parameters<typeof disk.folder>[0],
    isSpent: (name: string, times: { birthtimeMs: number; mtimeMs: number }) => boolean,
  ) => {
    for (const name of await readdir(disk.folder(kind)).catch(() => [])) {
      const path = disk.folder(kind, name);
      const times = await lstat(path).catch(() => undefined);
      if (times && isSpent(name, times)) await isolation.remove(path);
    }
  };
  await sweep('jobs', (name) => /^\d+-\d+$/.test(name) && !items[name] && !trackers.isBusy(name));
  await sweep('logs', (_, { mtimeMs }) => mtimeMs < cutoff);
  // A cache only ever grows, so each starts anew once a month.
  await sweep('caches', (_, { birthtimeMs, mtimeMs }) => (birthtimeMs || mtimeMs) < cutoff);
  await sweep('mirrors', (name, { mtimeMs }) => !needed.has(parseInt(name)) && mtimeMs < cutoff);
  for (const name of await readdir(disk.folder('mirrors')).catch(() => [])) {
    if (needed.has(parseInt(name))) await (await disk.mirror(parseInt(name))).compact();
  }
  await store.save();
}
