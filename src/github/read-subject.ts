import { adoptedBranch, NOTE_FILE, noteBranch } from '../core/note.js';
import { PULL_STUB, pullsFrom, selectNames, type NamesNode, type PullStub } from './branches.js';
import { conversation, type CommentNode } from './comments.js';
import { firstPage, query, type List, type Page, type Tail } from './graphql.js';
import { edits, events, type EditNode, type EventNode, type LastEdit } from './labelling.js';
import type { LongLists } from './long-lists.js';
import type { Repository } from './repository.js';
import { SETTINGS, type SettingsNode } from './settings-files.js';
import { ACTOR } from './trust.js';

interface Common extends LastEdit {
  id: string;
  title: string;
  body: string;
  updatedAt: string;
  closed: boolean;
  labels: Page<{ name: string }>;
  userContentEdits: Page<EditNode>;
}

export interface IssueNode extends Common {
  __typename: 'Issue';
  comments: Tail<CommentNode>;
  timelineItems: Tail<EventNode>;
  maybeClosers: Page<PullStub & { repository: { id: string } }> | null;
}

export type SubjectNode = IssueNode | (Common & PullStub & { __typename: 'PullRequest' });

export type RepositoryNode = SettingsNode &
  NamesNode & {
    url: string;
    defaultBranchRef: { name: string; target: { oid: string } } | null;
    note: { text: string } | null;
    adopted: { nodes: PullStub[] };
    subject: SubjectNode | null;
  };

export const labels = (on: string): List => ({ on, field: 'labels', select: 'name' });

export const CLOSERS: List = {
  on: 'Issue',
  field: 'closedByPullRequestsReferences',
  select: `${PULL_STUB} repository { id }`,
};

const common = (on: string) =>
  `id title body updatedAt closed lastEditedAt editor ${ACTOR}
  ${firstPage(labels(on))} ${firstPage(edits(on))}`;

/** One query for an issue, or a person's pull request, and all that surrounds it. */
export async function readSubject(
  repository: Repository,
  number: number,
  lists: LongLists,
): Promise<RepositoryNode> {
  const text = `query Subject($id: ID!, $number: Int!) { node(id: $id) { ... on Repository {
    url defaultBranchRef { name target { oid } }
    ${SETTINGS}
    ${selectNames(number)}
    adopted: ${pullsFrom(adoptedBranch(number))}
    note: object(expression: "refs/heads/${noteBranch(number)}:${NOTE_FILE}") { ... on Blob { text } }
    subject: issueOrPullRequest(number: $number) {
      __typename
      ... on PullRequest { ${common('PullRequest')} ${PULL_STUB} }
      ... on Issue {
        ${common('Issue')}
        ${lists.select(conversation('Issue'))} ${lists.select(events('Issue'))}
        maybeClosers: ${firstPage(CLOSERS)}
      }
    }
  } } }`;
  const { node } = await query<{ node: RepositoryNode | null }>(repository.connection, text, {
    id: repository.nodeId,
    number,
  });
  if (!node) throw new Error(`GitHub does not show ${repository.fullName}`);
  return node;
}
