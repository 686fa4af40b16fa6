import { keyOf } from '../../core/record.js';
import { deleteNote } from '../notes.js';
import { Origin } from '../origin.js';
import type { Task } from '../task.js';

export const forget: Task = {
  name: 'forget',
  async perform(context) {
    const { item, services } = context;
    if (item.hasNote) {
      await deleteNote(context, await Origin.of(context));
      await services.disk.clear(item);
    }
    delete services.store.state.items[keyOf(item)];
  },
};
