import type { IncomingHttpHeaders, ServerResponse } from 'node:http';
import { pipeline } from 'node:stream/promises';
import { amount, fields, parseFields, string } from '../agent/fields.js';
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
  const { statusCode: status, headers } = reply;
  if (status >= 300) meter.refund();
  response.writeHead(status, only(RESPONSE_HEADERS, headers));

  if (status < 300 && String(headers['content-type']).startsWith('text/event-stream')) {
    response.flushHeaders();
    const metered = reply.body.on('data', meter.stream());
    return pipeline(
      metered.on('data', () => pass.traffic.emit('data')),
      response,
    );
  }
  // A gateway's error may quote the credential that it refused.
  const raw = await reply.body.text();
  const whole = secret ? raw.replaceAll(secret.value, '[credential]') : raw;
  meter.read(parseFields(whole));
  if (status === 401 || status === 403) pass.fault = refusalIn(status, whole);
  response.end(whole);
}

/** Claude Code words every such refusal from Vertex AI as a stale token, whatever the cause. */
function refusalIn(status: number, body: string): string {
  const words = string(fields(parseFields(body).error).message) || body;
  const advice = 'Check the credential for the model, and its permissions.';
  return `The model's provider answered ${status}: ${words.slice(0, 1000)}\n${advice}`;
}

async function send({ route, headers, body, secret, signal }: Admitted) {
  const { request } = await import('undici');
  signal.throwIfAborted();
  return request(route.url, {
    method: 'POST',
    headers: { ...only(REQUEST_HEADERS, headers), ...secret?.header },
    body,
    signal,
    // A reply can take many minutes to begin. Claude Code and the watchdog have their own limits.
    headersTimeout: 0,
    bodyTimeout: 0,
  });
}

function only(names: RegExp, headers: IncomingHttpHeaders): IncomingHttpHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => names.test(name)));
}
