import { demand } from './access.js';
import type { Conversation } from './conversation.js';
import { invalid, notFound, Refusal } from './http.js';
import { Comment } from './post.js';
import { conversationOf, created, ok, page, repositoryOf, writePermission } from './rest-call.js';
import type { Call, Routes } from './rest-call.js';
import { commentShape, issueShape, labelsShape } from './rest-conversation-shapes.js';
import { labelShape } from './rest-shapes.js';

/** Writes through the API are not spaced out in time the way people's actions are. */
export const atOnce = { sameSecond: true };

export function checkedBody(resource: string, body: string) {
  if ([...body].length <= 65_536) return body;
  throw invalid(resource, {
    field: 'body',
    message: 'Body is too long (maximum is 65536 characters)',
  });
}

export function commentBody({ body: { body } }: Call<{ body: string }>) {
  if (!body.trim())
    throw invalid('IssueComment', { field: 'body', message: 'Body cannot be blank' });
  return checkedBody('IssueComment', body);
}

function listIssues(call: Call) {
  const { state = 'open', sort = 'created', direction = 'desc', labels, since } = call.params;
  const key = (item: Conversation) =>
    sort === 'comments'
      ? item.comments.length
      : Date.parse(sort === 'updated' ? item.updatedAt : item.createdAt);
  const items = repositoryOf(call, 'issues:read')
    .numbered.filter((item) => item.exists && call.world.isListed(item))
    .filter((item) => state === 'all' || (state === 'open') === (item.state === 'open'))
    .filter((item) => !labels || labels.split(',').every((label) => item.hasLabel(label)))
    .filter((item) => !since || Date.parse(item.updatedAt) >= Date.parse(since))
    .sort((a, b) => key(a) - key(b));
  return page(call, direction === 'desc' ? items.reverse() : items, issueShape);
}

function updateComment(call: Call<{ body: string }>) {
  const { world, caller, params } = call;
  const repository = repositoryOf(call);
  const comment = world.nodes.get(`IC_${params.comment_id}`);
  if (!(comment instanceof Comment) || comment.conversation.repository !== repository) {
    throw notFound();
  }
  const role = comment.author === caller.login ? 'read' : 'write';
  demand(caller, repository, writePermission(comment.conversation), role);
  comment.edit(caller.login, commentBody(call), atOnce);
  return ok(commentShape(comment));
}

type LabelNames = (string | { name: string })[];

function addLabels(call: Call<LabelNames | { labels: LabelNames }>) {
  const item = conversationOf(call, 'triage');
  for (const label of Array.isArray(call.body) ? call.body : call.body.labels) {
    item.label(call.caller.login, typeof label === 'string' ? label : label.name, atOnce);
  }
  return ok(labelsShape(item));
}

function removeLabel(call: Call) {
  const item = conversationOf(call, 'triage');
  if (!item.hasLabel(call.params.name)) throw new Refusal(404, 'Label does not exist');
  item.unlabel(call.caller.login, call.params.name, atOnce);
  return ok(labelsShape(item));
}

function createLabel(call: Call<{ name: string; color?: string; description?: string }>) {
  const repository = repositoryOf(call, 'issues:write', 'write');
  const { name, color = 'ededed', description } = call.body;
  if (repository.findLabel(name)) throw invalid('Label', { field: 'name', code: 'already_exists' });
  if (!/^[0-9a-f]{6}$/i.test(color)) throw invalid('Label', { field: 'color', code: 'invalid' });
  if (description && description.length > 100) throw invalid('Label', { field: 'description' });
  return created(labelShape(repository, repository.createLabel(name, color, description)));
}

export const issueRoutes: Routes = {
  'GET /repos/{owner}/{repo}/issues': {
    query: ['state', 'sort', 'direction', 'labels', 'since'],
    handle: listIssues,
  },
  'POST /repos/{owner}/{repo}/issues/{issue_number}/comments': {
    handle: (call) =>
      created(
        commentShape(conversationOf(call).comment(call.caller.login, commentBody(call), atOnce)),
      ),
  },
  'PATCH /repos/{owner}/{repo}/issues/comments/{comment_id}': { handle: updateComment },
  'POST /repos/{owner}/{repo}/issues/{issue_number}/labels': { handle: addLabels },
  'DELETE /repos/{owner}/{repo}/issues/{issue_number}/labels/{name}': { handle: removeLabel },
  'POST /repos/{owner}/{repo}/labels': { handle: createLabel },
  'GET /repos/{owner}/{repo}/labels': {
    handle(call) {
      const repository = repositoryOf(call, 'issues:read');
      return page(call, repository.labels, (label) => labelShape(repository, label));
    },
  },
  'GET /repos/{owner}/{repo}/labels/{name}': {
    handle(call) {
      const repository = repositoryOf(call, 'issues:read');
      const label = repository.findLabel(call.params.name);
      if (!label) throw notFound();
      return ok(labelShape(repository, label));
    },
  },
};
