import type { Check } from '../core/check.js';
import { contexts, needsAnnotations, newest, toCheck, type ContextNode } from './check-nodes.js';
import { TALLY } from './fingerprint.js';
import { allOf, firstPage, query, type List, type Page } from './graphql.js';
import type { Repository } from './repository.js';

interface Pull {
  headRefOid: string;
  baseRefOid: string;
  baseRefName: string;
}

type CommitNode = {
  maybeTally?: unknown;
  rollup: { id: string; contexts: Page<ContextNode> } | null;
} | null;

interface Commits {
  node: { head: CommitNode; forked: CommitNode; base: { target: CommitNode } | null } | null;
}

const HIDDEN: Check = { name: '', state: 'hidden', failsOnBase: false, at: 0, summary: '' };

function checksQuery(list: List): string {
  const rollup = `rollup: statusCheckRollup { id ${firstPage(list)} }`;
  return `query Checks($id: ID!, $head: GitObjectID!, $forked: GitObjectID!, $base: String!) {
    node(id: $id) { ... on Repository {
      head: object(oid: $head) { ... on Commit { ${TALLY} ${rollup} } }
      forked: object(oid: $forked) { ... on Commit { ${rollup} } }
      base: ref(qualifiedName: $base) { target { ... on Commit { ${rollup} } } }
    } }
  }`;
}

/** Check runs and commit statuses alike, each compared with its namesake on the base branch. */
export async function readChecks(
  repository: Repository,
  pull: Pull,
): Promise<{ checks: Check[]; tally: unknown }> {
  // Annotations cost a point for each commit, so they are read only once something has gone wrong.
  let found = await readCommits(repository, pull, contexts(false));
  if (found.head.some(needsAnnotations))
    found = await readCommits(repository, pull, contexts(true));

  const checks = found.head.map(toCheck).map((check) => ({
    ...check,
    failsOnBase: failsIn(found.tip, check) ?? failsIn(found.forked, check) ?? false,
  }));
  return { checks: found.isHidden ? [...checks, HIDDEN] : checks, tally: found.tally };
}

/** Whether a check's namesake has failed on a commit. Undefined if none has finished there. */
function failsIn(nodes: ContextNode[], { name, workflow }: Pick<Check, 'name' | 'workflow'>) {
  const statesOf = (some: ContextNode[]) =>
    some
      .map(toCheck)
      .filter((each) => each.name === name && each.workflow === workflow)
      .flatMap(({ state }) => (state === 'failed' || state === 'passed' ? state : []));
  // A nightly run often does more than the one that a push starts.
  const pushed = statesOf(
    nodes.filter(
      (node) => node.__typename === 'CheckRun' && node.checkSuite.maybeRun?.event === 'push',
    ),
  );
  const states = pushed.length > 0 ? pushed : statesOf(nodes);
  return states.length > 0 ? states.includes('failed') : undefined;
}

async function readCommits({ connection, nodeId }: Repository, pull: Pull, list: List) {
  // A fine-grained token cannot read a private repository's check runs. The rest is still of use.
  let isHidden = false;
  const partOf = (error: unknown) => {
    const { data, errors } = error as { data?: Commits; errors?: { type?: string }[] };
    if (!errors?.every(({ type }) => type === 'FORBIDDEN' || type === 'NOT_FOUND')) throw error;
    isHidden = true;
    return data;
  };
  const data = await query<Commits>(connection, checksQuery(list), {
    id: nodeId,
    head: pull.headRefOid,
    forked: pull.baseRefOid,
    base: `refs/heads/${pull.baseRefName}`,
  }).catch(partOf);
  const { head, forked, base } = data?.node ?? {};
  if (!head && !isHidden) throw new Error(`GitHub does not show the commit ${pull.headRefOid} yet`);

  const nodesOf = async (commit: CommitNode | undefined) => {
    if (!commit?.rollup) return [];
    const { id, contexts: first } = commit.rollup;
    const nodes = await allOf(connection, list, id, first).catch((error: unknown) => {
      partOf(error);
      return first.nodes.filter((node) => node !== null);
    });
    return newest(nodes);
  };
  return {
    head: await nodesOf(head),
    forked: await nodesOf(forked),
    tip: await nodesOf(base?.target),
    tally: head?.maybeTally,
    isHidden,
  };
}
