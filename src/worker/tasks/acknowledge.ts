import type { Comment } from '../../core/snapshot.js';
import { isHopeless } from '../../github/writes.js';
import type { Task } from '../task.js';
import { isSilent, requests, type View } from '../view.js';
import { pendingFeedback } from './feedback.js';

/** A whole review gets one reaction. */
const groupOf = ({ review, id }: Comment) => review ?? id;

/** What to react to. A review's body comes before its comments, and one with no body has none. */
export function unacknowledged(view: View): Comment[] {
  const { item, snapshot } = view;
  if (isSilent(snapshot) || item.phase !== 'pr-open') return [];
  return [...pendingFeedback(view), ...requests(view, 'fix-ci'), ...requests(view, 'update')]
    .filter((comment) => !item.acknowledged.includes(groupOf(comment)))
    .sort((one, other) => Number(!!one.thread) - Number(!!other.thread));
}

export const acknowledge: Task<Comment> = {
  name: 'acknowledge',
  async perform({ item, repository, services }, comment) {
    await services.github.acknowledge(repository, comment.id).catch((error: unknown) => {
      if (!isHopeless(error)) throw error;
    });
    item.acknowledged.push(groupOf(comment));
  },
};
