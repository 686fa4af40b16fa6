// Check runs and commit statuses as GraphQL has them, and what each comes to.
import type { Check } from '../core/check.js';
import type { List } from './graphql.js';

interface Annotation {
  annotationLevel: string | null;
  message: string;
  path: string;
  location: { start: { line: number } };
}

interface RunNode {
  __typename: 'CheckRun';
  databaseId: number;
  name: string;
  conclusion: string | null;
  completedAt: string | null;
  title: string | null;
  summary: string | null;
  checkSuite: {
    maybeApp: { slug: string } | null;
    maybeRun: { event: string; workflow: { databaseId: number | null; name: string } } | null;
  };
  maybeAnnotations?: { nodes: (Annotation | null)[] | null } | null;
}

interface StatusNode {
  __typename: 'StatusContext';
  context: string;
  state: string;
  description: string | null;
  createdAt: string;
}

export type ContextNode = RunNode | StatusNode;

/** A job has at most 50. */
const ANNOTATIONS = `maybeAnnotations: annotations(first: 50) {
  nodes { annotationLevel message path location { start { line } } }
}`;

export const contexts = (annotated: boolean): List => ({
  on: 'StatusCheckRollup',
  field: 'contexts',
  select: `__typename
    ... on CheckRun {
      databaseId name conclusion completedAt title summary ${annotated ? ANNOTATIONS : ''}
      checkSuite { maybeApp: app { slug } maybeRun: workflowRun { event workflow { databaseId name } } }
    }
    ... on StatusContext { context state description createdAt }`,
});

const STATES: Record<string, Check['state']> = {
  PENDING: 'pending',
  EXPECTED: 'pending',
  FAILURE: 'failed',
  ERROR: 'failed',
  TIMED_OUT: 'failed',
  STARTUP_FAILURE: 'failed',
  CANCELLED: 'cancelled',
  STALE: 'cancelled',
  ACTION_REQUIRED: 'needs-person',
};

/** Checks that only a person can satisfy, by a signature or a ticked box. */
const ATTESTATION = /\b(dco|cla|easycla)\b|acknowledg|attestation|sign(ed)?[- ]?off/i;
/** `test (pkg/attestation)` is about code that has such a name. */
const RUNS_CODE = /\b(tests?|e2e|unit|build|lint)\b/i;
/** Actions reports a job that reaches `timeout-minutes` as cancelled, with this annotation. */
const OUT_OF_TIME = /exceeded the maximum execution time/i;

/** A commit keeps every run, so this leaves the newest of each job, for each event that starts it. */
export function newest(nodes: ContextNode[]): ContextNode[] {
  const order = (node: ContextNode) =>
    node.__typename === 'CheckRun' ? node.databaseId : Date.parse(node.createdAt);
  const identity = (node: ContextNode) =>
    JSON.stringify(node.__typename === 'CheckRun' ? [node.name, node.checkSuite] : node.context);
  const oldestFirst = nodes.toSorted((one, other) => order(one) - order(other));
  const kept = new Set(new Map(oldestFirst.map((node) => [identity(node), node])).values());
  return nodes.filter((node) => kept.has(node));
}

/** Whether its annotations may say why it failed, or that it did. */
export const needsAnnotations = (node: ContextNode) =>
  node.__typename === 'CheckRun' &&
  ['failed', 'cancelled'].includes(STATES[node.conclusion ?? ''] ?? '');

export function toCheck(node: ContextNode): Omit<Check, 'failsOnBase'> {
  if (node.__typename === 'StatusContext') {
    const { context: name, state, createdAt, description } = node;
    const at = Date.parse(createdAt);
    return { name, state: stateOf(name, state), at, summary: description ?? '' };
  }
  const { name, conclusion, checkSuite } = node;
  const annotations = (node.maybeAnnotations?.nodes ?? []).filter((each) => each !== null);
  const timedOut =
    conclusion === 'CANCELLED' && annotations.some(({ message }) => OUT_OF_TIME.test(message));
  const failures = annotations.filter(({ annotationLevel }) => annotationLevel === 'FAILURE');
  const notes = (failures.length > 0 ? failures : annotations).map(({ path, location, message }) =>
    // What is about the job as a whole is filed under this folder.
    path === '.github' ? message : `${path}:${location.start.line}: ${message}`,
  );
  return {
    name,
    workflow: checkSuite.maybeRun?.workflow.name,
    state: stateOf(name, timedOut ? 'TIMED_OUT' : (conclusion ?? 'PENDING')),
    at: node.completedAt ? Date.parse(node.completedAt) : 0,
    summary: [node.title, node.summary, ...notes].filter(Boolean).join('\n'),
    jobId: checkSuite.maybeApp?.slug === 'github-actions' ? node.databaseId : undefined,
  };
}

function stateOf(name: string, reported: string): Check['state'] {
  const state = STATES[reported] ?? 'passed';
  return state !== 'passed' && ATTESTATION.test(name) && !RUNS_CODE.test(name)
    ? 'needs-person'
    : state;
}
