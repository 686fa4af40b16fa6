import { demand } from './access.js';
import type { Conversation, TimelineEvent } from './conversation.js';
import { commitView, refView, rollupView } from './graphql-commit.js';
import { isPublished, posts, threadView } from './graphql-posts.js';
import { ownerView, repositoryView } from './graphql-repository.js';
import { actorView, connection, labelView, writtenView } from './graphql-view.js';
import type { Asker, Paging } from './graphql-view.js';
import type { Issue } from './issue.js';
import { Pull } from './pull.js';
import type { Thread } from './review.js';

const eventTypes: Record<string, TimelineEvent['type']> = {
  LABELED_EVENT: 'LabeledEvent',
  UNLABELED_EVENT: 'UnlabeledEvent',
  RENAMED_TITLE_EVENT: 'RenamedTitleEvent',
  HEAD_REF_FORCE_PUSHED_EVENT: 'HeadRefForcePushedEvent',
  CLOSED_EVENT: 'ClosedEvent',
  REOPENED_EVENT: 'ReopenedEvent',
};

export function conversationView(asker: Asker, item: Conversation): object {
  const { repository } = item;
  demand(asker.caller, repository, item instanceof Pull ? 'pull_requests:read' : 'issues:read');
  const fields = {
    number: item.number,
    title: item.title,
    state: item.state.toUpperCase(),
    closed: item.state !== 'open',
    updatedAt: item.updatedAt,
    closedAt: item.closedAt,
    repository: () => repositoryView(asker, repository),
    labels(paging: Paging) {
      const labels = item.labels.map((name) => repository.findLabel(name)!);
      return connection(asker, paging, labels, labelView);
    },
    comments: (paging: Paging) => posts(asker, paging, item.comments),
    timelineItems: (filter: Paging) => timeline(asker, item, filter),
  };
  const own = item instanceof Pull ? pullFields(asker, item) : issueFields(asker, item as Issue);
  return Object.assign(writtenView(asker, item), fields, own);
}

function timeline(asker: Asker, item: Conversation, filter: Paging & { itemTypes?: string[] }) {
  const types = filter.itemTypes?.map((type) => eventTypes[type]);
  if (!types?.every(Boolean)) {
    throw new Error(
      `the stand-in's timelineItems needs itemTypes among ${Object.keys(eventTypes)}`,
    );
  }
  const { repository } = item;
  const view = (event: TimelineEvent) => ({
    ...event,
    __typename: event.type,
    id: `EV_${event.id}`,
    createdAt: event.at,
    actor: actorView(asker, event.by),
    ...('label' in event && { label: labelView(repository.findLabel(event.label)!) }),
    ...('before' in event && {
      beforeCommit: commitView(asker, repository, event.before),
      afterCommit: commitView(asker, repository, event.after),
    }),
  });
  const events = item.events.filter(({ type }) => types.includes(type));
  return connection(asker, filter, events, view, asker.world.isListed);
}

const issueFields = (asker: Asker, issue: Issue) => ({
  __typename: 'Issue',
  closedByPullRequestsReferences(filter: Paging & { includeClosedPrs: boolean }) {
    const { includeClosedPrs } = filter;
    const pulls = issue.repository.pulls.filter(
      (pull) => (includeClosedPrs || pull.state !== 'closed') && pull.closes(issue),
    );
    const view = (pull: Pull) => conversationView(asker, pull);
    return connection(asker, filter, pulls, view, asker.world.isListed);
  },
});

const pullFields = (asker: Asker, pull: Pull) => ({
  __typename: 'PullRequest',
  headRefName: pull.head,
  headRefOid: pull.headOid,
  headRef: () => refView(asker, pull.headRepository, pull.head),
  headRepository: () => repositoryView(asker, pull.headRepository),
  headRepositoryOwner: () => ownerView(asker, pull.headRepository.owner),
  baseRefName: pull.base,
  baseRefOid: pull.baseOid,
  baseRef: () => refView(asker, pull.repository, pull.base),
  isCrossRepository: pull.headRepository !== pull.repository,
  isDraft: pull.draft,
  isInMergeQueue: pull.inMergeQueue && pull.state === 'open',
  merged: pull.state === 'merged',
  mergedAt: pull.state === 'merged' ? pull.closedAt : null,
  mergeable: () => pull.mergeable,
  statusCheckRollup: () => rollupView(asker, pull.repository, pull.headOid),
  reviews(filter: Paging & { states?: string[] }) {
    const { states } = filter;
    const reviews = pull.reviews.filter(({ state }) => !states || states.includes(state));
    return posts(asker, filter, reviews);
  },
  reviewThreads(paging: Paging) {
    const threads = pull.threads.filter(({ comments }) => isPublished(asker, comments[0]));
    const isListed = ({ comments }: Thread) => asker.world.isListed(comments[0]);
    return connection(asker, paging, threads, (thread) => threadView(asker, thread), isListed);
  },
});
