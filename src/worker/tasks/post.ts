import { marked } from '../../github/marker.js';
import { isHopeless } from '../../github/writes.js';
import { writeNote } from '../notes.js';
import { Origin } from '../origin.js';
import { once } from '../say.js';
import type { Task } from '../task.js';
import { isSilent } from '../view.js';

/** Sends the oldest comment in the outbox, unless GitHub shows that it has been sent. */
export const post: Task = {
  name: 'post',
  async perform(context) {
    const { item, snapshot, repository, services, log } = context;
    const [owed] = item.outbox;
    if (!owed) return;
    const posted = snapshot.said.some(({ key }) => key === owed.key);
    owed.draft ||= isSilent(snapshot);
    if (!posted && owed.draft) return writeNote(context, await Origin.of(context));
    if (!posted) {
      const number = item.pull?.number ?? item.number;
      const body = marked(owed, owed.text);
      await once<unknown>(context, owed.key, () =>
        owed.replyTo
          ? services.github.reply(repository, number, owed.replyTo, body)
          : services.github.comment(repository, number, body),
      ).catch((error: unknown) => {
        if (!isHopeless(error)) throw error;
        log.warn({ err: error }, `GitHub will not take this comment: ${owed.text}`);
      });
    }
    delete item.doubts[owed.key];
    item.outbox = item.outbox.filter((other) => other !== owed);
  },
};
