import type { Comment } from '../../core/snapshot.js';
import { labelAgain } from '../holds.js';
import { say } from '../say.js';
import type { Task } from '../task.js';
import { commandId } from '../view.js';

export const stop: Task<Comment[]> = {
  name: 'stop',
  interrupts: true,
  perform(context, comments) {
    say(context, 'stopped', {
      text: `Stopped. I will leave this alone. To go on, ${labelAgain(context.services.settings.label)}.`,
      answers: comments.map((comment) => commandId(comment, 'stop')),
    });
  },
};
