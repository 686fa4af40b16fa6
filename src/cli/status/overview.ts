import { dayOf } from '../../core/day.js';
import { healthAt } from '../../state/health.js';
import { readState } from '../../state/state-file.js';
import { emptyState } from '../../state/state.js';

export type Overview = Awaited<ReturnType<typeof readOverview>>;

/** What `oompa status` tells, in the shape of its JSON. It takes no lock and changes nothing. */
export async function readOverview(path: string, now: number) {
  const [worker, { state, damaged, invalidItems }] = await Promise.all([
    healthAt(path, now),
    readState(path),
  ]);
  if (!state && damaged.length > 0) {
    throw new Error(`${damaged[0]} is damaged. The worker rebuilds it from GitHub when it starts.`);
  }
  const { items, spend, pauses } = state ?? emptyState();
  const day = dayOf(now);
  const rows = Object.values(items).map((item) => ({
    repository: item.repository.name,
    number: item.number,
    title: item.title,
    state: item.phase,
    pull: item.pull?.number ?? null,
    branch: item.branch,
    costUsd: item.totalUsd,
    why: item.waiting,
  }));
  return {
    worker,
    today: { day, spentUsd: spend[day] ?? 0 },
    pauses: Object.entries(pauses).map(([what, why]) => ({ what, why })),
    items: rows.sort((a, b) =>
      a.repository === b.repository ? a.number - b.number : a.repository < b.repository ? -1 : 1,
    ),
    damaged,
    damagedItems: Object.keys(invalidItems),
  };
}
