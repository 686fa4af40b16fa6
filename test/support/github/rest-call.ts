import { canSee, demand, type Caller } from './access.js';
import type { Credentials } from './credentials.js';
import { notFound, Refusal, type Incoming, type Reply } from './http.js';
import { Issue } from './issue.js';
import type { LogStore } from './log-store.js';
import { Pull } from './pull.js';
import type { RateLimits } from './rate-limits.js';
import { apiUrl } from './rest-shapes.js';
import type { Conversation } from './conversation.js';
import type { Role, World } from './world.js';

export interface Services {
  world: World;
  credentials: Credentials;
  limits: RateLimits;
  logs: LogStore;
}

export interface Call<Body = unknown> extends Services {
  incoming: Incoming;
  caller: Caller;
  /** From the path and the query. */
  params: Record<string, string>;
  /** Already checked against the OpenAPI description. */
  body: Body;
}

export interface Route {
  /** A token unless it says otherwise. With `optional`, a call without one has a limit of its own. */
  auth?: 'jwt' | 'none' | 'optional';
  /** The query parameters that the stand-in honours, besides those for paging. */
  query?: string[];
  handle(call: Call<never>): Reply;
}

export type Routes = Record<string, Route>;

export const ok = (json: unknown): Reply => ({ status: 200, json });
export const created = (json: unknown): Reply => ({ status: 201, json });

function moved({ incoming }: Call, from: RegExp, to: string) {
  const { method, url } = incoming;
  const headers = { location: to + url.pathname.replace(from, '') + url.search };
  return new Refusal(method === 'GET' ? 301 : 307, 'Moved Permanently', { headers });
}

/** The repository in the path, if the caller may do this to it. */
export function repositoryOf(call: Call, permission = 'metadata:read', role?: Role) {
  const { owner, repo } = call.params;
  const repository = call.world.repository(owner, repo);
  if (!repository || !canSee(call.caller, repository)) throw notFound();
  if (repository.name.toLowerCase() !== repo.toLowerCase()) {
    throw moved(call, /^\/repos\/[^/]+\/[^/]+/, apiUrl(repository));
  }
  demand(call.caller, repository, permission, role);
  return repository;
}

export const writePermission = (item: Conversation) =>
  item instanceof Pull ? 'pull_requests:write' : 'issues:write';

/** The issue or pull request in the path, if the caller may write to it. */
export function conversationOf(call: Call, role?: Role) {
  const repository = repositoryOf(call);
  const item = repository.numbered[Number(call.params.issue_number ?? call.params.pull_number) - 1];
  if (!item) throw notFound();
  if (item instanceof Issue && item.movedTo) {
    const { repository: home, number } = item.movedTo;
    if (!canSee(call.caller, home)) throw notFound();
    throw moved(call, /^.*?\/issues\/\d+/, `${apiUrl(home)}/issues/${number}`);
  }
  if (!item.exists) throw new Refusal(410, 'This issue was deleted');
  demand(call.caller, repository, writePermission(item), role);
  return item;
}

/** One page with its Link header. `wrap` is for lists that come inside an object. */
export function page<T>(
  { world, params, incoming }: Call,
  items: T[],
  shape: (item: T) => unknown,
  wrap = (shaped: unknown[]): unknown => shaped,
): Reply {
  const size = Math.min(Number(params.per_page ?? 30), world.settings.maxPageSize);
  const current = Number(params.page ?? 1);
  const last = Math.ceil(items.length / size);
  const neighbours = {
    ...(current > 1 && { prev: current - 1, first: 1 }),
    ...(current < last && { next: current + 1, last }),
  };
  const links = Object.entries(neighbours).map(([relation, number]) => {
    const url = new URL(incoming.url);
    url.searchParams.set('page', `${number}`);
    return `<${url}>; rel="${relation}"`;
  });
  const shaped = items.slice((current - 1) * size, current * size).map((item) => shape(item));
  return { ...ok(wrap(shaped)), headers: links.length > 0 ? { link: links.join(', ') } : {} };
}
