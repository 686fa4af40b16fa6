import { once } from 'node:events';
import { createServer, STATUS_CODES } from 'node:http';
import type { IncomingMessage, RequestListener, ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Caller } from './access.js';
import type { Fault, Faults, LoggedRequest } from './faults.js';
import { gitExchange } from './git-http.js';
import { graphqlExchange } from './graphql.js';
import { Refusal, type Exchange, type Reply } from './http.js';
import { manifestExchange } from './manifest-form.js';
import { primaryLimitReply, secondaryLimitReply } from './rate-limits.js';
import type { Services } from './rest-call.js';
import { restExchange } from './rest.js';

export async function listen(listener: RequestListener) {
  // An idle connection that the server timed out would be a fault that no test asked for.
  const server = createServer({ keepAliveTimeout: 0 }, listener).listen(0, '127.0.0.1');
  await once(server, 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    async close() {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}

/** Takes each request through the log, the chosen fault and the part that answers it. */
export function gitHubListener(services: Services, faults: Faults, log: LoggedRequest[]) {
  const { world, credentials, limits } = services;

  async function handle(request: IncomingMessage, response: ServerResponse) {
    const started = performance.now();
    const body = await buffer(request).catch(() => undefined);
    if (!body) return;
    const { method = 'GET', url: path = '/', headers } = request;
    const incoming = { method, url: new URL(world.url + path), headers, body };
    const exchange =
      gitExchange(world, incoming) ??
      graphqlExchange(services, incoming) ??
      manifestExchange(world, incoming) ??
      restExchange(services, incoming);
    const identify = () => credentials.identify(headers.authorization);
    const { kind, route, writes, input } = exchange;
    const seen = { kind, route, writes, input, method, path, by: identify().login };
    const chosen = faults.choose(seen);
    const blank = { status: 0, charged: false, points: 0, durationMs: 0 };
    const entry = { ...seen, ...blank, at: world.clock.now(), faulted: !!chosen };
    log.push(entry);

    const fault = chosen ?? {};
    if (world.settings.latencyMs) await sleep(world.settings.latencyMs);
    await fault.before?.();
    if (!fault.afterEffect) await fault.hang;
    // Identified again, since a token can expire while its request is held up.
    const caller = identify();
    const injected = injectedReply(fault, exchange, caller);
    const effective = fault.afterEffect || !(injected || fault.drop);
    const real = effective ? await perform(exchange, caller) : undefined;
    Object.assign(entry, { charged: real?.charged ?? false, points: real?.points ?? 0 });
    await fault.after?.();
    await fault.hang;
    entry.durationMs = performance.now() - started;
    if (fault.drop) return void response.destroy();
    const reply = injected ?? real!;
    entry.status = reply.status;
    send(response, reply, fault.cut);
  }

  function injectedReply(fault: Fault, { kind }: Exchange, caller: Caller) {
    const { status, rateLimit, retryAfter = 60 } = fault;
    if (!rateLimit)
      return status ? new Refusal(status, `${STATUS_CODES[status]}`).reply : undefined;
    const budget = limits.budget(caller, kind === 'graphql' ? 'graphql' : 'core');
    if (rateLimit === 'secondary') return secondaryLimitReply(budget, retryAfter, status);
    const reset = Math.ceil(world.clock.now() / 1000) + retryAfter;
    return primaryLimitReply({ ...budget, reset });
  }

  function send(response: ServerResponse, reply: Reply, cut = false) {
    const body = Buffer.from(reply.body ?? JSON.stringify(reply.json) ?? '');
    response.writeHead(reply.status, {
      date: new Date(world.clock.stamp()).toUTCString(),
      'content-length': body.length,
      ...(reply.json !== undefined && { 'content-type': 'application/json; charset=utf-8' }),
      ...reply.headers,
    });
    if (cut) response.write(body.subarray(0, body.length >> 1), () => response.destroy());
    else response.end(body);
  }

  return (request: IncomingMessage, response: ServerResponse) =>
    void handle(request, response).catch((error) => {
      world.violations.push(
        `The stand-in failed on ${request.method} ${request.url}: ${error.stack}`,
      );
      response.destroy();
    });
}

async function perform(exchange: Exchange, caller: Caller) {
  try {
    return await exchange.perform(caller);
  } catch (error) {
    if (error instanceof Refusal) return error.reply;
    throw error;
  }
}
