import { marked } from '../../github/marker.js';
import { isHopeless } from '../../github/writes.js';
import type { Hold } from '../holds.js';
import { once } from '../say.js';
import type { Task } from '../task.js';
import { handsOff, isSilent, keyFor, type View } from '../view.js';

/** The status comment's topic once the attempt is over, which GitHub then remembers for us. */
export const ENDED = 'status:ended';

/** The status comment as it should read, if it does not. None is made before work begins. */
export function statusOwed(view: View, hold: Hold | undefined): string | undefined {
  const { item, snapshot } = view;
  if (isSilent(snapshot) || !(item.status ?? snapshot.status)) return undefined;
  const key = keyFor(item, item.phase === 'done' ? ENDED : 'status');
  const body = marked({ key, answers: [] }, `🤖 ${statusText(view, hold)}`);
  return body === (item.status?.body ?? snapshot.status?.body) ? undefined : body;
}

function statusText({ item, snapshot }: View, hold: Hold | undefined): string {
  if (item.phase === 'done') return item.outcome ?? 'Done.';
  if (item.phase === 'failed') return 'I could not finish this. My last comment says why.';
  if (!item.pull) return hold ? `Waiting: ${hold.why}.` : 'I am working on this.';
  const which = snapshot.subject.kind === 'pull' ? 'this pull request' : `#${item.pull.number}`;
  const handoff = `I cannot push to its branch, so my commits and replies wait for \`oompa adopt ${item.number}\`.`;
  return `I am looking after ${which}, and will answer reviews.${handsOff(snapshot) ? ` ${handoff}` : ''}`;
}

export const report: Task<string> = {
  name: 'report',
  async perform(context, body) {
    const { item, snapshot, repository, services } = context;
    const { github } = services;
    let commentId = item.status?.commentId ?? snapshot.status?.commentId;
    try {
      if (commentId === undefined) {
        commentId = await once(context, 'status', () =>
          github.comment(repository, item.number, body),
        );
      } else if (!(await github.editComment(repository, commentId, body))) {
        commentId = undefined;
      }
    } catch (error) {
      if (!isHopeless(error)) throw error;
    }
    item.status = { commentId, body };
  },
};
