import type { Conversation } from './conversation.js';
import type { Post } from './post.js';
import { Pull } from './pull.js';
import type { Repository } from './repository.js';
import { apiUrl, association, labelShape, repositoryShape, userShape } from './rest-shapes.js';
import type { ReviewComment } from './review.js';

const issueUrl = (item: Conversation) => `${apiUrl(item.repository)}/issues/${item.number}`;
const pullUrl = (item: Conversation) => `${apiUrl(item.repository)}/pulls/${item.number}`;

export const labelsShape = ({ labels, repository }: Conversation) =>
  labels.map((name) => labelShape(repository, repository.findLabel(name)!));

const conversationShape = (item: Conversation) => ({
  id: item.id,
  node_id: item.nodeId,
  number: item.number,
  title: item.title,
  body: item.body || null,
  state: item.state === 'open' ? 'open' : 'closed',
  user: userShape(item.world, item.author),
  author_association: association(item.repository, item.author),
  labels: labelsShape(item),
  comments: item.comments.length,
  created_at: item.createdAt,
  updated_at: item.updatedAt,
  closed_at: item.closedAt,
  html_url: item.url,
  comments_url: `${issueUrl(item)}/comments`,
  ...{ assignee: null, milestone: null, locked: false },
});

const pullLinks = (pull: Pull) => ({
  url: pullUrl(pull),
  html_url: pull.url,
  diff_url: `${pull.url}.diff`,
  patch_url: `${pull.url}.patch`,
  merged_at: pull.state === 'merged' ? pull.closedAt : null,
});

export const issueShape = (item: Conversation) => ({
  ...conversationShape(item),
  url: issueUrl(item),
  repository_url: apiUrl(item.repository),
  events_url: `${issueUrl(item)}/events`,
  labels_url: `${issueUrl(item)}/labels{/name}`,
  // In the list of issues, a pull request does not have its own id.
  ...(item instanceof Pull && {
    id: item.id + 1e9,
    draft: item.draft,
    pull_request: pullLinks(item),
  }),
});

const branchShape = (repository: Repository, ref: string, sha: string) => ({
  label: `${repository.owner}:${ref}`,
  ref,
  sha,
  repo: repositoryShape(repository),
  user: userShape(repository.world, repository.owner),
});

/** A pull request as it is at the moment of its creation. */
export function newPullShape(pull: Pull) {
  const url = pullUrl(pull);
  const range = `${pull.baseOid}...${pull.headOid}`;
  const summary = pull.repository.bare.git(['diff', '--shortstat', range]);
  const count = (word: string) => Number(new RegExp(`(\\d+) ${word}`).exec(summary)?.[1] ?? 0);
  const related = 'comments commits statuses html issue review_comments review_comment self';
  return {
    ...conversationShape(pull),
    ...pullLinks(pull),
    draft: pull.draft,
    head: branchShape(pull.headRepository, pull.head, pull.headOid),
    base: branchShape(pull.repository, pull.base, pull.baseOid),
    commits: pull.commits().length,
    changed_files: count('file'),
    additions: count('insertion'),
    deletions: count('deletion'),
    issue_url: issueUrl(pull),
    commits_url: `${url}/commits`,
    statuses_url: `${apiUrl(pull.repository)}/statuses/${pull.headOid}`,
    review_comments_url: `${url}/comments`,
    review_comment_url: `${url}/comments{/number}`,
    _links: Object.fromEntries(related.split(' ').map((name) => [name, { href: url }])),
    ...{ merged: false, mergeable: null, mergeable_state: 'unknown', merge_commit_sha: null },
    ...{ merged_by: null, auto_merge: null, maintainer_can_modify: false, review_comments: 0 },
  };
}

const postShape = (post: Post, kind: string) => ({
  id: post.id,
  node_id: post.nodeId,
  body: post.body,
  user: userShape(post.conversation.world, post.author),
  author_association: association(post.conversation.repository, post.author),
  created_at: post.createdAt,
  updated_at: post.edits.at(-1)?.at ?? post.createdAt,
  html_url: post.url,
  url: `${apiUrl(post.conversation.repository)}/${kind}/comments/${post.id}`,
});

export const commentShape = (comment: Post) => ({
  ...postShape(comment, 'issues'),
  issue_url: issueUrl(comment.conversation),
});

export function replyShape(comment: ReviewComment) {
  const { thread, review } = comment;
  const post = postShape(comment, 'pulls');
  return {
    ...post,
    pull_request_review_id: review.id,
    in_reply_to_id: thread.comments[0].id,
    path: thread.path,
    diff_hunk: thread.diffHunk,
    commit_id: review.commit,
    original_commit_id: thread.commit,
    pull_request_url: pullUrl(review.pull),
    _links: {
      self: { href: post.url },
      html: { href: post.html_url },
      pull_request: { href: pullUrl(review.pull) },
    },
  };
}
