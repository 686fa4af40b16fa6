import { canSee, demand } from './access.js';
import { timestamp } from './clock.js';
import { rollupView } from './graphql-commit.js';
import { conversationView } from './graphql-conversation.js';
import { isPublished, postView, threadView } from './graphql-posts.js';
import { repositoryView } from './graphql-repository.js';
import { actorView, unresolved, type Asker } from './graphql-view.js';
import { Post } from './post.js';
import { remaining, type Budget } from './rate-limits.js';
import { Repository } from './repository.js';
import { writePermission } from './rest-call.js';
import { Thread } from './review.js';

const unknownId = (id: string) => unresolved(`a node with the global id of '${id}'`);

function findNode(asker: Asker, id: string) {
  const node = asker.world.nodes.get(id);
  const subject = node instanceof Thread ? node.comments[0] : node;
  if (!subject || (subject instanceof Post && !isPublished(asker, subject))) throw unknownId(id);
  const holder = subject instanceof Post ? subject.conversation : subject;
  if (!canSee(asker.caller, holder instanceof Repository ? holder : holder.repository)) {
    throw unknownId(id);
  }
  return node!;
}

function nodeView(asker: Asker, id: string) {
  const [nodeId, commit] = id.split('_rollup_');
  const node = findNode(asker, nodeId);
  if (node instanceof Thread) return threadView(asker, node);
  if (node instanceof Repository) {
    return commit ? rollupView(asker, node, commit) : repositoryView(asker, node);
  }
  return node instanceof Post ? postView(asker, node) : conversationView(asker, node);
}

/** The fields of both Query and Mutation. */
export function rootView(asker: Asker, budget: Budget, price: { cost: number; nodeCount: number }) {
  const { world, caller } = asker;
  return {
    node: ({ id }: { id: string }) => nodeView(asker, id),
    // An error in a list's place makes that one item null.
    nodes: ({ ids }: { ids: string[] }) =>
      ids.map((id) => {
        try {
          return nodeView(asker, id);
        } catch (error) {
          return error;
        }
      }),
    repository({ owner, name }: { owner: string; name: string }) {
      const repository = world.repository(owner, name);
      if (repository && canSee(caller, repository)) return repositoryView(asker, repository);
      throw unresolved(`a Repository with the name '${owner}/${name}'`);
    },
    // The viewer is a User, so here a bot keeps its suffix.
    viewer: () => ({ ...actorView(asker, caller.login), login: caller.login }),
    rateLimit: () => ({
      ...price,
      limit: budget.limit,
      used: budget.used,
      remaining: remaining(budget),
      resetAt: timestamp(budget.reset * 1000),
    }),
    addReaction({ input }: { input: Record<string, string> }) {
      const { subjectId, content, clientMutationId = null } = input;
      const post = findNode(asker, subjectId);
      if (!(post instanceof Post))
        throw new Error('the stand-in reacts only to comments and reviews');
      demand(caller, post.conversation.repository, writePermission(post.conversation));
      post.react(caller.login, content);
      return { clientMutationId, reaction: { content }, subject: () => postView(asker, post) };
    },
  };
}
