import { allOf, firstPage, query, type List, type Page } from './graphql.js';
import { TALLY } from './fingerprint.js';
import type { Repository } from './repository.js';
import type { Check } from '../core/check.js';

type ContextNode =
  | {
      __typename: 'CheckRun';
      databaseId: number;
      name: string;
      conclusion: string | null;
      completedAt: string | null;
      title: string | null;
      summary: string | null;
      checkSuite: { maybeApp: { slug: string } | null };
    }
  | {
      __typename: 'StatusContext';
      context: string;
      state: string;
      description: string | null;
      createdAt: string;
    };

type CommitNode = {
  maybeTally?: unknown;
  rollup: { id: string; contexts: Page<ContextNode> } | null;
} | null;

const CONTEXTS: List = {
  on: 'StatusCheckRollup',
  field: 'contexts',
  select: `__typename
    ... on CheckRun {
      databaseId name conclusion completedAt title summary checkSuite { maybeApp: app { slug } }
    }
    ... on StatusContext { context state description createdAt }`,
};

const ROLLUP = `rollup: statusCheckRollup { id ${firstPage(CONTEXTS)} }`;

const CHECKS = `query Checks($id: ID!, $head: GitObjectID!, $forked: GitObjectID!, $base: String!) {
  node(id: $id) { ... on Repository {
    head: object(oid: $head) { ... on Commit { ${TALLY} ${ROLLUP} } }
    forked: object(oid: $forked) { ... on Commit { ${ROLLUP} } }
    base: ref(qualifiedName: $base) { target { ... on Commit { ${ROLLUP} } } }
  } }
}`;

const STATES: Record<string, Check['state']> = {
  PENDING: 'pending',
  EXPECTED: 'pending',
  FAILURE: 'failed',
  ERROR: 'failed',
  TIMED_OUT: 'failed',
  STARTUP_FAILURE: 'failed',
  ACTION_REQUIRED: 'needs-person',
};

/** Checks that only a person can satisfy, by a signature or a ticked box. */
const ATTESTATION = /\b(dco|cla|easycla)\b|acknowledg|attestation|sign(ed)?[- ]?off/i;

/** Check runs and commit statuses alike, each compared with its namesake on the base branch. */
export async function readChecks(
  { connection, nodeId }: Repository,
  pull: { headRefOid: string; baseRefOid: string; baseRefName: string },
): Promise<{ checks: Check[]; tally: unknown }> {
  const { node } = await query<{
    node: { head: CommitNode; forked: CommitNode; base: { target: CommitNode } | null } | null;
  }>(connection, CHECKS, {
    id: nodeId,
    head: pull.headRefOid,
    forked: pull.baseRefOid,
    base: `refs/heads/${pull.baseRefName}`,
  });
  if (!node?.head) throw new Error(`GitHub does not show the commit ${pull.headRefOid} yet`);
  const checksOf = async (commit: CommitNode | undefined) =>
    commit?.rollup
      ? (await allOf(connection, CONTEXTS, commit.rollup.id, commit.rollup.contexts)).map(toCheck)
      : [];
  const onBase = [...(await checksOf(node.forked)), ...(await checksOf(node.base?.target))];
  const checks = (await checksOf(node.head)).map((check) => ({
    ...check,
    failsOnBase: onBase.some(({ name, state }) => name === check.name && state === 'failed'),
  }));
  return { checks, tally: node.head.maybeTally };
}

function toCheck(node: ContextNode): Omit<Check, 'failsOnBase'> {
  if (node.__typename === 'StatusContext') {
    const { context: name, state, createdAt, description } = node;
    const at = Date.parse(createdAt);
    return { name, state: stateOf(name, state), at, summary: description ?? '' };
  }
  return {
    name: node.name,
    state: stateOf(node.name, node.conclusion ?? 'PENDING'),
    at: node.completedAt ? Date.parse(node.completedAt) : 0,
    summary: [node.title, node.summary].filter(Boolean).join('\n'),
    jobId: node.checkSuite.maybeApp?.slug === 'github-actions' ? node.databaseId : undefined,
  };
}

function stateOf(name: string, reported: string): Check['state'] {
  const state = STATES[reported] ?? 'passed';
  return state !== 'passed' && ATTESTATION.test(name) ? 'needs-person' : state;
}
