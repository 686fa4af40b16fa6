import { executeSync, getOperationAST, getVariableValues } from 'graphql';
import type { GraphQLError, GraphQLFieldResolver } from 'graphql';
import { demandToken, type Caller } from './access.js';
import { price } from './graphql-cost.js';
import { rootView } from './graphql-root.js';
import { GraphqlContract } from './graphql-schema.js';
import { parseJson, Refusal, type Exchange, type Incoming, type Reply } from './http.js';
import { limitHeaders, primaryLimitReply, remaining } from './rate-limits.js';
import type { Services } from './rest-call.js';

const contract = new GraphqlContract();

export function graphqlExchange(services: Services, incoming: Incoming): Exchange | undefined {
  if (incoming.method !== 'POST' || incoming.url.pathname !== '/graphql') return undefined;
  const { world, limits } = services;
  const input = parseJson(incoming.body);
  const { query = '', variables, operationName } = input ?? {};
  const { document, errors } = contract.parse(query);
  const operation = document && getOperationAST(document, operationName);
  const route = operation?.name?.value ?? 'graphql';
  const report = (message: string) => world.violations.push(`GraphQL ${route}: ${message}`);

  function reject(problems: readonly { message: string }[]): Reply {
    for (const { message } of problems) report(message);
    return { status: 200, json: { errors: problems } };
  }

  /** GitHub's own errors carry a `type`. Any other is the stand-in's failure to answer. */
  function format({ originalError, message, path, locations }: GraphQLError) {
    if (!(originalError instanceof Refusal)) report(message);
    const type = originalError instanceof Refusal && originalError.status === 404;
    return { type: type ? 'NOT_FOUND' : 'FORBIDDEN', path, locations, message };
  }

  function perform(caller: Caller): Reply {
    demandToken(caller);
    if (errors.length > 0) return reject(errors);
    if (!operation) return reject([{ message: 'No operation was chosen' }]);
    const { schema } = contract;
    const values = getVariableValues(schema, operation.variableDefinitions ?? [], variables ?? {});
    if (values.errors) return reject(values.errors);
    const { points, nodeCount, problems } = price(schema, document, operation, values.coerced);
    if (problems.length > 0) return reject(problems);
    const budget = limits.budget(caller, 'graphql');
    if (remaining(budget) < points) return primaryLimitReply(budget);
    budget.used += points;

    const result = executeSync({
      schema,
      document,
      operationName,
      variableValues: variables,
      rootValue: rootView({ world, caller }, budget, { cost: points, nodeCount }),
      fieldResolver: resolveStrictly,
    });
    const json = { data: result.data, errors: result.errors?.map(format) };
    return { status: 200, headers: limitHeaders(budget), json, points };
  }

  return { kind: 'graphql', route, writes: operation?.operation === 'mutation', input, perform };
}

/** Fails on a field that the view lacks, and on an argument that its function never read. */
const resolveStrictly: GraphQLFieldResolver<Record<string, unknown>, unknown> = (
  view,
  args,
  _,
  info,
) => {
  const field = view[info.fieldName];
  const missing = (what = '') =>
    new Error(`the stand-in does not implement ${info.parentType.name}.${info.fieldName}${what}`);
  if (field === undefined) throw missing();
  const given = info.fieldNodes[0].arguments ?? [];
  if (given.length === 0) return typeof field === 'function' ? field(args) : field;

  const read = new Set<string | symbol>();
  const watched = new Proxy(args, { get: (all, name) => (read.add(name), all[name]) });
  const value = typeof field === 'function' ? field(watched) : field;
  const ignored = given.find(({ name }) => !read.has(name.value));
  if (ignored) throw missing(`(${ignored.name.value}:)`);
  return value;
};
