import { say } from '../say.js';
import type { Task } from '../task.js';

export const notify: Task<{ topic: string; text: string; answers?: string[] }> = {
  name: 'notify',
  perform(context, { topic, ...words }) {
    say(context, topic, words);
  },
};
