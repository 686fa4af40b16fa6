import { statusOf, unlessMissing } from './connection.js';
import { routeOf, type Repository } from './repository.js';

/** Returns the new comment's id. */
export async function comment(repository: Repository, number: number, body: string) {
  const { data } = await repository.connection.write(({ rest }) =>
    rest.issues.createComment({ ...routeOf(repository), issue_number: number, body }),
  );
  return data.id;
}

/** Returns false if someone has deleted the comment. */
export async function editComment(repository: Repository, commentId: number, body: string) {
  const edit = repository.connection.write(({ rest }) =>
    rest.issues.updateComment({ ...routeOf(repository), comment_id: commentId, body }),
  );
  return (await unlessMissing(edit)) !== undefined;
}

/** Replies in a review thread, or in the conversation if the thread is no longer there. */
export async function reply(repository: Repository, pull: number, replyTo: number, body: string) {
  try {
    await repository.connection.write(({ rest }) =>
      rest.pulls.createReplyForReviewComment({
        ...routeOf(repository),
        pull_number: pull,
        comment_id: replyTo,
        body,
      }),
    );
  } catch (error) {
    if (statusOf(error) !== 404 && statusOf(error) !== 422) throw error;
    await comment(repository, pull, body);
  }
}

export interface NewPull {
  head: string;
  base: string;
  title: string;
  body: string;
  draft: boolean;
}

export async function openPull(
  repository: Repository,
  pull: NewPull,
): Promise<{ number: number; nodeId: string }> {
  try {
    const { data } = await repository.connection.write(({ rest }) =>
      rest.pulls.create({ ...routeOf(repository), ...pull }),
    );
    return { number: data.number, nodeId: data.node_id };
  } catch (error) {
    // Not every plan has drafts. The body says what failed either way.
    const noDrafts = pull.draft && statusOf(error) === 422 && /draft/i.test(String(error));
    if (noDrafts) return openPull(repository, { ...pull, draft: false });
    throw error;
  }
}

export async function addLabel(repository: Repository, number: number, name: string) {
  await repository.connection.write(({ rest }) =>
    rest.issues.addLabels({ ...routeOf(repository), issue_number: number, labels: [name] }),
  );
}

export async function removeLabel(repository: Repository, number: number, name: string) {
  await unlessMissing(
    repository.connection.write(({ rest }) =>
      rest.issues.removeLabel({ ...routeOf(repository), issue_number: number, name }),
    ),
  );
}

/** Puts 👀 on a comment or a review. REST cannot react to a review. */
export async function acknowledge(repository: Repository, id: string) {
  await repository.connection.write((octokit) =>
    octokit.graphql(
      `
        mutation Acknowledge($id: ID!) {
          addReaction(input: { subjectId: $id, content: EYES }) {
            clientMutationId
          }
        }
      `,
      { id },
    ),
  );
}

/** Whether GitHub has answered that it did not do it, as opposed to leaving that in doubt. */
export function wasRefused(error: unknown): boolean {
  const status = statusOf(error) ?? 500;
  return status >= 400 && status < 500;
}

/** Whether sending it again can never help: the place is gone or locked, or the text is refused. */
export function isHopeless(error: unknown): boolean {
  const { errors } = error as { errors?: { type?: string }[] };
  const gone = [404, 410, 422].includes(statusOf(error) ?? 0) || errors?.[0]?.type === 'NOT_FOUND';
  return gone || /\blocked\b/i.test(String(error));
}
