import type { RepositorySettings } from '../core/settings.js';
import type { Comment, Pull } from '../core/snapshot.js';
import { PULL_FACTS, type PullFacts } from './fingerprint.js';
import { query, type Tail } from './graphql.js';
import { events, type EventNode } from './labelling.js';
import type { LongLists } from './long-lists.js';
import { readChecks } from './read-checks.js';
import {
  readDiscussion,
  selectDiscussion,
  type DiscussionNode,
  type Hearing,
} from './read-discussion.js';
import type { Repository } from './repository.js';

interface PullNode extends DiscussionNode {
  createdAt: string;
  updatedAt: string;
  state: 'OPEN' | 'CLOSED' | 'MERGED';
  headRefName: string;
  baseRefName: string;
  baseRefOid: string;
  baseRef: { target: { oid: string } | null } | null;
  isCrossRepository: boolean;
  mergeable: string;
  isInMergeQueue: boolean;
  timelineItems: Tail<EventNode>;
  forcePushes: { nodes: ({ beforeCommit: { oid: string } | null } | null)[] };
}

const EVENTS = events('PullRequest');

const pullQuery = (lists: LongLists) => `query Pull($id: ID!, $number: Int!) {
  node(id: $id) { ... on Repository { pullRequest(number: $number) {
    id createdAt ${PULL_FACTS} headRefName baseRefName baseRefOid isCrossRepository
    baseRef { target { oid } }
    forcePushes: timelineItems(last: 20, itemTypes: [HEAD_REF_FORCE_PUSHED_EVENT]) {
      nodes { ... on HeadRefForcePushedEvent { beforeCommit { oid } } }
    }
    ${selectDiscussion(lists)} ${lists.select(EVENTS)}
  } } }
}`;

export interface PullReading {
  pull: Pull;
  timeline: EventNode[];
  facts: PullFacts;
  lagging: boolean;
}

/** `onIssue` are the comments under its issue, where a command may be given too. */
export async function readPull(
  repository: Repository,
  hearing: Hearing,
  settings: RepositorySettings,
  number: number,
  onIssue: Comment[],
): Promise<PullReading> {
  const { connection, nodeId } = repository;
  const data = await query<{ node: { pullRequest: PullNode | null } | null }>(
    connection,
    pullQuery(hearing.lists),
    {
      id: nodeId,
      number,
    },
  );
  const node = data.node?.pullRequest;
  if (!node) throw new Error(`GitHub does not show pull request #${number}`);
  const [{ comments, lagging, counts }, timeline] = await Promise.all([
    readDiscussion(hearing, node),
    hearing.lists.read(EVENTS, node.id, node.timelineItems),
  ]);

  const asked = hearing.listener.tasks.some(
    ({ reads, command = '' }) =>
      reads === 'checks' &&
      [...onIssue, ...comments].some(({ commands }) => commands.includes(command)),
  );
  const wanted = node.state === 'OPEN' && (settings.watches.includes('checks') || asked);
  const { checks, tally } = wanted ? await readChecks(repository, node) : NO_CHECKS;
  return {
    pull: {
      number,
      nodeId: node.id,
      state: node.state.toLowerCase() as Pull['state'],
      createdAt: Date.parse(node.createdAt),
      updatedAt: Date.parse(node.updatedAt),
      branch: node.headRefName,
      head: node.headRefOid,
      formerHeads: node.forcePushes.nodes.flatMap((event) => event?.beforeCommit?.oid ?? []),
      baseBranch: node.baseRefName,
      baseTip: node.baseRef?.target?.oid,
      fromFork: node.isCrossRepository,
      conflicting: node.mergeable === 'CONFLICTING',
      inMergeQueue: node.isInMergeQueue,
      comments,
      checks,
    },
    timeline,
    facts: { ...node, ...counts, maybeTally: tally },
    lagging,
  };
}

const NO_CHECKS = { checks: undefined, tally: undefined };
