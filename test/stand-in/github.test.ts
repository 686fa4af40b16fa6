import { execFile } from 'node:child_process';
import { generateKeyPairSync, sign } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { afterEach, beforeEach, describe, expect, test } from '@jest/globals';
import { Probot } from 'probot';
import { gitEnvironment } from '../support/github/bare.js';
import { longLog, seedPulls, startGitHub } from '../support/github/index.js';
import { restContract } from '../support/github/rest.js';
import { tempDirectory } from '../support/temp.js';
import { until } from '../support/until.js';

const widgets = '/repos/acme/widgets';
const commenting = 'POST /repos/{owner}/{repo}/issues/{issue_number}/comments';
let github, repo, token;

beforeEach(async () => {
  const frozen = Date.UTC(2030, 0, 1);
  github = await startGitHub({ now: () => frozen });
  repo = github.addRepository('acme/widgets', { files: { 'a.txt': 'one\n' } });
  token = github.installationToken('acme');
});
afterEach(() => github.close());

async function api(line, body?, headers = {}) {
  const [method, path] = line.split(' ');
  const response = await fetch(github.url + path, {
    method,
    redirect: 'manual',
    body: JSON.stringify(body),
    headers: { authorization: `Bearer ${token}`, ...headers },
  });
  const text = await response.text();
  return { status: response.status, headers: response.headers, json: text && JSON.parse(text) };
}

const graphql = async (query, variables?) =>
  (await api('POST /graphql', { query, variables })).json;

async function ask(fields) {
  const answer = await graphql(`{ repository(owner: "acme", name: "widgets") { ${fields} } }`);
  return answer.data?.repository;
}

const askPull = async (pull, fields) =>
  (await ask(`pullRequest(number: ${pull.number}) { ${fields} }`)).pullRequest;

const openPull = (more = {}) =>
  repo.openPull({ by: github.bot, head: 'fix', files: { 'a.txt': 'two\n' }, ...more });

function jwt(key = github.env.PRIVATE_KEY, lifetime = 500) {
  const now = Math.floor(Date.now() / 1000);
  const signed = [{ alg: 'RS256' }, { iss: github.env.APP_ID, iat: now - 30, exp: now + lifetime }]
    .map((part) => Buffer.from(JSON.stringify(part)).toString('base64url'))
    .join('.');
  const signature = sign('sha256', Buffer.from(signed), key).toString('base64url');
  return { authorization: `Bearer ${signed}.${signature}` };
}

async function clone(repository = repo) {
  const cwd = tempDirectory();
  const env = { ...gitEnvironment, GIT_TERMINAL_PROMPT: '0' };
  const identity = ['-c', 'user.name=test', '-c', 'user.email=test@example.com'];
  const git = async (...args) =>
    (await promisify(execFile)('git', [...identity, ...args], { cwd, env })).stdout.trim();
  await git('clone', repository.cloneUrl.replace('//', `//x-access-token:${token}@`), '.');
  async function commit(file, text) {
    mkdirSync(dirname(join(cwd, file)), { recursive: true });
    writeFileSync(join(cwd, file), text);
    await git('add', '.');
    await git('commit', '-m', `Write ${file}`);
    return git('rev-parse', 'HEAD');
  }
  return { git, commit };
}

describe('the contract checks', () => {
  test('close() throws after a request that GitHub does not have', async () => {
    const other = await startGitHub();
    await fetch(`${other.url}/nonsense`);
    await expect(other.close()).rejects.toThrow('GET /nonsense is not a route');
  });

  test.each([
    [`POST ${widgets}/issues/1/comments`, { body: 7 }, 'must be string'],
    [`POST ${widgets}/issues/1/comments`, undefined, 'must be object'],
    [`POST ${widgets}/pulls`, { head: 'a', base: 'b', darft: true }, 'has no field darft'],
    [`GET ${widgets}/issues?state=merged`, undefined, 'allowed values'],
    [`GET ${widgets}/issues?colour=red`, undefined, 'has no parameter colour'],
    [`GET ${widgets}/issues?milestone=1`, undefined, 'does not implement the parameter milestone'],
  ])('%s with %j is a violation', async (line, body, complaint) => {
    expect((await api(line, body)).status).toBe(422);
    expect(github.violations.splice(0).join()).toContain(complaint);
  });

  test('a response that breaks the OpenAPI description is a violation', async () => {
    repo.openIssue().title = 7;
    await api(`GET ${widgets}/issues`);
    expect(github.violations.splice(0).join()).toContain('title must be string');
    expect(restContract.checkResponse(commenting, 200, {})).toEqual(['never answers 200']);
  });

  test.each([
    ['colour', 'Cannot query field "colour"'],
    ['homepageUrl', 'does not implement Repository.homepageUrl'],
    ['issues(first: 1, filterBy: {}) { totalCount }', 'Repository.issues(filterBy:)'],
    ['issues { nodes { id } }', 'either a `first` or a `last`'],
    ['issues(first: 101) { nodes { id } }', 'exceeds the limit of 100'],
    [
      `pullRequests(first: 100) { nodes { reviews(first: 100) { nodes {
        comments(first: 100) { nodes { id } } } } } }`,
      'maximum limit of 500,000',
    ],
  ])('asking a repository for %s is a violation', async (fields, complaint) => {
    await ask(fields);
    expect(github.violations.splice(0).join()).toContain(complaint);
  });

  test('a query costs a point for every hundred connections it could fetch', async () => {
    const { data } = await graphql(`
      {
        rateLimit {
          cost
          nodeCount
          remaining
        }
        repository(owner: "acme", name: "widgets") {
          pullRequests(first: 100) {
            nodes {
              ...R
            }
          }
        }
      }
      fragment R on PullRequest {
        reviews(first: 50) {
          nodes {
            comments(first: 60) {
              totalCount
            }
          }
        }
      }
    `);
    expect(data.rateLimit).toEqual({ cost: 51, nodeCount: 305_100, remaining: 4949 });
    expect(github.requests.at(-1).points).toBe(51);
  });
});

describe('credentials', () => {
  test('Probot finds the installation and pages through its repositories', async () => {
    github.settings.maxPageSize = 2;
    for (const name of ['b', 'c', 'd']) github.addRepository(`acme/${name}`, { files: {} });
    github.repositories[1].uninstall();
    const { APP_ID: appId, PRIVATE_KEY: privateKey } = github.env;
    const probot = new Probot({ appId, privateKey, baseUrl: github.url, logLevel: 'fatal' });
    const app = await probot.auth();
    const [{ id }] = await app.paginate(app.rest.apps.listInstallations);
    const client = await probot.auth(id);
    const found = await client.paginate(client.rest.apps.listReposAccessibleToInstallation);
    expect(found.map(({ name }) => name)).toEqual(['widgets', 'c', 'd']);
    expect((await client.rest.users.getByUsername({ username: github.bot })).data.type).toBe('Bot');
  });

  test("only a current JWT signed with the App's key is accepted", async () => {
    const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
    expect((await api('GET /app', undefined, jwt())).json.owner.login).toBe('acme');
    for (const headers of [jwt(privateKey), jwt(undefined, -1), jwt(undefined, 900), {}]) {
      expect((await api('GET /app', undefined, headers)).status).toBe(401);
    }
  });

  test('a token is narrowed as asked and expires after an hour', async () => {
    github.addRepository('acme/other');
    repo.openIssue();
    const mint = (body) =>
      api(`POST /app/installations/${github.installation('acme').id}/access_tokens`, body, jwt());
    expect((await mint({ permissions: { workflows: 'write' } })).status).toBe(422);
    ({ token } = (await mint({ repository_ids: [repo.id], permissions: { issues: 'read' } })).json);
    expect(token).toMatch(/^ghs_4242_[\w.-]{480,}$/);
    expect((await api(`GET ${widgets}/issues`)).status).toBe(200);
    expect((await api(`POST ${widgets}/issues/1/comments`, { body: 'Hi' })).status).toBe(403);
    expect((await api('GET /repos/acme/other')).status).toBe(404);
    github.advance(3_600_000);
    expect((await api(`GET ${widgets}`)).status).toBe(401);
  });

  test('a personal token acts as its person', async () => {
    repo.openIssue();
    token = github.personalToken('stranger');
    expect((await api('GET /user')).json.login).toBe('stranger');
    expect((await api('GET /orgs/acme/repos')).json[0].permissions.push).toBe(false);
    expect((await api('GET /users/acme/repos')).json).toHaveLength(1);
    expect((await api(`POST ${widgets}/issues/1/labels`, { labels: ['x'] })).status).toBe(403);
  });

  test('triage counts as read, and bots have no permission at all', async () => {
    const permission = async (login) =>
      (await api(`GET ${widgets}/collaborators/${login}/permission`)).json;
    expect(await permission('maintainer')).toMatchObject({ permission: 'write' });
    expect(await permission('triager')).toMatchObject({ permission: 'read', role_name: 'triage' });
    expect(await permission('Copilot')).toMatchObject({ status: '404' });
  });

  test("a posted manifest gives a code that is good for the App's key once", async () => {
    const manifest = JSON.stringify({ url: github.url, redirect_url: `${github.url}/done` });
    const form = { method: 'POST', body: new URLSearchParams({ manifest }), redirect: 'manual' };
    const page = await fetch(`${github.url}/organizations/acme/settings/apps/new?state=s`, form);
    const { searchParams } = new URL(page.headers.get('location'));
    const convert = () => api(`POST /app-manifests/${searchParams.get('code')}/conversions`);
    expect(searchParams.get('state')).toBe('s');
    expect((await convert()).json.pem).toBe(github.env.PRIVATE_KEY);
    expect((await convert()).status).toBe(404);
  });
});

describe('REST', () => {
  test('an unchanged list is a free 304, but only for the same token', async () => {
    seedPulls(repo, 2);
    const first = await api(`GET ${widgets}/issues`);
    const again = () =>
      api(`GET ${widgets}/issues`, undefined, { 'if-none-match': first.headers.get('etag') });
    expect(first.json.filter((item) => item.pull_request)).toHaveLength(2);
    expect((await again()).headers.get('x-ratelimit-remaining')).toBe('4999');
    token = github.installationToken('acme');
    await again();
    expect(github.requests.map(({ status }) => status)).toEqual([200, 304, 200]);
    expect(github.requests.map(({ charged }) => charged)).toEqual([true, false, true]);
  });

  test('a spent budget refuses requests until its hour is over', async () => {
    github.settings.hourlyLimit = 1;
    token = github.personalToken('maintainer');
    expect((await api(`GET ${widgets}`)).status).toBe(200);
    expect((await api(`GET ${widgets}`)).status).toBe(403);
    github.advance(3_600_000);
    expect((await api(`GET ${widgets}`)).status).toBe(200);
  });

  test('comments and labels change the issue', async () => {
    const issue = repo.openIssue({ labels: ['bug'] });
    const { json } = await api(`POST ${widgets}/issues/1/comments`, { body: 'First' });
    const edit = (body) => api(`PATCH ${widgets}/issues/comments/${json.id}`, { body });
    await edit('Second');
    expect((await edit('x'.repeat(65_537))).status).toBe(422);
    await api(`POST ${widgets}/labels`, { name: 'Needs help', color: 'ff0000' });
    await api(`POST ${widgets}/issues/1/labels`, { labels: ['needs help'] });
    await api(`DELETE ${widgets}/issues/1/labels/bug`);
    expect((await api(`DELETE ${widgets}/issues/1/labels/bug`)).status).toBe(404);
    expect((await api(`GET ${widgets}/labels/needs%20help`)).json.color).toBe('ff0000');
    expect((await api(`GET ${widgets}/labels`)).json).toHaveLength(2);
    expect(issue.comments).toMatchObject([{ author: github.bot, body: 'Second' }]);
    expect(issue.labels).toEqual(['Needs help']);
  });

  test('a pull request needs a head with commits, and cannot be opened twice', async () => {
    const create = async (more = {}) =>
      (await api(`POST ${widgets}/pulls`, { title: 'Fix', head: 'fix', base: 'main', ...more }))
        .json;
    expect((await create()).errors[0].field).toBe('head');
    repo.push('maintainer', 'fix', repo.tip());
    expect((await create()).errors[0].message).toContain('No commits');
    repo.commit('maintainer', { branch: 'fix', files: { 'b.txt': 'b\n' } });
    github.settings.drafts = false;
    expect((await create({ draft: true })).errors[0].message).toContain('Draft');
    expect(await create()).toMatchObject({ number: 1, commits: 1, additions: 1 });
    expect((await create()).errors[0].message).toContain('already exists');
  });

  test("a reply goes to a thread's first comment and makes an empty review", async () => {
    const pull = openPull();
    const review = pull.review('maintainer', { comments: [{ path: 'a.txt', body: 'Why?' }] });
    const reply = ({ id }) =>
      api(`POST ${widgets}/pulls/1/comments/${id}/replies`, { body: 'So.' });
    const { json } = await reply(review.comments[0]);
    expect((await reply(json)).status).toBe(422);
    expect(pull.reviews[1]).toMatchObject({ author: github.bot, state: 'COMMENTED', body: '' });
  });

  test('checks are listed, and a log comes from an origin that takes no token', async () => {
    const pull = openPull();
    const { id } = pull.check({ conclusion: 'failure', log: longLog(1e6, 'it broke') });
    const commit = `${widgets}/commits/${pull.headOid}`;
    expect((await api(`GET ${commit}/check-runs`)).json.check_runs).toMatchObject([{ id }]);
    expect((await api(`GET ${commit}/status`)).json.state).toBe('pending');
    pull.status({ state: 'error' });
    expect((await api(`GET ${commit}/status`)).json.state).toBe('failure');
    const link = (await api(`GET ${widgets}/actions/jobs/${id}/logs`)).headers.get('location');
    expect((await (await fetch(link)).text()).slice(1e6)).toMatch(/it broke$/);
    expect((await fetch(link, { headers: { authorization: token } })).status).toBe(401);
    expect(github.violations.splice(0)).toHaveLength(1);
  });

  test('what was deleted, moved, archived or renamed says so', async () => {
    const comment = (number) => api(`POST ${widgets}/issues/${number}/comments`, { body: 'Hi' });
    repo.openIssue().delete();
    repo.openIssue().transfer(github.addRepository('acme/other'));
    repo.openIssue();
    expect((await comment(1)).status).toBe(410);
    expect((await comment(2)).headers.get('location')).toMatch(/other\/issues\/1\/comments$/);
    repo.archive();
    expect((await comment(3)).status).toBe(403);
    repo.rename('gadgets');
    expect((await comment(3)).status).toBe(307);
    expect((await api(`GET ${widgets}`)).headers.get('location')).toMatch(/acme\/gadgets$/);
  });
});

describe('GraphQL', () => {
  test('an issue tells who labelled and edited it, a second apart', async () => {
    const issue = repo.openIssue({ by: 'stranger' });
    issue.label('maintainer', 'good-for-ai');
    issue.edit('stranger', { body: 'Changed' });
    issue.comment(github.bot, 'Hello');
    issue.comment('triager', 'Bye');
    github.deleteUser('triager');
    const { issues } = await ask(`issues(first: 5, labels: ["good-for-ai"], states: OPEN) { nodes {
      lastEditedAt userContentEdits(first: 1) { nodes { editor { login } } }
      comments(first: 5) { nodes { databaseId author { __typename login } } }
      timelineItems(last: 5, itemTypes: [LABELED_EVENT]) { nodes {
        ... on LabeledEvent { createdAt actor { login } label { name } } } } } }`);
    expect(issues.nodes).toMatchObject([
      {
        lastEditedAt: '2030-01-01T00:00:02Z',
        userContentEdits: { nodes: [{ editor: { login: 'stranger' } }] },
        comments: { nodes: [{ author: { __typename: 'Bot', login: 'oompa' } }, { author: null }] },
        timelineItems: {
          nodes: [{ createdAt: '2030-01-01T00:00:01Z', actor: { login: 'maintainer' } }],
        },
      },
    ]);
  });

  test('a missing node is null with a NOT_FOUND error beside the others', async () => {
    const { nodeId } = repo.openIssue();
    const answer = await graphql('query ($ids: [ID!]!) { nodes(ids: $ids) { id } }', {
      ids: [nodeId, 'I_0'],
    });
    expect(answer).toMatchObject({
      data: { nodes: [{ id: nodeId }, null] },
      errors: [{ type: 'NOT_FOUND', path: ['nodes', 1] }],
    });
  });

  test('connections keep to the maximum page size and can lag behind their counts', async () => {
    const pull = openPull();
    for (const body of ['a', 'b', 'c']) pull.comment('maintainer', body);
    Object.assign(github.settings, { maxPageSize: 2, lagMs: 5000 });
    pull.comment('maintainer', 'd');
    const read = async (after) => {
      const fields = 'totalCount nodes { body } pageInfo { hasNextPage endCursor }';
      const paging = `first: 100, after: ${JSON.stringify(after)}`;
      return (await askPull(pull, `comments(${paging}) { ${fields} }`)).comments;
    };
    const { pageInfo } = await read(null);
    expect(pageInfo.hasNextPage).toBe(true);
    expect(await read(pageInfo.endCursor)).toMatchObject({ totalCount: 4, nodes: [{ body: 'c' }] });
    github.advance(5000);
    expect((await read(pageInfo.endCursor)).nodes).toEqual([{ body: 'c' }, { body: 'd' }]);
  });

  test('a thread and a rollup can be found again by id, to read their next pages', async () => {
    const pull = openPull();
    pull.review('maintainer', { comments: [{ path: 'a.txt', body: 'Why?' }] });
    pull.check({ conclusion: 'success' });
    const found = await askPull(
      pull,
      'statusCheckRollup { id } reviewThreads(first: 1) { nodes { id } }',
    );
    const ids = [found.statusCheckRollup.id, found.reviewThreads.nodes[0].id];
    const { data } = await graphql(`{ nodes(ids: ${JSON.stringify(ids)}) {
      ... on StatusCheckRollup { state } ... on PullRequestReviewThread { path } } }`);
    expect(data.nodes).toEqual([{ state: 'SUCCESS' }, { path: 'a.txt' }]);
  });

  test('a pending review appears only when submitted, with its older id', async () => {
    const pull = openPull();
    const comments = [{ path: 'a.txt', body: 'Why?' }];
    const pending = pull.review('maintainer', { pending: true, comments });
    const later = pull.review('triager', { body: 'Fine' });
    const fields = `reviews(first: 5) { nodes { fullDatabaseId } } reviewThreads(first: 5) { nodes {
      isOutdated comments(first: 5) { nodes { diffHunk state replyTo { id } } } } }`;
    expect((await askPull(pull, fields)).reviewThreads.nodes).toEqual([]);
    pending.submit('CHANGES_REQUESTED');
    pull.push('maintainer', { files: { 'a.txt': 'three\n' } });
    const { reviews, reviewThreads } = await askPull(pull, fields);
    expect(Number(reviews.nodes[0].fullDatabaseId)).toBeLessThan(later.id);
    expect(reviewThreads.nodes).toMatchObject([
      { isOutdated: true, comments: { nodes: [{ diffHunk: '@@ -0,0 +1,1 @@\n+two' }] } },
    ]);
  });

  test('a conflict, a check and a reaction all show without moving updatedAt', async () => {
    const pull = openPull();
    const comment = pull.comment('maintainer', 'Please');
    const fields = `updatedAt mergeable statusCheckRollup { state
      contexts { checkRunCountsByState { state count } } }`;
    const before = await askPull(pull, fields);
    github.advance(10_000);
    repo.commit('maintainer', { files: { 'a.txt': 'three\n' } });
    pull.check({ conclusion: 'failure' });
    const react = `mutation { addReaction(input: { subjectId: "${comment.nodeId}", content: EYES }) {
      clientMutationId } }`;
    await Promise.all([graphql(react), graphql(react)]);
    expect(before).toMatchObject({ mergeable: 'MERGEABLE', statusCheckRollup: null });
    expect(await askPull(pull, fields)).toEqual({
      updatedAt: before.updatedAt,
      mergeable: 'CONFLICTING',
      statusCheckRollup: {
        state: 'FAILURE',
        contexts: { checkRunCountsByState: [{ state: 'FAILURE', count: 1 }] },
      },
    });
    expect(comment.reactions).toEqual([{ by: github.bot, content: 'EYES' }]);
  });

  test('merging lands the change and closes the issues named after a keyword', async () => {
    const [fixed, mentioned] = [repo.openIssue(), repo.openIssue()];
    openPull({ body: 'Fixes #1, see #2' }).merge();
    const answer = await ask(`object(expression: "HEAD:a.txt") { ... on Blob { text } }
      absent: object(expression: "main:b.txt") { oid }
      issues(first: 2) { nodes { closedByPullRequestsReferences { totalCount } } }`);
    expect(answer).toMatchObject({ object: { text: 'two\n' }, absent: null });
    const counts = answer.issues.nodes.map(
      (node) => node.closedByPullRequestsReferences.totalCount,
    );
    expect(counts).toEqual([1, 0]);
    expect([fixed.state, mentioned.state]).toEqual(['closed', 'open']);
  });
});

describe('git', () => {
  test("a person's rewind is listed as a force-push, and the lost commit can be fetched by its id", async () => {
    const pull = openPull();
    const kept = pull.headOid;
    const lost = pull.push('maintainer', { files: { 'b.txt': 'b\n' } });
    repo.push('maintainer', pull.head, kept);
    const { timelineItems } = await askPull(
      pull,
      `timelineItems(last: 5, itemTypes: [HEAD_REF_FORCE_PUSHED_EVENT]) { nodes {
        ... on HeadRefForcePushedEvent { actor { login } beforeCommit { oid } afterCommit { oid } } } }`,
    );
    expect(timelineItems.nodes).toEqual([
      { actor: { login: 'maintainer' }, beforeCommit: { oid: lost }, afterCommit: { oid: kept } },
    ]);

    const { git } = await clone();
    await expect(git('cat-file', '-e', lost)).rejects.toThrow();
    await git('fetch', 'origin', lost);
    expect(await git('show', `${lost}:b.txt`)).toContain('b');
  });

  test.each([2, 200])('files and ancestors are read alike from a commit of %i files', (count) => {
    const paths = Array.from({ length: count }, (_, index) => `deep/er/${index}.txt`);
    const first = repo.tip();
    const files = Object.fromEntries(paths.map((path) => [path, path]));
    const second = repo.commit('maintainer', { files });
    const read = ['deep/er/1.txt', 'deep/absent', 'a.txt/below'].map((path) => repo.read(path));
    expect(read).toEqual(['deep/er/1.txt', undefined, undefined]);
    expect(repo.bare.isAncestor(first, second)).toBe(true);
    expect(repo.bare.isAncestor(second, first)).toBe(false);
  });

  test('a push moves the pull request, and a force-push is recorded as one', async () => {
    const pull = openPull();
    const { git, commit } = await clone();
    await git('checkout', 'fix');
    const pushed = await commit('b.txt', 'b\n');
    await git('push');
    expect(await git('ls-remote', 'origin', 'refs/pull/1/head')).toContain(pushed);
    await git('push', '--force', 'origin', 'HEAD~:fix');
    expect(github.refUpdates.slice(-2)).toMatchObject([
      { new: pushed, by: github.bot, forced: false },
      { old: pushed, new: pull.headOid, forced: true },
    ]);
    expect(pull.events).toMatchObject([{ type: 'HeadRefForcePushedEvent', before: pushed }]);
    await git('push', 'origin', ':fix');
    expect(pull.state).toBe('closed');
  });

  test('a workflow file can be pushed only with the permission', async () => {
    const pushWorkflow = async () => {
      const { git, commit } = await clone();
      await commit('.github/workflows/ci.yml', 'on: push\n');
      await git('push', 'origin', 'HEAD:refs/heads/ci');
    };
    await expect(pushWorkflow()).rejects.toThrow(
      '(refusing to allow a GitHub App to create or update workflow `.github/workflows/ci.yml` without `workflows` permission)',
    );
    expect(repo.branches()).toEqual(['main']);
    github.installation('acme').permissions.workflows = 'write';
    token = github.installationToken('acme');
    await pushWorkflow();
    expect(repo.branches()).toContain('ci');
  });

  test("a fork takes its owner's pushes and not the App's", async () => {
    const fork = repo.fork('stranger');
    const pull = openPull({ by: 'stranger', from: fork });
    const pushToFork = async () => {
      const { git, commit } = await clone(fork);
      await git('checkout', 'fix');
      await commit('b.txt', 'b\n');
      await git('push');
    };
    await expect(pushToFork()).rejects.toThrow('403');
    token = github.personalToken('stranger');
    await pushToFork();
    expect(pull.commits()).toHaveLength(2);
    expect(pull.diff()).toContain('+b');
  });

  test('an expired token cannot fetch', async () => {
    repo.private = true;
    github.advance(3_600_000);
    await expect(clone()).rejects.toThrow('Authentication failed');
  });

  test('a push can take effect and still fail', async () => {
    const { git, commit } = await clone();
    const pushed = await commit('b.txt', 'b\n');
    github.failOnce('git push', { drop: true, afterEffect: true });
    await expect(git('push')).rejects.toThrow();
    expect(repo.tip()).toBe(pushed);
  });
});

describe('faults', () => {
  const comment = () => api(`POST ${widgets}/issues/1/comments`, { body: 'Hi' });

  test.each([
    [502, 502, 0],
    [{ status: 502, afterEffect: true }, 502, 1],
    [{ drop: true }, 'broken', 0],
    [{ drop: true, afterEffect: true }, 'broken', 1],
    [{ cut: true }, 'broken', 1],
    [{ rateLimit: 'primary' }, 403, 0],
    [{ rateLimit: 'secondary', status: 429 }, 429, 0],
  ])('%j gives %s and leaves %i comments, once', async (how, outcome, comments) => {
    const issue = repo.openIssue();
    const fault = github.failOnce(commenting, how);
    expect((await comment().catch(() => ({ status: 'broken' }))).status).toBe(outcome);
    expect(issue.comments).toHaveLength(comments);
    expect(fault.fired).toBe(true);
    expect((await comment()).status).toBe(201);
  });

  test('a hung request sees what happened while it waited', async () => {
    const issue = repo.openIssue();
    let release;
    const hang = new Promise((resolve) => (release = resolve));
    github.intercept(({ writes }) => (writes ? { hang } : undefined));
    const answer = comment();
    await until(() => github.requests.length === 1);
    issue.delete();
    release();
    expect((await answer).status).toBe(410);
  });
});
