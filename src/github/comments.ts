import { lastPage, type List, type Tail } from './graphql.js';
import { SUBMITTED } from './fingerprint.js';
import { ACTOR, type Actor } from './trust.js';

export interface CommentNode {
  id: string;
  fullDatabaseId: string;
  url: string;
  body: string;
  author: Actor;
  authorAssociation: string;
  editor: Actor;
  createdAt: string;
  publishedAt: string | null;
  lastEditedAt: string | null;
}

export interface ReviewNode extends CommentNode {
  state: string;
  commit: { oid: string } | null;
  comments: { totalCount: number };
}

export interface InlineNode extends CommentNode {
  state: string;
  path: string;
  startLine: number | null;
  line: number | null;
  originalStartLine: number | null;
  originalLine: number | null;
  outdated: boolean;
  diffHunk: string;
  pullRequestReview: { id: string; state: string } | null;
}

export interface ThreadNode {
  id: string;
  isResolved: boolean;
  comments: Tail<InlineNode>;
}

const COMMENT = `id fullDatabaseId url body createdAt publishedAt lastEditedAt
  author ${ACTOR} authorAssociation editor ${ACTOR}`;

export const conversation = (on: string): List => ({ on, field: 'comments', select: COMMENT });

// Each review and each thread has a list of its own. Fifty of both keep the first query at a point.
export const REVIEWS: List = {
  on: 'PullRequest',
  field: 'reviews',
  filter: SUBMITTED,
  size: 50,
  select: `${COMMENT} state commit { oid } comments { totalCount }`,
};

export const INLINE: List = {
  on: 'PullRequestReviewThread',
  field: 'comments',
  select: `${COMMENT} state path startLine line originalStartLine originalLine outdated diffHunk
    pullRequestReview { id state }`,
};

export const THREADS: List = {
  on: 'PullRequest',
  field: 'reviewThreads',
  size: 50,
  select: `id isResolved ${lastPage(INLINE)}`,
};

/** Selects an entry of any of these lists by its id. */
export const ANY_ENTRY = `... on IssueComment { ${COMMENT} }
  ... on PullRequestReview { ${REVIEWS.select} }
  ... on PullRequestReviewThread { ${THREADS.select} }`;

export const publishedAt = (node: CommentNode) => Date.parse(node.publishedAt ?? node.createdAt);
