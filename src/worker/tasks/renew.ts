import type { Item } from '../../core/record.js';
import type { Task } from '../task.js';

/** A new attempt has a new budget and no holds, and carries on from any work that was kept. */
export const renew: Task<Item['attempt']> = {
  name: 'renew',
  local: true,
  interrupts: true,
  perform({ item, snapshot }, attempt) {
    if (item.phase === 'failed') item.labelsOwed = 'retrying';
    if (item.phase === 'handed-off') item.branch = snapshot.freeBranch;
    if (item.phase === 'failed' || item.phase === 'handed-off') item.phase = 'queued';
    Object.assign(item, { attempt, spentUsd: 0, botRounds: 0 });
    item.title = snapshot.subject.text?.title ?? item.title;
    if (item.change) Object.assign(item.change, { runs: 0, failures: 0, repairs: 0 });
  },
};
