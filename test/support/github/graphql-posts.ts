import { connection, writtenView, type Asker, type Paging } from './graphql-view.js';
import type { Post } from './post.js';
import { association } from './rest-shapes.js';
import { Review, ReviewComment, type Thread } from './review.js';

/** A pending review and its comments exist only for their author. */
export function isPublished({ caller }: Asker, post: Post) {
  const review = post instanceof ReviewComment ? post.review : post;
  return !(review instanceof Review && review.state === 'PENDING') || post.author === caller.login;
}

export function posts(asker: Asker, paging: Paging, all: Post[]) {
  const published = all.filter((post) => isPublished(asker, post));
  return connection(
    asker,
    paging,
    published,
    (post) => postView(asker, post),
    asker.world.isListed,
  );
}

export function postView(asker: Asker, post: Post): object {
  const common = {
    ...writtenView(asker, post),
    updatedAt: post.edits.at(-1)?.at ?? post.createdAt,
    authorAssociation: () => association(post.conversation.repository, post.author),
  };
  if (post instanceof Review) return { ...common, ...reviewFields(asker, post) };
  if (post instanceof ReviewComment) return { ...common, ...reviewCommentFields(asker, post) };
  return {
    ...common,
    __typename: 'IssueComment',
    databaseId: post.id,
    publishedAt: post.createdAt,
  };
}

const reviewFields = (asker: Asker, review: Review) => ({
  __typename: 'PullRequestReview',
  state: review.state,
  submittedAt: review.submittedAt,
  publishedAt: review.submittedAt,
  commit: { oid: review.commit },
  comments: (paging: Paging) => posts(asker, paging, review.comments),
});

const placeOf = (thread: Thread) => ({
  path: thread.path,
  line: () => (thread.outdated ? null : thread.line),
  originalLine: thread.line,
  startLine: () => (thread.outdated ? null : thread.startLine),
  originalStartLine: thread.startLine,
});

function reviewCommentFields(asker: Asker, comment: ReviewComment) {
  const { review, thread } = comment;
  const [first] = thread.comments;
  return {
    __typename: 'PullRequestReviewComment',
    ...placeOf(thread),
    diffHunk: () => thread.diffHunk,
    outdated: () => thread.outdated,
    state: review.state === 'PENDING' ? 'PENDING' : 'SUBMITTED',
    publishedAt: review.submittedAt,
    pullRequestReview: () => postView(asker, review),
    replyTo: () => (first === comment ? null : postView(asker, first)),
  };
}

export const threadView = (asker: Asker, thread: Thread) => ({
  __typename: 'PullRequestReviewThread',
  ...placeOf(thread),
  id: thread.nodeId,
  isResolved: thread.resolved,
  isOutdated: () => thread.outdated,
  comments: (paging: Paging) => posts(asker, paging, thread.comments),
});
