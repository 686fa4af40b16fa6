import { invalid, notFound } from './http.js';
import type { Repository } from './repository.js';
import { conversationOf, created, repositoryOf, type Call, type Routes } from './rest-call.js';
import { newPullShape, replyShape } from './rest-conversation-shapes.js';
import { atOnce, checkedBody, commentBody } from './rest-issues.js';
import { ReviewComment } from './review.js';
import { sameName } from './world.js';

interface NewPull {
  title?: string;
  body?: string;
  head: string;
  base: string;
  draft?: boolean;
}

const triesIn = new WeakMap<Repository, string[]>();

/** The API may not know a branch that git has just taken. */
function isTooNew(repository: Repository, branch: string) {
  const earlier = triesIn.get(repository) ?? [];
  triesIn.set(repository, [...earlier, branch]);
  return (
    earlier.filter((each) => each === branch).length < (repository.world.settings.branchLag ?? 0)
  );
}

function createPull(call: Call<NewPull>) {
  const repository = repositoryOf(call, 'pull_requests:write');
  const { title, body = '', base, draft } = call.body;
  const [head, owner = repository.owner] = call.body.head.split(':').reverse();
  const forks = call.world.repositories.filter(({ parent }) => parent === repository);
  const from = [repository, ...forks].find((each) => sameName(each.owner, owner));
  const [headOid, baseOid] = [from?.tip(head), repository.tip(base)];
  const refuse = (message: string) => invalid('PullRequest', { message });

  if (!title) throw invalid('PullRequest', { field: 'title', code: 'missing_field' });
  if ([...title].length > 256) throw refuse('title is too long (maximum is 256 characters)');
  checkedBody('Issue', body);
  if (!headOid || isTooNew(repository, head))
    throw invalid('PullRequest', { field: 'head', code: 'invalid' });
  if (!baseOid) throw invalid('PullRequest', { field: 'base', code: 'invalid' });
  const open = repository.pulls.filter((pull) => pull.state === 'open' && pull.base === base);
  if (open.some((pull) => pull.head === head && pull.headRepository === from)) {
    throw refuse(`A pull request already exists for ${owner}:${head}.`);
  }
  if (repository.bare.isAncestor(headOid, baseOid)) {
    throw refuse(`No commits between ${base} and ${head}`);
  }
  if (draft && !call.world.settings.drafts) {
    throw refuse('Draft pull requests are not supported in this repository.');
  }
  const by = call.caller.login;
  return created(newPullShape(repository.openPull({ by, title, body, head, base, from, draft })));
}

function replyInThread(call: Call<{ body: string }>) {
  const pull = conversationOf(call);
  const parent = call.world.nodes.get(`PRRC_${call.params.comment_id}`);
  if (!(parent instanceof ReviewComment)) throw notFound();
  if (parent.conversation !== pull || parent.review.state === 'PENDING') throw notFound();
  if (parent.thread.comments[0] !== parent) {
    throw invalid('PullRequestReviewComment', { message: 'Replies to replies are not supported' });
  }
  return created(replyShape(parent.thread.reply(call.caller.login, commentBody(call), atOnce)));
}

export const pullRoutes: Routes = {
  'POST /repos/{owner}/{repo}/pulls': { handle: createPull },
  'POST /repos/{owner}/{repo}/pulls/{pull_number}/comments/{comment_id}/replies': {
    handle: replyInThread,
  },
};
