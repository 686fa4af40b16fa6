import type { RepositorySettings } from '../core/settings.js';
import {
  COMMENT,
  conversation,
  type CommentNode,
  type InlineNode,
  type Listener,
  type ThreadNode,
} from './comments.js';
import { allOf, firstPage, query, type List, type Page } from './graphql.js';
import { events, type EventNode } from './labelling.js';
import { PULL_FACTS, SUBMITTED, type PullFacts } from './fingerprint.js';
import { readChecks } from './read-checks.js';
import type { Repository } from './repository.js';
import type { Comment, Pull } from '../core/snapshot.js';

interface ReviewNode extends CommentNode {
  state: string;
  comments: { totalCount: number };
}

interface PullNode {
  id: string;
  updatedAt: string;
  state: 'OPEN' | 'CLOSED' | 'MERGED';
  headRefName: string;
  headRefOid: string;
  baseRefName: string;
  baseRefOid: string;
  baseRef: { target: { oid: string } | null } | null;
  isCrossRepository: boolean;
  mergeable: string;
  isInMergeQueue: boolean;
  comments: Page<CommentNode>;
  reviews: Page<ReviewNode>;
  reviewThreads: Page<ThreadNode>;
  timelineItems: Page<EventNode>;
  forcePushes: { nodes: ({ beforeCommit: { oid: string } | null } | null)[] };
}

const on = 'PullRequest';

const REVIEWS: List = {
  on,
  field: 'reviews',
  filter: SUBMITTED,
  size: 50,
  select: `${COMMENT} state comments { totalCount }`,
};

const INLINE: List = {
  on: 'PullRequestReviewThread',
  field: 'comments',
  select: `${COMMENT} state path line originalLine diffHunk pullRequestReview { id }`,
};

const THREADS: List = {
  on,
  field: 'reviewThreads',
  size: 50,
  select: `id isResolved ${firstPage(INLINE)}`,
};

const PULL = `query Pull($id: ID!, $number: Int!) {
  node(id: $id) { ... on Repository { pullRequest(number: $number) {
    id ${PULL_FACTS} headRefName baseRefName baseRefOid isCrossRepository
    baseRef { target { oid } }
    forcePushes: timelineItems(last: 20, itemTypes: [HEAD_REF_FORCE_PUSHED_EVENT]) {
      nodes { ... on HeadRefForcePushedEvent { beforeCommit { oid } } }
    }
    ${[conversation(on), REVIEWS, THREADS, events(on)].map((list) => firstPage(list)).join('\n')}
  } } }
}`;

export interface PullReading {
  pull: Pull;
  timeline: EventNode[];
  facts: PullFacts;
  lagging: boolean;
}

export async function readPull(
  repository: Repository,
  listener: Listener,
  settings: RepositorySettings,
  number: number,
): Promise<PullReading> {
  const { connection, nodeId } = repository;
  const data = await query<{ node: { pullRequest: PullNode | null } | null }>(connection, PULL, {
    id: nodeId,
    number,
  });
  const node = data.node?.pullRequest;
  if (!node) throw new Error(`GitHub does not show pull request #${number}`);
  const [talk, reviews, threads, timeline] = await Promise.all([
    allOf(connection, conversation(on), node.id, node.comments),
    allOf(connection, REVIEWS, node.id, node.reviews),
    allOf(connection, THREADS, node.id, node.reviewThreads),
    allOf(connection, events(on), node.id, node.timelineItems),
  ]);

  const comments = [...(await listener.hearAll(talk)), ...(await hearReviews(listener, reviews))];
  let unlisted = reviews.reduce((sum, review) => sum + review.comments.totalCount, 0);
  for (const thread of threads) {
    const inline = await allOf<InlineNode>(connection, INLINE, thread.id, thread.comments);
    // A personal token sees its owner's drafts.
    const submitted = inline.filter(({ state }) => state !== 'PENDING');
    unlisted -= submitted.length;
    comments.push(...(await listener.hearThread(submitted, thread.isResolved)));
  }

  const asked = listener.tasks.some(
    ({ reads, command = '' }) =>
      reads === 'checks' && comments.some(({ commands }) => commands.includes(command)),
  );
  const wanted = node.state === 'OPEN' && (settings.watches.includes('checks') || asked);
  const { checks, tally } = wanted ? await readChecks(repository, node) : NO_CHECKS;
  const counts = { comments: { totalCount: talk.length }, reviews: { totalCount: reviews.length } };
  return {
    pull: {
      number,
      nodeId: node.id,
      state: node.state.toLowerCase() as Pull['state'],
      updatedAt: Date.parse(node.updatedAt),
      branch: node.headRefName,
      head: node.headRefOid,
      formerHeads: node.forcePushes.nodes.flatMap((event) => event?.beforeCommit?.oid ?? []),
      baseBranch: node.baseRefName,
      baseTip: node.baseRef?.target?.oid,
      fromFork: node.isCrossRepository,
      conflicting: node.mergeable === 'CONFLICTING',
      inMergeQueue: node.isInMergeQueue,
      comments: comments.sort((one, other) => one.at - other.at),
      checks,
    },
    timeline,
    facts: { ...node, ...counts, maybeTally: tally },
    lagging: unlisted > 0,
  };
}

const NO_CHECKS = { checks: undefined, tally: undefined };

async function hearReviews(listener: Listener, reviews: ReviewNode[]): Promise<Comment[]> {
  const comments: Comment[] = [];
  for (const review of reviews.filter(({ body }) => body.trim())) {
    const comment = await listener.hear(review);
    const asks = ['COMMENTED', 'CHANGES_REQUESTED'].includes(review.state);
    if (comment) {
      comments.push({ ...comment, review: review.id, wantsAnswer: comment.wantsAnswer && asks });
    }
  }
  return comments;
}
