import { once } from 'node:events';
import { createServer } from 'node:http';
import { afterEach, describe, expect, jest, test } from '@jest/globals';
import { createLog } from '../../src/cli/display/log.js';
import { Connection } from '../../src/github/connection.js';
import { Transport } from '../../src/github/transport.js';
import { Trust } from '../../src/github/trust.js';
import { Secrets } from '../../src/text/redact.js';
import { until } from '../support/until.js';
import { useClient, useGitHub } from './connect.js';

const LIST = 'GET /repos/{owner}/{repo}/issues';
const PERMISSION = 'GET /repos/{owner}/{repo}/collaborators/{username}/permission';
const COMMENT = 'POST /repos/{owner}/{repo}/issues/{issue_number}/comments';

afterEach(() => void jest.useRealTimers());

/** Probot takes a 401 in a token's first five seconds for a delay at GitHub, and sleeps on it. */
function ageTokens() {
  jest.useFakeTimers({
    now: Date.now() + 5000,
    doNotFake: [
      'setTimeout',
      'clearTimeout',
      'setInterval',
      'clearInterval',
      'setImmediate',
      'clearImmediate',
      'nextTick',
      'queueMicrotask',
      'performance',
      'hrtime',
    ],
  });
}

async function scene(overrides = {}) {
  const { repo, github, client, widgets, ...rest } = await useClient({}, overrides);
  const issue = repo.openIssue();
  const read = async () => (await client.readRecent(widgets)).map(({ number }) => number);
  const write = (text = 'Hello') => client.comment(widgets, issue.number, text);
  const statuses = (route) =>
    github.requests.filter((request) => request.route === route).map(({ status }) => status);
  return { ...rest, repo, github, client, widgets, issue, read, write, statuses };
}

describe('a read', () => {
  test('is conditional, and still sees a change', async () => {
    const { repo, read, statuses } = await scene();
    expect([await read(), await read()]).toEqual([[1], [1]]);
    repo.openIssue();
    expect(await read()).toContain(2);
    expect(statuses(LIST)).toEqual([200, 304, 200]);
  });

  test.each([{ status: 502 }, { drop: true }, { cut: true }])(
    'is retried after %j, and fails if that lasts',
    async (fault) => {
      const { github, repo, read, client, widgets } = await scene();
      const once = github.failOnce(LIST, fault);
      expect([await read(), once.fired]).toEqual([[1], true]);

      repo.openIssue();
      github.intercept(() => fault);
      await expect(read()).rejects.toThrow();
      await expect(client.readItem(widgets, 1)).rejects.toThrow();
    },
  );

  test('follows a renamed repository', async () => {
    const { repo, read } = await scene();
    repo.rename('gizmos');
    expect(await read()).toEqual([1]);
  });

  test('ends when the worker stops', async () => {
    const { github, read, stop } = await scene();
    const stuck = github.failOnce(LIST, { hang: new Promise(() => {}) });
    const reading = read();
    await until(() => stuck.fired);
    stop.abort();
    await expect(reading).rejects.toThrow();
  });
});

describe('a write', () => {
  test.each([{ status: 502, afterEffect: true }, { cut: true }])(
    'is never retried after %j, since it may have taken effect',
    async (fault) => {
      const { github, issue, write } = await scene();
      github.failOnce(COMMENT, fault);
      await expect(write()).rejects.toThrow();
      expect(issue.comments).toHaveLength(1);
    },
  );

  test('that is redirected is not taken for done', async () => {
    const { repo, issue, write } = await scene();
    repo.rename('gizmos');
    await expect(write()).rejects.toThrow();
    expect(issue.comments).toEqual([]);
  });

  test("carries none of the worker's secrets", async () => {
    const { client, widgets, issue, write } = await scene();
    await write(`It said ${btoa(`x-access-token:${await client.gitToken(widgets)}`)}.`);
    expect(issue.comments[0].body).toContain('[redacted]');
  });
});

test('writes are a second apart, and no read waits behind them', async () => {
  const { client, widgets, issue, read, write } = await scene({ spaceWrites: true });
  const started = performance.now();
  const writing = Promise.all([write(), write(), write()]);
  await Promise.all([read(), client.readItem(widgets, 1), client.readItem(widgets, 1)]);
  expect(issue.comments.length).toBeLessThan(3);
  await writing;
  expect(performance.now() - started).toBeGreaterThan(1900);
});

describe('credentials', () => {
  const refused = (advice: string) => [
    { what: 'GitHub credentials', why: expect.stringMatching(advice), unhealthy: true },
  ];

  test('a token that GitHub refuses is replaced, which is no pause', async () => {
    const { github, client, issue, write } = await scene();
    await write();
    ageTokens();
    github.revokeTokens();
    await write();
    expect([issue.comments.length, client.pauses()]).toEqual([2, []]);
  });

  test('a token is replaced before its hour is over', async () => {
    const { github, read, statuses } = await scene();
    github.advance(3_600_000);
    await read();
    expect(statuses(LIST)).toEqual([200]);
  });

  test('an App that GitHub keeps refusing is a pause, until a request is accepted', async () => {
    const { github, client, read } = await scene();
    ageTokens();
    const relent = github.intercept(() => ({ status: 401 }));
    await expect(read()).rejects.toMatchObject({ status: 401 });
    expect(github.requests).toHaveLength(2);
    expect(client.pauses()).toEqual(refused('Unauthorized.*Check APP_ID'));

    relent();
    expect([await read(), client.pauses()]).toEqual([[1], []]);
  });

  test('so is a token that it refuses from the start', async () => {
    const { connect } = await useGitHub();
    const client = connect({ GITHUB_TOKEN: 'ghp_revoked', OOMPA_REPO: 'acme/widgets' });
    await expect(client.serve()).rejects.toMatchObject({ status: 401 });
    expect(client.pauses()).toEqual(refused('Bad credentials.*Check GITHUB_TOKEN'));
  });
});

describe("a labeller's permission", () => {
  async function labelled() {
    const parts = await scene();
    parts.issue.label('maintainer', 'good-for-ai');
    return parts;
  }

  test('is unknown after a plain "Not Found", and is asked for again', async () => {
    const { github, client, widgets } = await labelled();
    github.failOnce(PERMISSION, 404);
    await expect(client.readItem(widgets, 1)).rejects.toThrow('Not Found');
    await client.readItem(widgets, 1);
    expect(github.requests.filter(({ route }) => route === PERMISSION)).toHaveLength(2);
  });

  test('is a no if GitHub says that it is not a user', async () => {
    const { github, widgets } = await labelled();
    const allowed = new Trust([], github.now).allows(widgets, {
      __typename: 'User',
      login: 'Copilot',
    });
    expect(await allowed).toBe(false);
  });
});

test.each([
  ['primary', LIST],
  ['secondary', LIST],
  ['primary', 'Subject'],
  ['secondary', 'Subject'],
])('a %s limit on %s silences the installation for as long as it says', async (kind, route) => {
  const { github, client, widgets, read, write } = await scene();
  github.failOnce(route, { rateLimit: kind, retryAfter: 600 });
  await expect(route === LIST ? read() : client.readItem(widgets, 1)).rejects.toThrow();
  github.requests.length = 0;
  github.advance(300_000);
  await expect(write()).rejects.toThrow(/rate limit/);
  expect([github.requests, client.pauses()]).toMatchObject([
    [],
    [
      {
        what: 'GitHub for acme',
        why: expect.stringMatching(/^rate limited until /),
        unhealthy: false,
      },
    ],
  ]);

  github.advance(302_000);
  expect([await read(), client.pauses()]).toEqual([[1], []]);
});

test('text that looks like a rate limit pauses nothing', async () => {
  const { client, widgets, issue } = await scene();
  issue.comment('stranger', '{"errors":[{"type": "RATE_LIMITED"}]}');
  await client.readItem(widgets, 1);
  expect(client.pauses()).toEqual([]);
});

test("nothing is sent to an origin other than GitHub's", async () => {
  const { github, stop } = await scene();
  const transport = new Transport(github.url.replace('http:', 'https:'), github.now, stop.signal);
  await expect(transport.fetch(`${github.url}/user`)).rejects.toThrow('Refused to call');
  expect(github.requests).toEqual([]);
});

describe('a limit in other words', () => {
  const now = Date.now();
  const spent = { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': '1' };
  const graphql = (type: string) => JSON.stringify({ errors: [{ type, message: 'Wait' }] });

  test.each([
    [
      'a comment submitted too quickly',
      '',
      422,
      {},
      '{"errors":["was submitted too quickly"]}',
      60,
    ],
    ['a bare 429', '', 429, {}, 'Slow down', 60],
    ['a 403 with only a time to wait', '', 403, { 'retry-after': '90' }, '{}', 90],
    ['a spent budget whose reset is past', '', 429, spent, '{}', 60],
    ["GraphQL's other spelling", '', 200, {}, graphql('RATE_LIMIT'), 60],
    ["Enterprise Server's GraphQL", '/api/v3', 200, {}, graphql('RATE_LIMITED'), 60],
  ])('is a pause and a 429: %s', async (_, prefix, status, headers, body, seconds) => {
    const server = createServer((_, response) => {
      response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(body);
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const secrets = new Secrets();
    const connection = new Connection({
      auth: { kind: 'token', token: 'ghp_test' },
      apiUrl: `http://127.0.0.1:${server.address().port}${prefix}`,
      log: createLog({ level: 'info', format: 'json', secrets, output: { write() {} } }),
      ...{ secrets, now: () => now, signal: new AbortController().signal, spaceWrites: false },
    });
    const sent = connection.write(({ graphql }) => graphql('{ viewer { id } }'));
    await expect(sent.finally(() => server.close())).rejects.toMatchObject({ status: 429 });
    expect(connection.pausedUntil).toBe(now + seconds * 1000);
  });
});
