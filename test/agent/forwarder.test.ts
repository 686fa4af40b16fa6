import { once } from 'node:events';
import { request } from 'node:http';
import { afterEach, describe, expect, test } from '@jest/globals';
import type { Provider } from '../../src/config/host.js';
import { startForwarder, type Credential, type Forwarder } from '../../src/gateway/forwarder.js';
import { Meter } from '../../src/gateway/meter.js';
import { routeFor } from '../../src/gateway/routes.js';
import { hang, httpError, say, startModel, type Model, type Script } from '../support/model.js';
import { until } from '../support/until.js';

const VERTEX = { kind: 'vertex', project: 'p', region: 'us-east5', skipAuth: false } as const;
const MODELS = '/v1/projects/p/locations/us-east5/publishers/anthropic/models';
const ROUTE = `${MODELS}/claude-opus-5-6:streamRawPredict`;
/** $0.40 + $0.80 + $0.40 + $0.20. */
const usage = {
  input_tokens: 100_000,
  output_tokens: 40_000,
  cache_creation_input_tokens: 80_000,
  cache_read_input_tokens: 1_000_000,
};
const never = new Promise(() => {});

let model: Model;
let forwarder: Forwarder;

async function start(
  script: Script,
  options: { provider?: Provider; credential?: Credential; budgetUsd?: number } = {},
) {
  const { provider = VERTEX, credential = async () => 'real-credential', budgetUsd } = options;
  model = await startModel(script);
  const baseUrl = provider.kind === 'vertex' ? `${model.url}/v1/` : model.url;
  forwarder = await startForwarder({ provider: { ...provider, baseUrl }, credential });
  const { pass } = forwarder.admit(budgetUsd);
  const post = (body: object = {}, { path = ROUTE, headers = {}, ...init } = {}) =>
    fetch(`http://127.0.0.1:${forwarder.port}${path}`, {
      method: 'POST',
      headers: { authorization: `Bearer ${pass.token}`, ...headers },
      body: JSON.stringify({ stream: true, ...body }),
      ...init,
    });
  return { pass, post };
}

/** Sends only the headers. A refusal while a body is on its way may reach the sender as a reset. */
async function announce(token: string, length: number) {
  const headers = { authorization: `Bearer ${token}`, 'content-length': length };
  const sent = request(`http://127.0.0.1:${forwarder.port}${ROUTE}`, { method: 'POST', headers });
  sent.on('error', () => {}).flushHeaders();
  const [reply] = await once(sent, 'response');
  sent.destroy();
  return { status: reply.statusCode };
}

describe('the forwarder', () => {
  afterEach(() => Promise.all([forwarder.close(), model.close()]));

  test("puts the real credential in the token's place, and passes only known headers", async () => {
    const { pass, post } = await start(() => say('Hello'));

    const reply = await post(
      {},
      { headers: { 'anthropic-beta': 'b', 'x-goog-user-project': 'q' } },
    );

    expect(await reply.text()).toContain('Hello');
    const { headers } = model.requests[0];
    expect(headers).toMatchObject({
      authorization: 'Bearer real-credential',
      'anthropic-beta': 'b',
    });
    expect(headers).not.toHaveProperty('x-goog-user-project');
    expect(JSON.stringify(headers)).not.toContain(pass.token);
  });

  test('sends no credential to a gateway that wants none', async () => {
    const { post } = await start(() => say('Hello'), { provider: { ...VERTEX, skipAuth: true } });

    expect((await post()).status).toBe(200);
    expect(model.requests[0].headers).not.toHaveProperty('authorization');
  });

  test('does not hand back a credential that an error quotes, and charges nothing for it', async () => {
    const { pass, post } = await start(({ headers }) =>
      httpError(401, `Bad ${headers.authorization}`),
    );

    const reply = await post();

    expect(reply.status).toBe(401);
    expect(await reply.json()).toMatchObject({ error: { message: 'Bad Bearer [credential]' } });
    expect([pass.spentUsd, pass.fault]).toEqual([
      0,
      expect.stringContaining('401: Bad Bearer [credential]'),
    ]);
  });

  test('refuses other tokens, routes and methods, and requests that are too large', async () => {
    const { pass, post } = await start(() => say('Hello'));

    const replies = [
      await post({}, { headers: { authorization: 'Bearer another' } }),
      await post({}, { path: ROUTE.replace('projects/p', 'projects/q') }),
      await post({}, { method: 'PUT' }),
      await post({}, { body: new Blob(['{}']).stream(), duplex: 'half' }),
      await announce(pass.token, 33e6),
      await post({ tools: [{ type: 'web_fetch_20250910', name: 'web_fetch' }] }),
    ];
    pass.end();
    replies.push(await post());

    expect(replies.map(({ status }) => status)).toEqual([403, 403, 403, 411, 413, 403, 403]);
    expect(model.requests).toEqual([]);
  });

  test('passes a stream on as it comes, cuts it when the run ends, and charges its part', async () => {
    const { pass, post } = await start(() => ({ text: 'x'.repeat(40_000), usage, pause: never }));
    const reader = (await post()).body!.pipeThrough(new TextDecoderStream()).getReader();

    for (let seen = ''; !seen.includes('content_block_stop');) seen += (await reader.read()).value;
    pass.end();

    await expect(reader.read()).rejects.toThrow();
    expect(pass.spentUsd).toBeCloseTo(1 + 0.2);
  });

  test('meters streamed and plain replies that run side by side, for their own run', async () => {
    const { pass, post } = await start(() => ({ text: 'Hello', usage }));
    const other = forwarder.admit().pass;

    await Promise.all([true, false, true].map(async (stream) => (await post({ stream })).text()));

    expect(pass.spentUsd).toBeCloseTo(3 * 1.8);
    expect(other.spentUsd).toBe(0);
  });

  test('charges a plain request that is given up as if it had run to its limit', async () => {
    const { pass, post } = await start(hang);
    const controller = new AbortController();

    const reply = post({ stream: false, max_tokens: 40_000 }, { signal: controller.signal });
    await until(() => model.requests.length === 1);
    controller.abort();

    await expect(reply).rejects.toThrow();
    await until(() => pass.spentUsd > 0.1);
    expect(pass.spentUsd).toBeCloseTo(0.8);
  });

  test('lets a run hold only a few requests open', async () => {
    const { post } = await start(() => ({ text: 'Hello', pause: never }));

    const replies = await Promise.all(Array.from({ length: 5 }, () => post()));

    expect(replies.map(({ status }) => status).sort()).toEqual([200, 200, 200, 200, 429]);
  });

  test('lets the reply that crosses the budget finish, and begins no other', async () => {
    const { pass, post } = await start(() => ({ text: 'Hello', usage }), { budgetUsd: 2 });

    await (await post()).text();
    expect(await (await post()).text()).toContain('message_stop');
    expect(pass.cutOff).toBe(false);

    expect([(await post()).status, pass.cutOff, model.requests.length]).toEqual([402, true, 2]);
  });

  test('charges nothing for a stream that opens with an error', () => {
    let usd = 0;
    const meter = new Meter('claude-opus-5-6', (change) => (usd += change));
    meter.sent(400_000);
    expect(usd).toBeCloseTo(0.4);
    meter.stream()(Buffer.from('event: error\ndata: {"type":"error"}\n\n'));
    expect(usd).toBe(0);
  });

  test('does not cut off a run because an image makes its request large', async () => {
    const { pass, post } = await start(() => say('A cat'), { budgetUsd: 1 });

    await (await post({ image: 'x'.repeat(5e6) })).text();

    expect(pass.spentUsd).toBeCloseTo(0.01);
  });

  test('answers 502 and charges nothing when the provider is out of reach', async () => {
    const { pass, post } = await start(hang);
    await model.close();

    const reply = await post();

    expect(reply.status).toBe(502);
    expect(await reply.text()).toContain('ECONNREFUSED');
    expect(pass.spentUsd).toBe(0);
  });
});

describe('routes', () => {
  test.each([
    ['us-east5', 'us-east5-aiplatform.googleapis.com'],
    ['global', 'aiplatform.googleapis.com'],
    ['us', 'aiplatform.us.rep.googleapis.com'],
    ['eu', 'aiplatform.eu.rep.googleapis.com'],
  ])('the region %s is served by %s', (region, host) => {
    const path = `${MODELS.replace('us-east5', region)}/claude-haiku-4-5@20251001:rawPredict`;

    expect(routeFor({ ...VERTEX, region }, path)?.url.href).toBe(`https://${host}${path}`);
  });

  test.each([
    ROUTE.replace('us-east5', 'europe-west1'),
    ROUTE.replace('anthropic', 'google'),
    `${MODELS}/../../google/models/m:rawPredict`,
    `${MODELS}/..%2F..%2Fm:rawPredict`,
    `${MODELS}/m:deploy`,
    `${ROUTE}?alt=json`,
    '/v1/messages',
  ])('%s is not a route on Vertex', (path) => {
    expect(routeFor(VERTEX, path)).toBeUndefined();
  });

  test('on Anthropic, only messages pass', () => {
    const paths = ['/v1/messages?beta=true', '/v1/messages/batches', '/v1/files', ROUTE];

    const urls = paths.map((path) => routeFor({ kind: 'anthropic', apiKey: 'k' }, path)?.url.href);

    expect(urls).toEqual([
      'https://api.anthropic.com/v1/messages?beta=true',
      undefined,
      undefined,
      undefined,
    ]);
  });
});
