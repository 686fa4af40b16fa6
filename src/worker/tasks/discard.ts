import type { Task } from '../task.js';

/** Drops a change whose reason has gone, such as feedback that was deleted. */
export const discard: Task = {
  name: 'discard',
  local: true,
  perform({ item }) {
    item.change = undefined;
  },
};
