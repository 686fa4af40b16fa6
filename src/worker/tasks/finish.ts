import { awaitsLabel } from '../holds.js';
import type { Task } from '../task.js';
import { isSilent, type View } from '../view.js';

/** Says how an item has ended, if it has. */
export function whyOver(view: View): string | undefined {
  const { snapshot, item } = view;
  const { pull, subject } = snapshot;
  if (pull && pull.state !== 'open') return `Pull request #${pull.number} was ${pull.state}.`;
  const pushed =
    item.phase === 'pr-open' || (item.change?.stage === 'pushed' && !item.change.problem);
  if (!subject.open && (!pushed || isSilent(snapshot))) return 'Stopped: the issue was closed.';
  if (item.phase === 'handed-off' && snapshot.closedSinceAttempt) {
    return 'Its pull request was closed.';
  }
  const implementing = !pushed && (item.phase === 'queued' || item.phase === 'implementing');
  const withdrawn = implementing && !snapshot.labelled && !awaitsLabel(view);
  return withdrawn ? 'Stopped: the label was taken off.' : undefined;
}

export const finish: Task<string> = {
  name: 'finish',
  interrupts: true,
  async perform({ item, services }, outcome) {
    await services.disk.clear(item);
    services.store.state.usedAttempts[item.attempt.id] = services.now();
    Object.assign(item, { phase: 'done', outcome });
  },
};
