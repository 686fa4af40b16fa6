import { once } from 'node:events';
import http, {
  type IncomingHttpHeaders,
  type IncomingMessage,
  type ServerResponse,
} from 'node:http';
import https from 'node:https';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { amount, parseFields, string } from '../agent/fields.js';
import type { Route } from './routes.js';
import { Meter } from './meter.js';
import type { Pass } from './pass.js';

const REQUEST_HEADERS = /^(accept|content-type|user-agent|x-app|anthropic-(version|beta))$/;
const RESPONSE_HEADERS = /^(content-type|request-id|retry-after(-ms)?|x-should-retry)$/;

/** A request that has been let through. */
export interface Admitted {
  pass: Pass;
  route: Route;
  headers: IncomingHttpHeaders;
  body: Buffer;
  /** The real credential, and the header that carries it. */
  secret: { value: string; header: Record<string, string> } | undefined;
  /** Fires when the caller has gone, or its pass has ended. */
  signal: AbortSignal;
}

/** Sends a request on to the provider and its reply back, and charges the pass for it. */
export async function relay(request: Admitted, response: ServerResponse): Promise<void> {
  const { pass, route, body, secret, signal } = request;
  const asked = parseFields(body.toString());
  const meter = new Meter(route.model ?? string(asked.model), (usd) => pass.charge(usd));
  if (!route.free) meter.sent(body.length);

  const unsent = signal.aborted;
  const reply = await send(request).catch((error: unknown) => {
    if (unsent || !signal.aborted) meter.refund();
    else if (asked.stream !== true) meter.abandoned(amount(asked.max_tokens) ?? 0);
    throw error;
  });
  const status = reply.statusCode ?? 502;
  if (status >= 300) meter.refund();
  response.writeHead(status, only(RESPONSE_HEADERS, reply.headers));

  if (status < 300 && reply.headers['content-type']?.startsWith('text/event-stream')) {
    response.flushHeaders();
    return pipeline(reply.on('data', meter.stream()), response);
  }
  const whole = await text(reply);
  meter.read(parseFields(whole));
  // A gateway's error may quote the credential that it refused.
  response.end(secret ? whole.replaceAll(secret.value, '[credential]') : whole);
}

async function send({ route, headers, body, secret, signal }: Admitted): Promise<IncomingMessage> {
  signal.throwIfAborted();
  const outgoing = (route.url.protocol === 'https:' ? https : http).request(route.url, {
    method: 'POST',
    headers: { ...only(REQUEST_HEADERS, headers), ...secret?.header },
    signal,
  });
  // Once there is a reply, an error surfaces there.
  outgoing.on('error', () => {});
  const [reply] = (await once(outgoing.end(body), 'response')) as [IncomingMessage];
  return reply;
}

function only(names: RegExp, headers: IncomingHttpHeaders): IncomingHttpHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => names.test(name)));
}
