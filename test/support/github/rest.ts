import { createHash } from 'node:crypto';
import { demandToken, type Caller } from './access.js';
import { notFound, parseJson, Refusal, type Exchange, type Incoming, type Reply } from './http.js';
import { RestContract } from './openapi.js';
import { limitHeaders, primaryLimitReply, remaining } from './rate-limits.js';
import { accountRoutes } from './rest-accounts.js';
import type { Call, Services } from './rest-call.js';
import { checkRoutes } from './rest-checks.js';
import { issueRoutes } from './rest-issues.js';
import { pullRoutes } from './rest-pulls.js';

export const routes = { ...accountRoutes, ...issueRoutes, ...pullRoutes, ...checkRoutes };
const patterns = Object.keys(routes).map((route) => ({
  route,
  pattern: new RegExp(
    `^${route.replace('{path}', '(?<path>.+)').replace(/\{(\w+)\}/g, '(?<$1>[^/]+)')}$`,
  ),
}));

export const restContract = new RestContract();

export function restExchange(services: Services, incoming: Incoming): Exchange {
  const line = `${incoming.method} ${incoming.url.pathname}`;
  const match = patterns.find(({ pattern }) => pattern.test(line));
  const route = match?.route ?? line;
  const body = parseJson(incoming.body);

  function perform(caller: Caller) {
    if (!match) {
      services.world.violations.push(`${line} is not a route of the stand-in`);
      return notFound().reply;
    }
    const inPath = Object.entries(match.pattern.exec(line)!.groups ?? {});
    const params = Object.fromEntries([
      ...incoming.url.searchParams,
      ...inPath.map(([name, value]) => [name, decodeURIComponent(value)]),
    ]);
    return metered(route, { ...services, incoming, caller, params, body });
  }

  return { kind: 'rest', route, writes: incoming.method !== 'GET', input: body, perform };
}

function metered(route: string, call: Call): Reply {
  const { auth } = routes[route];
  if (auth === 'jwt' && call.caller.kind !== 'app') {
    throw new Refusal(401, 'A JSON web token could not be decoded');
  }
  if (auth && auth !== 'optional') return checked(route, call);
  if (!auth || call.caller.kind !== 'anonymous') demandToken(call.caller);
  const budget = call.limits.budget(call.caller, 'core');
  if (remaining(budget) === 0) return primaryLimitReply(budget);
  const reply = conditional(call.incoming, checked(route, call));
  const charged = reply.status !== 304;
  if (charged) budget.used += 1;
  return { ...reply, charged, headers: { ...reply.headers, ...limitHeaders(budget) } };
}

function checked(route: string, call: Call): Reply {
  const { query = [], handle } = routes[route];
  const report = (problems: string[]) =>
    call.world.violations.push(...problems.map((problem) => `${route}: ${problem}`));

  const problems = restContract.checkRequest(route, Object.entries(call.params), call.body);
  for (const name of call.incoming.url.searchParams.keys()) {
    if ([...query, 'page', 'per_page'].includes(name)) continue;
    problems.push(`the stand-in does not implement the parameter ${name}`);
  }
  report(problems);
  if (problems.length > 0) return new Refusal(422, `Invalid request. ${problems[0]}`).reply;

  let reply: Reply;
  try {
    reply = handle(call as Call<never>);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    reply = error.reply;
  }
  report(restContract.checkResponse(route, reply.status, reply.json));
  return reply;
}

/** The ETag covers the token and the body but not the Link header, the worst case for a cache. */
function conditional({ method, headers }: Incoming, reply: Reply): Reply {
  if (method !== 'GET' || reply.status !== 200) return reply;
  const hash = createHash('sha1').update(`${headers.authorization}${JSON.stringify(reply.json)}`);
  const etag = `W/"${hash.digest('hex')}"`;
  if (headers['if-none-match'] === etag) return { status: 304, headers: { etag } };
  return { ...reply, headers: { ...reply.headers, etag } };
}
