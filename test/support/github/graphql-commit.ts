import { posix } from 'node:path';
import { demand } from './access.js';
import { combinedState, type CheckRun, type CommitStatus } from './checks.js';
import { connection, type Asker, type Paging } from './graphql-view.js';
import type { Repository } from './repository.js';
import { detailsUrl } from './rest-checks.js';

const longestText = 512_000;

export function refView(asker: Asker, repository: Repository, qualifiedName: string) {
  const name = qualifiedName.replace(/^refs\/heads\//, '');
  const oid = repository.tip(name);
  return oid ? { name, prefix: 'refs/heads/', target: commitView(asker, repository, oid) } : null;
}

/** `expression` is a revision, with or without a colon and a path. */
export function objectView(asker: Asker, repository: Repository, expression: string) {
  const [revision, ...path] = expression.split(':');
  const commit = repository.resolve(revision);
  const object = commit && repository.bare.object([commit, ...path].join(':'));
  if (!object) return null;
  const { oid, type, content } = object;
  if (type === 'commit') return commitView(asker, repository, oid);
  if (type === 'tag') return { __typename: 'Tag', oid };
  if (type === 'tree') {
    const entries = () =>
      repository.bare
        .git(['ls-tree', '-z', '--name-only', oid])
        .split('\0')
        .filter(Boolean)
        .map((name) => ({
          name,
          object: () =>
            objectView(asker, repository, `${commit}:${posix.join(path.join(':'), name)}`),
        }));
    return { __typename: 'Tree', oid, entries };
  }
  const isBinary = content.subarray(0, 8000).includes(0);
  return {
    __typename: 'Blob',
    oid,
    isBinary,
    byteSize: content.length,
    isTruncated: content.length > longestText,
    text: isBinary ? null : content.toString('utf8', 0, longestText),
  };
}

export const commitView = (asker: Asker, repository: Repository, oid: string) => ({
  __typename: 'Commit',
  oid,
  statusCheckRollup: () => rollupView(asker, repository, oid),
});

/** Null until some check or status has been reported. It lists replaced runs too. */
export function rollupView(asker: Asker, repository: Repository, oid: string) {
  const runs = repository.checks.runsOf(oid);
  const statuses = repository.checks.statusesOf(oid);
  if (runs.length + statuses.length === 0) return null;
  if (runs.length > 0) demand(asker.caller, repository, 'checks:read');
  if (statuses.length > 0) demand(asker.caller, repository, 'statuses:read');
  const states = statuses.map(({ state }) => state);
  const view = (each: CheckRun | CommitStatus) =>
    'context' in each ? statusView(each) : checkRunView(asker, repository, each);
  return {
    __typename: 'StatusCheckRollup',
    id: `${repository.nodeId}_rollup_${oid}`,
    state: combinedState([...runs.map((run) => run.conclusion), ...states]).toUpperCase(),
    commit: () => commitView(asker, repository, oid),
    contexts: (paging: Paging) => ({
      ...connection(asker, paging, [...runs, ...statuses], view),
      checkRunCount: runs.length,
      statusContextCount: statuses.length,
      checkRunCountsByState: tally(runs.map((run) => run.conclusion ?? run.status)),
      statusContextCountsByState: tally(states),
    }),
  };
}

const tally = (states: string[]) =>
  [...new Set(states)].sort().map((state) => ({
    state: state.toUpperCase(),
    count: states.filter((each) => each === state).length,
  }));

const checkRunView = (asker: Asker, repository: Repository, run: CheckRun) => ({
  __typename: 'CheckRun',
  id: `CR_${run.id}`,
  databaseId: run.id,
  name: run.name,
  status: run.status.toUpperCase(),
  conclusion: run.conclusion?.toUpperCase() ?? null,
  startedAt: run.at,
  completedAt: run.status === 'completed' ? run.at : null,
  detailsUrl: detailsUrl(repository, run),
  title: run.title ?? null,
  summary: run.summary ?? null,
  text: run.text ?? null,
  annotations: (paging: Paging) =>
    connection(asker, paging, run.annotations ?? [], (annotation) => ({
      message: annotation.message,
      annotationLevel: (annotation.level ?? 'failure').toUpperCase(),
      path: annotation.path ?? '.github',
      location: { start: { line: annotation.line ?? 1 }, end: { line: annotation.line ?? 1 } },
    })),
  checkSuite: {
    app: { slug: run.app },
    workflowRun() {
      if (run.app !== 'github-actions') return null;
      demand(asker.caller, repository, 'actions:read');
      const workflows = repository.checks.runs.map(({ workflow }) => workflow);
      const workflow = { name: run.workflow, databaseId: workflows.indexOf(run.workflow) + 1 };
      return { event: run.event, workflow };
    },
  },
});

const statusView = (status: CommitStatus) => ({
  __typename: 'StatusContext',
  id: `SC_${status.id}`,
  context: status.context,
  state: status.state.toUpperCase(),
  description: status.description ?? null,
  targetUrl: status.targetUrl ?? null,
  createdAt: status.at,
});
