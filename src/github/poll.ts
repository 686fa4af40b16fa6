import type { RepositorySettings } from '../core/settings.js';
import { issueOf, PULL_STUB, type PullStub } from './branches.js';
import type { Connection } from './connection.js';
import { allOf, firstPage, query, type List, type Page } from './graphql.js';
import { PULL_FACTS, fingerprintOf, SUBMITTED, TALLY, type PullFacts } from './fingerprint.js';
import type { Repository, Self } from './repository.js';
import { SETTINGS, type SettingsFiles, type SettingsNode } from './settings-files.js';

export interface Tracked {
  number: number;
  nodeId: string;
  pull?: { nodeId: string };
}

export interface PollQuestion {
  label: string;
  settingsFiles: SettingsFiles;
  tracked: (repository: Repository) => Tracked[];
  /** Whether the repository's last good settings let Oompa post. */
  mayPost: (repository: Repository) => boolean;
}

/** `fingerprints` has each labelled or tracked item, by number. */
export type Polled = { repository: Repository } & (
  | { fingerprints: Map<number, string>; settings: RepositorySettings; error?: string }
  | { problem: string }
);

interface Labelled {
  number: number;
  updatedAt: string;
}

type RepositoryNode = SettingsNode & { issues: Page<Labelled>; pullRequests: Page<Labelled> };

/** Few enough that a query stays well inside GitHub's ten seconds. */
export const REPOSITORIES_PER_QUERY = 20;
const NODES_PER_QUERY = 100;

// GitHub prices every list in a query for each id, so issues and unwanted checks stay out of theirs.
const ISSUE = '... on Issue { updatedAt }';
const pullFacts = (checks: boolean) => `... on PullRequest {
  ${PULL_FACTS} comments { totalCount } reviews(${SUBMITTED}) { totalCount } ${checks ? TALLY : ''}
}`;

/** The shallow facts of some repositories of one installation: settings, labels, tracked work. */
export async function poll(
  connection: Connection,
  repositories: Repository[],
  { label, settingsFiles, tracked, mayPost }: PollQuestion,
): Promise<Polled[]> {
  const labelled = (field: 'issues' | 'pullRequests'): List => ({
    on: 'Repository',
    field,
    filter: `states: [OPEN] labels: [${JSON.stringify(label)}]`,
    select: 'number updatedAt',
  });
  const { maybeNodes } = await query<{ maybeNodes: (RepositoryNode | null)[] }>(
    connection,
    `query Poll($ids: [ID!]!) { maybeNodes: nodes(ids: $ids) { ... on Repository {
      ${SETTINGS} ${firstPage(labelled('issues'))} ${firstPage(labelled('pullRequests'))}
    } } }`,
    { ids: repositories.map(({ nodeId }) => nodeId) },
  );
  const found = await Promise.all(
    repositories.map(async (repository, index) => {
      const node = maybeNodes[index];
      const how = { mayPost: mayPost(repository), lazily: true };
      const reading = node
        ? await settingsFiles.readOrDefaults(repository, node, how)
        : { problem: 'GitHub does not show it.' };
      return { repository, node, reading, items: 'settings' in reading ? tracked(repository) : [] };
    }),
  );
  const all = found.flatMap(({ items }) => items);
  const checks = found.some(
    ({ reading }) => 'settings' in reading && reading.settings.watches.includes('checks'),
  );
  const issueIds = all.flatMap(({ nodeId, pull }) => (nodeId === pull?.nodeId ? [] : nodeId));
  const pullIds = all.flatMap(({ pull }) => pull?.nodeId ?? []);
  const [issues, pulls] = await Promise.all([
    readFacts<Labelled>(connection, issueIds, ISSUE),
    readFacts<PullFacts>(connection, pullIds, pullFacts(checks)),
  ]);

  const polled: Polled[] = [];
  for (const { repository, node, reading, items } of found) {
    if ('problem' in reading) {
      polled.push({ repository, problem: reading.problem });
      continue;
    }
    const fingerprints = new Map<number, string>();
    for (const field of ['issues', 'pullRequests'] as const) {
      for (const item of await allOf(
        connection,
        labelled(field),
        repository.nodeId,
        node?.[field],
      )) {
        fingerprints.set(item.number, fingerprintOf(reading.settings, item.updatedAt));
      }
    }
    for (const { number, nodeId, pull } of items) {
      const updatedAt = (issues.get(nodeId) ?? pulls.get(nodeId))?.updatedAt;
      fingerprints.set(
        number,
        fingerprintOf(reading.settings, updatedAt, pull && pulls.get(pull.nodeId)),
      );
    }
    polled.push({ repository, fingerprints, ...reading });
  }
  return polled;
}

async function readFacts<Facts>(connection: Connection, nodeIds: string[], select: string) {
  const text = `query Tracked($ids: [ID!]!) { nodes(ids: $ids) { ${select} } }`;
  const facts = new Map<string, Facts | undefined>();
  for (const ids of batches(nodeIds, NODES_PER_QUERY)) {
    const { nodes } = await query<{ nodes: (Facts | null)[] }>(connection, text, { ids });
    ids.forEach((id, index) => facts.set(id, nodes[index] ?? undefined));
  }
  return facts;
}

/** The issues that have an open pull request of ours, whether or not the state remembers them. */
export async function issuesWithPulls(repository: Repository, self: Self): Promise<number[]> {
  const open = { on: 'Repository', field: 'pullRequests', filter: 'states: [OPEN]' };
  const pulls = await allOf<PullStub>(
    repository.connection,
    { ...open, select: PULL_STUB },
    repository.nodeId,
  );
  return pulls.flatMap((pull) => issueOf(pull, self) ?? []);
}

export function batches<T>(list: T[], size: number): T[][] {
  const count = Math.ceil(list.length / size);
  return Array.from({ length: count }, (_, index) => list.slice(index * size, (index + 1) * size));
}
