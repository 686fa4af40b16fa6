import { once } from 'node:events';
import { createServer } from 'node:http';
import { describe, expect, test } from '@jest/globals';
import { Transport } from '../../src/github/transport.js';
import { until } from '../support/until.js';
import { useClient } from './connect.js';

const LIST = 'GET /repos/{owner}/{repo}/issues';
const COMMENT = 'POST /repos/{owner}/{repo}/issues/{issue_number}/comments';

async function scene() {
  const { repo, github, client, widgets, ...rest } = await useClient();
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

test('a token that GitHub refuses is replaced, once', async () => {
  const { github, issue, read, write, statuses } = await scene();
  await write();
  github.revokeTokens();
  await write();
  expect(issue.comments).toHaveLength(2);

  github.intercept(({ route }) => (route === LIST ? { status: 401 } : undefined));
  await expect(read()).rejects.toMatchObject({ status: 401 });
  expect(statuses(COMMENT).filter((status) => status === 201)).toHaveLength(2);
});

test.each([
  ['primary', LIST],
  ['secondary', LIST],
  ['primary', 'Subject'],
])('a %s limit on %s silences the installation for as long as it says', async (kind, route) => {
  const { github, client, widgets, read, write } = await scene();
  github.failOnce(route, { rateLimit: kind, retryAfter: 600 });
  await expect(route === LIST ? read() : client.readItem(widgets, 1)).rejects.toThrow();
  github.requests.length = 0;
  github.advance(300_000);
  await expect(write()).rejects.toThrow(/rate limit/);
  expect([github.requests, client.pauses()]).toMatchObject([[], [{ owner: 'acme' }]]);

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

test('a comment that was submitted too quickly is a rate limit, and no verdict on it', async () => {
  const server = createServer((_, response) => {
    response.writeHead(422).end('{"errors":[{"message":"was submitted too quickly"}]}');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${server.address().port}`;
  const transport = new Transport(url, () => 0, new AbortController().signal);
  const { status } = await transport.fetch(url, { method: 'POST' }).finally(() => server.close());
  expect([status, transport.pausedUntil]).toEqual([429, 60_000]);
});
