import type { Pull } from '../../core/snapshot.js';
import type { Task } from '../task.js';

/** Takes up a pull request that a person opened from a handoff, or whose opening we did not see. */
export const follow: Task<Pull> = {
  name: 'follow',
  local: true,
  interrupts: true,
  perform({ item }, { number, nodeId }) {
    item.pull = { number, nodeId };
    item.phase = 'pr-open';
    item.change = undefined;
  },
};
