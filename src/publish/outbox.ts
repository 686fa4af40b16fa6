import type { Logger } from 'pino';
import { marked } from '../core/marker.js';
import type { Post } from '../core/posted.js';
import { mayPost } from '../core/view.js';
import { isHopeless } from '../github/writes.js';
import { writeNote } from './note.js';
import type { PublishContext } from './publisher.js';
import { writeAtMostOnce } from './write-at-most-once.js';

/** Sends a comment from the outbox, unless GitHub shows that it has been sent. */
export async function send(context: PublishContext & { log: Logger }, comment: Post) {
  const { item, snapshot, repository, github, emit } = context;
  const sent = (comments: Post[]) =>
    emit({ type: 'comments-sent', keys: comments.map(({ key }) => key) });
  if (snapshot.posted.some(({ key }) => key === comment.key)) return sent([comment]);

  const drafts = item.outbox.filter(({ draft }) => draft || !mayPost(snapshot));
  if (drafts.includes(comment)) {
    await writeNote(context, drafts);
    return sent(drafts);
  }
  // An answer goes where it was asked for. A command's id starts with its comment's.
  const [asked] = comment.answers[0]?.split(':') ?? [];
  const isOnIssue = snapshot.subject.comments.some(({ id }) => id === asked);
  const number = isOnIssue && !comment.replyTo ? item.number : (item.pull?.number ?? item.number);
  const body = marked(comment, comment.text);
  await writeAtMostOnce<unknown>(context, comment.key, () =>
    comment.replyTo
      ? github.reply(repository, number, comment.replyTo, body)
      : github.comment(repository, number, body),
  ).catch((error: unknown) => {
    if (!isHopeless(error)) throw error;
    context.log.warn({ err: error }, `GitHub will not take this comment: ${comment.text}`);
  });
  return sent([comment]);
}

/** Posts the status comment, or edits it. */
export async function showStatus(context: PublishContext, body: string): Promise<void> {
  const { item, snapshot, repository, github } = context;
  let commentId = item.status?.commentId ?? snapshot.status?.commentId;
  try {
    if (commentId === undefined) {
      const post = () => github.comment(repository, item.number, body);
      commentId = await writeAtMostOnce(context, 'status', post);
    } else if (!(await github.editComment(repository, commentId, body))) {
      commentId = undefined;
    }
  } catch (error) {
    if (!isHopeless(error)) throw error;
  }
  await context.emit({ type: 'status-shown', commentId, body });
}
