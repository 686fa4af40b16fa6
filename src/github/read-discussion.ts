import type { Comment } from '../core/snapshot.js';
import {
  ANY_ENTRY,
  conversation,
  INLINE,
  REVIEWS,
  THREADS,
  type CommentNode,
  type InlineNode,
  type ReviewNode,
  type ThreadNode,
} from './comments.js';
import type { Tail } from './graphql.js';
import type { Listener } from './listener.js';
import type { LongLists } from './long-lists.js';

/** What reading an item's comments takes. */
export interface Hearing {
  listener: Listener;
  lists: LongLists;
  /** The ids that the record knows to have been dealt with. */
  answered: string[];
}

export interface DiscussionNode {
  id: string;
  headRefOid: string;
  comments: Tail<CommentNode>;
  reviews: Tail<ReviewNode>;
  reviewThreads: Tail<ThreadNode>;
}

export const selectDiscussion = (lists: LongLists) =>
  [conversation('PullRequest'), REVIEWS, THREADS].map((list) => lists.select(list)).join('\n');

const REPLIES = '... on PullRequestReview { comments(last: 100) { nodes { replyTo { id } } } }';

/**
 * Hears comments, some of them from memory. Whatever of those still waits for an answer is read
 * again first, since it may have been edited, deleted, dismissed, resolved or reopened.
 */
export async function hearAfresh(
  { listener, lists, answered }: Hearing,
  hear: () => Promise<Comment[]>,
): Promise<Comment[]> {
  const comments = await hear();
  const done = new Set([...answered, ...listener.ours.flatMap(({ answers }) => answers)]);
  const unanswered = comments.filter(({ id }) => !done.has(id));
  const resolved = unanswered.filter(({ thread, unresolved }) => thread && !unresolved);
  const waiting = unanswered.filter(({ wantsAnswer }) => wantsAnswer);
  // If there are too many for one query, the last are taken.
  const ids = [...resolved, ...waiting].map(({ id, thread }) => thread?.id ?? id);
  return (await lists.refresh(ids, ANY_ENTRY)) ? hear() : comments;
}

/** A pull request's comments from all three sources, oldest first. */
export async function readDiscussion(hearing: Hearing, pull: DiscussionNode) {
  const { listener, lists } = hearing;
  const [talk, reviews, threads] = await Promise.all([
    lists.read(conversation('PullRequest'), pull.id, pull.comments),
    lists.read(REVIEWS, pull.id, pull.reviews),
    lists.read(THREADS, pull.id, pull.reviewThreads),
  ]);
  let inline = await inlineOf(lists, threads);
  let unlisted = await reviewsWithUnlisted(listener, reviews, inline);
  if (await refreshRepliedTo(lists, unlisted, inline)) {
    inline = await inlineOf(lists, threads);
    unlisted = await reviewsWithUnlisted(listener, reviews, inline);
  }

  const comments = await hearAfresh(hearing, async () => {
    const inThreads: Comment[] = [];
    for (const thread of threads) {
      const nodes = inline.get(thread) ?? (await submittedIn(lists, thread));
      inThreads.push(...(await listener.hearThread(thread, nodes)));
    }
    const bodies = await hearReviews(listener, reviews, inThreads, pull.headRefOid);
    return [...(await listener.hearAll(talk)), ...bodies, ...inThreads];
  });
  return {
    comments: comments.sort((one, other) => one.at - other.at),
    lagging: unlisted.length > 0 && !lists.unread,
    /** What was really listed, so that a list that lags differs from the poll's count. */
    counts: lists.unread
      ? {}
      : { comments: { totalCount: talk.length }, reviews: { totalCount: reviews.length } },
  };
}

type Inline = Map<ThreadNode, InlineNode[]>;

async function inlineOf(lists: LongLists, threads: ThreadNode[]): Promise<Inline> {
  const inline: Inline = new Map();
  for (const thread of threads) {
    const { nodes, pageInfo } = thread.comments;
    inline.set(
      thread,
      pageInfo.hasPreviousPage ? await submittedIn(lists, thread) : submitted(nodes),
    );
  }
  return inline;
}

async function submittedIn(lists: LongLists, { id, comments }: ThreadNode) {
  return submitted(await lists.read(INLINE, id, comments));
}

/** A personal token sees its owner's drafts. */
const submitted = (nodes: (InlineNode | null)[]) =>
  nodes.filter((node): node is InlineNode => node !== null && node.state !== 'PENDING');

/** The reviews that matter, and that have more comments than the threads show. */
async function reviewsWithUnlisted(listener: Listener, reviews: ReviewNode[], inline: Inline) {
  const listed = new Map<string | undefined, number>();
  for (const nodes of inline.values()) {
    for (const { pullRequestReview: review } of nodes) {
      listed.set(review?.id, (listed.get(review?.id) ?? 0) + 1);
    }
  }
  const found: ReviewNode[] = [];
  for (const review of reviews) {
    const isShort = review.comments.totalCount > (listed.get(review.id) ?? 0);
    if (isShort && (await listener.heeds(review))) found.push(review);
  }
  return found;
}

/** A reply does not move its thread to the end of the list. Its review is new, and leads there. */
async function refreshRepliedTo(lists: LongLists, reviews: ReviewNode[], inline: Inline) {
  if (reviews.length === 0) return false;
  const remembered = [...inline].filter(([{ id }]) => lists.isRemembered(id));
  if (remembered.length === 0) return false;
  const found = await lists.fetch<{
    comments: { nodes: ({ replyTo: { id: string } | null } | null)[] };
  }>(
    reviews.slice(-100).map(({ id }) => id),
    REPLIES,
  );
  const parents = new Set(
    found.flatMap((review) => review?.comments.nodes ?? []).map((node) => node?.replyTo?.id),
  );
  const ids = remembered.flatMap(([thread, nodes]) =>
    nodes.some(({ id }) => parents.has(id)) ? thread.id : [],
  );
  // A review whose comment has been deleted is remembered with too high a count.
  return lists.refresh([...reviews.map(({ id }) => id), ...ids], ANY_ENTRY);
}

async function hearReviews(
  listener: Listener,
  reviews: ReviewNode[],
  inThreads: Comment[],
  head: string,
): Promise<Comment[]> {
  const withOpenThreads = new Set(inThreads.flatMap((it) => (it.unresolved && it.review) || []));
  const lastApproval = new Map<string | undefined, number>();
  for (const [index, { state, author }] of reviews.entries()) {
    if (state === 'APPROVED') lastApproval.set(author?.login, index);
  }
  const comments: Comment[] = [];
  for (const [index, review] of reviews.entries()) {
    const { id, state, body, author, commit } = review;
    const comment = body.trim() && state !== 'DISMISSED' && (await listener.hear(review));
    if (!comment) continue;
    // Nobody can resolve a body. It stands with its threads, or if it has none until the next push.
    const stands =
      state === 'CHANGES_REQUESTED' ||
      (review.comments.totalCount > 0 ? withOpenThreads.has(id) : commit?.oid === head);
    comments.push({
      ...comment,
      review: id,
      wantsAnswer: comment.wantsAnswer && (state !== 'APPROVED' || listener.isNamedIn(comment)),
      unresolved: stands && index > (lastApproval.get(author?.login) ?? -1),
    });
  }
  return comments;
}
