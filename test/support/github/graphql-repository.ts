import { canSee, demand } from './access.js';
import type { Conversation } from './conversation.js';
import { objectView, refView } from './graphql-commit.js';
import { conversationView } from './graphql-conversation.js';
import { actorView, connection, labelView, unresolved } from './graphql-view.js';
import type { Asker, Paging } from './graphql-view.js';
import { Issue } from './issue.js';
import { Pull } from './pull.js';
import type { Repository } from './repository.js';

interface Filter extends Paging {
  labels?: string[];
  states?: string[];
  headRefName?: string;
  baseRefName?: string;
  orderBy?: { field: string; direction: string };
}

/** Unlike REST, which wants every label, GraphQL is content with any of them. */
function list(asker: Asker, filter: Filter, all: Conversation[]) {
  const { labels, states, orderBy } = filter;
  const items = all
    .filter((item) => !states || states.includes(item.state.toUpperCase()))
    .filter((item) => !labels || labels.some((label) => item.hasLabel(label)));
  if (orderBy?.field === 'UPDATED_AT') items.sort((a, b) => a.updatedAt.localeCompare(b.updatedAt));
  if (orderBy?.field === 'COMMENTS') items.sort((a, b) => a.comments.length - b.comments.length);
  if (orderBy?.direction === 'DESC') items.reverse();
  const view = (item: Conversation) => conversationView(asker, item);
  return connection(asker, filter, items, view, asker.world.isListed);
}

export function ownerView(asker: Asker, login: string) {
  return {
    ...actorView(asker, login),
    repository({ name }: { name: string }) {
      const repository = asker.world.repository(login, name);
      if (!repository || !canSee(asker.caller, repository)) return null;
      return repositoryView(asker, repository);
    },
  };
}

export function repositoryView(asker: Asker, repository: Repository): object {
  const numbered =
    (what: string, fits: (item: Conversation) => boolean) =>
    ({ number }: { number: number }) => {
      const item = repository.numbered[number - 1];
      if (item?.exists && fits(item)) return conversationView(asker, item);
      throw unresolved(`${what} with the number of ${number}`);
    };

  return {
    __typename: 'Repository',
    id: repository.nodeId,
    databaseId: repository.id,
    name: repository.name,
    nameWithOwner: repository.fullName,
    url: repository.url,
    isArchived: repository.archived,
    isPrivate: repository.private,
    isFork: !!repository.parent,
    owner: () => ownerView(asker, repository.owner),
    defaultBranchRef: () => refView(asker, repository, repository.defaultBranch),
    ref: ({ qualifiedName }: { qualifiedName: string }) =>
      refView(asker, repository, qualifiedName),
    object({ expression, oid }: { expression?: string; oid?: string }) {
      demand(asker.caller, repository, 'contents:read');
      return objectView(asker, repository, oid ?? expression ?? '');
    },
    labels: (paging: Paging) => connection(asker, paging, repository.labels, labelView),
    issues(filter: Filter) {
      demand(asker.caller, repository, 'issues:read');
      return list(asker, filter, repository.issues);
    },
    pullRequests(filter: Filter) {
      demand(asker.caller, repository, 'pull_requests:read');
      const { headRefName, baseRefName } = filter;
      const pulls = repository.pulls.filter(
        ({ head, base }) => (headRefName ?? head) === head && (baseRefName ?? base) === base,
      );
      return list(asker, filter, pulls);
    },
    issue: numbered('an Issue', (item) => item instanceof Issue),
    pullRequest: numbered('a PullRequest', (item) => item instanceof Pull),
    issueOrPullRequest: numbered('an issue or pull request', () => true),
  };
}
