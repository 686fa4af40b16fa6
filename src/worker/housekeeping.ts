import { lstat, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { DAY_MS, dayOf, KEPT_DAYS } from '../core/day.js';
import { keptOf } from '../core/reduce-work.js';
import { removeWorkspace, removeWorktree } from './context.js';
import type { Reconciler } from './reconciler.js';

/** Keeps the state and the disk from growing without end. It must not run beside a job. */
export async function keepHouse(reconciler: Reconciler, served: number[]): Promise<void> {
  const { services } = reconciler;
  const { store, executor, mirrors, baseChecks, settings, now, signal } = services;
  if (signal.aborted) return;
  const { usedAttempts, spend, repositories } = store.state;
  const cutoff = now() - KEPT_DAYS * DAY_MS;
  for (const [id, at] of Object.entries(usedAttempts)) if (at < cutoff) delete usedAttempts[id];
  for (const day of Object.keys(spend)) if (day < dayOf(cutoff)) delete spend[day];

  for (const [key, item] of Object.entries(store.state.items)) {
    const idle = (item.workedAt ?? Infinity) < cutoff;
    if (!idle || reconciler.isBusy(key)) continue;
    // Commits in the mirror take little room, and would have to be paid for again.
    const hasCommits = item.work && keptOf(item.work)?.head;
    await (hasCommits ? removeWorktree : removeWorkspace)(services, item);
  }
  const isInUse = (key: string) => key in store.state.items || reconciler.isBusy(key);
  // A cache only ever grows, so each starts anew once a month.
  await executor.tidy({ isInUse, cachesSince: cutoff });

  const tracked = Object.values(store.state.items).map(({ repository }) => repository.id);
  const needed = new Set([...served, ...tracked]);
  const isNeeded = (name: string) => needed.has(parseInt(name));
  await removeOld(join(settings.cloneDir, 'logs'), cutoff, () => false);
  await removeOld(baseChecks.folder, cutoff, isNeeded);
  await removeOld(mirrors.folder, cutoff, isNeeded);
  for (const id of Object.keys(repositories)) {
    if (!isNeeded(id) && !mirrors.exists(Number(id))) delete repositories[id];
  }
  for (const id of needed) if (mirrors.exists(id)) await (await mirrors.open(id)).compact();
  await store.save();
}

async function removeOld(folder: string, cutoff: number, isNeeded: (name: string) => boolean) {
  for (const name of await readdir(folder).catch(() => [])) {
    const path = join(folder, name);
    const changedAt = (await lstat(path).catch(() => undefined))?.mtimeMs ?? Infinity;
    if (changedAt < cutoff && !isNeeded(name)) await rm(path, { recursive: true, force: true });
  }
}
