import { adoptedBranch } from '../core/note.js';
import { query } from './graphql.js';
import type { Repository, Self } from './repository.js';
import { ACTOR, isSelf, type Actor } from './trust.js';

export interface PullStub {
  number: number;
  state: string;
  closedAt: string | null;
  headRefName: string;
  isCrossRepository: boolean;
  author: Actor;
}

export type NamesNode = Record<`ref${number}`, object | null> &
  Record<`pulls${number}`, { nodes: PullStub[] }>;

export const PULL_STUB = `number state closedAt headRefName isCrossRepository author ${ACTOR}`;

const BATCH = [1, 2, 3];
const MAX_NAMES = 60;

export function branchName(issue: number, nth = 1): string {
  return nth === 1 ? `ai/issue-${issue}` : `ai/issue-${issue}-${nth}`;
}

/** The issue that one of Oompa's own pull requests is for. People edit bodies, so not by those. */
export function issueOf(pull: PullStub, self: Self): number | undefined {
  const issue = /^ai\/issue-(\d+)(-\d+)?$/.exec(pull.headRefName)?.[1];
  const ours = !pull.isCrossRepository && isSelf(pull.author, self);
  return issue && ours ? Number(issue) : undefined;
}

/** The issue that a pull request made with `oompa adopt` is for. */
export function adoptedIssueOf({ headRefName }: PullStub): number | undefined {
  const issue = Number(/\d+$/.exec(headRefName)?.[0]);
  return headRefName === adoptedBranch(issue) ? issue : undefined;
}

export function pullsFrom(branch: string): string {
  return `pullRequests(headRefName: "${branch}", last: 20) { nodes { ${PULL_STUB} } }`;
}

/** Selects, for the next few names of an issue's branch, what already goes by each. */
export function selectNames(issue: number, tried = 0): string {
  return BATCH.map((slot) => {
    const branch = branchName(issue, tried + slot);
    return `ref${slot}: ref(qualifiedName: "refs/heads/${branch}") { name }
      pulls${slot}: ${pullsFrom(branch)}`;
  }).join('\n');
}

/** Every pull request from one of the issue's branch names, and the first name after them. */
export async function readNames(
  { connection, nodeId }: Repository,
  issue: number,
  first: NamesNode,
): Promise<{ pulls: PullStub[]; free: string }> {
  const pulls: PullStub[] = [];
  let names: NamesNode | null = first;
  for (let tried = 0; names && tried < MAX_NAMES;) {
    const batch: NamesNode = names;
    pulls.push(...BATCH.flatMap((slot) => batch[`pulls${slot}`]?.nodes ?? []));
    // Anyone can give a branch in their own fork such a name.
    const taken = BATCH.findLast(
      (slot) =>
        batch[`ref${slot}`] ?? batch[`pulls${slot}`]?.nodes.some((pull) => !pull.isCrossRepository),
    );
    if (taken !== BATCH.length) return { pulls, free: branchName(issue, tried + (taken ?? 0) + 1) };
    tried += BATCH.length;
    const text = `query Names($id: ID!) {
      node(id: $id) { ... on Repository { ${selectNames(issue, tried)} } }
    }`;
    names = (await query<{ node: NamesNode | null }>(connection, text, { id: nodeId })).node;
  }
  throw new Error(`Found no free name among the first ${MAX_NAMES} for ${branchName(issue)}`);
}
