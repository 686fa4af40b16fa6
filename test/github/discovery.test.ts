import { describe, expect, test } from '@jest/globals';
import { noReplyDomain } from '../../src/github/site.js';
import { Trust } from '../../src/github/trust.js';
import { useGitHub } from './connect.js';

const served = async (client) =>
  (await client.serve()).repositories.map(({ fullName }) => fullName).sort();
const known = ({ id, fullName }) => ({ id, name: fullName });

describe('the App', () => {
  test('is a bot, with an address that GitHub links to it', async () => {
    const { connect, github } = await useGitHub();
    const email = `${github.addUser(github.bot).id}+oompa[bot]@users.noreply.github.com`;
    const author = { name: 'oompa[bot]', email };
    expect(await connect().self()).toEqual({ login: 'oompa', bot: true, author });
  });

  test.each([
    [{}, ['acme/gadgets', 'acme/widgets']],
    [{ OOMPA_REPO: 'ACME/Gadgets' }, ['acme/gadgets']],
    [{ OOMPA_OWNER: 'other' }, ['other/things']],
  ])('with %j serves %j, over several pages', async (env, names) => {
    const { connect, github } = await useGitHub({ maxPageSize: 1 });
    github.addRepository('acme/gadgets', { files: {} });
    github.addRepository('acme/archived', { files: {} }).archive();
    github.addRepository('acme/uninstalled', { files: {}, installed: false });
    github.addRepository('other/things', { files: {} });
    expect(await served(connect(env))).toEqual(names);
  });

  test('knows which repositories are private, and counts internal ones among them', async () => {
    const { connect, github } = await useGitHub();
    github.addRepository('acme/secret', { files: {}, private: true });
    github.addRepository('acme/inner', { files: {}, internal: true });
    const { repositories } = await connect().serve();
    const hidden = repositories.filter(({ isPrivate }) => isPrivate).map(({ name }) => name);
    expect(hidden.sort()).toEqual(['inner', 'secret']);
  });

  test('that is not installed says where to install it', async () => {
    const { connect } = await useGitHub();
    await expect(connect({ OOMPA_OWNER: 'other' }).serve()).rejects.toThrow(
      /not installed on other.*installations\/new/,
    );
  });

  test('finds a new installation with no restart', async () => {
    const { connect, github } = await useGitHub();
    const client = connect({ OOMPA_OWNER: 'acme,other' });
    await client.serve();
    github.addRepository('other/things', { files: {} });
    expect(await served(client)).toEqual(['acme/widgets', 'other/things']);
  });

  test('follows a named repository through a rename', async () => {
    const { connect, repo } = await useGitHub();
    repo.rename('gizmos');
    expect(await served(connect({ OOMPA_REPO: 'acme/widgets' }))).toEqual(['acme/gizmos']);
  });

  test('takes a repository for withdrawn when GitHub says so, and not after an error', async () => {
    const { connect, github, repo } = await useGitHub();
    const client = connect();
    await client.serve();
    repo.uninstall();
    const mend = github.intercept(({ path }) =>
      path.startsWith('/installation/') ? { status: 500 } : undefined,
    );
    const unsure = await client.serve();
    expect([unsure.complete, unsure.isWithdrawn(known(repo))]).toEqual([false, false]);
    mend();
    expect((await client.serve()).isWithdrawn(known(repo))).toBe(true);
  });

  test('gives git a token for the one repository', async () => {
    const { connect, github } = await useGitHub();
    const client = connect();
    const [widgets] = (await client.serve()).repositories;
    const token = await client.gitToken(widgets);
    expect(github.tokens()).toContain(token);
    expect(github.requests.at(-1).input).toMatchObject({ repository_ids: [widgets.id] });
  });
});

describe('a personal token', () => {
  test("posts as its owner, and never commits in its owner's name", async () => {
    const { connect, github } = await useGitHub();
    const self = await connect({ GITHUB_TOKEN: github.personalToken('maintainer') }).self();
    expect(self).toMatchObject({ login: 'maintainer', bot: false });
    expect(JSON.stringify(self.author)).not.toContain('maintainer');
  });

  test.each([
    [{}, ['openperouter/openperouter']],
    [{ OOMPA_OWNER: 'acme', OOMPA_REPO: '*' }, ['acme/gadgets', 'acme/widgets']],
    [{ OOMPA_OWNER: 'maintainer', OOMPA_REPO: '*' }, ['maintainer/notes']],
  ])('with %j serves %j', async (env, names) => {
    const { connect, github } = await useGitHub({ maxPageSize: 1 });
    for (const name of ['acme/gadgets', 'maintainer/notes', 'openperouter/openperouter']) {
      github.addRepository(name, { files: {}, installed: false });
    }
    const GITHUB_TOKEN = github.personalToken('maintainer');
    expect(await served(connect({ GITHUB_TOKEN, ...env }))).toEqual(names);
  });

  test('warns of a name that it cannot reach, and serves the rest', async () => {
    const { connect, github, logs } = await useGitHub();
    const GITHUB_TOKEN = github.personalToken('maintainer');
    const client = connect({ GITHUB_TOKEN, OOMPA_OWNER: 'acme', OOMPA_REPO: 'widgets,typo' });
    expect(await served(client)).toEqual(['acme/widgets']);
    expect(logs.join()).toContain('Cannot reach acme/typo');
  });
});

test.each([
  ['https://api.github.com', 'users.noreply.github.com'],
  ['https://git.acme.example:8443/api/v3', 'users.noreply.git.acme.example'],
  ['https://api.acme.ghe.com', 'users.noreply.acme.ghe.com'],
  ['http://127.0.0.1:8080', 'users.noreply.github.com'],
])('with the API at %s, commits have an address at %s', (apiUrl, domain) => {
  expect(noReplyDomain(apiUrl)).toBe(domain);
});

test("a token with * serves a person's private repositories too", async () => {
  const { connect, github } = await useGitHub();
  for (const login of ['alice', 'bob']) github.addUser(login);
  github.addRepository('alice/open', { files: {} });
  for (const name of ['alice/secret', 'bob/secret']) {
    github.addRepository(name, { files: {}, private: true }).setRole('alice', 'admin');
  }
  const client = connect({ GITHUB_TOKEN: github.personalToken('alice'), OOMPA_REPO: 'alice/*' });
  expect(await served(client)).toEqual(['alice/open', 'alice/secret']);
});

test('a second owner is told why a private App cannot simply be installed', async () => {
  const { connect, logs } = await useGitHub();
  const client = connect({ OOMPA_OWNER: 'acme,other' });
  await client.serve();
  expect(await served(client)).toEqual(['acme/widgets']);
  expect(logs.filter((line) => line.includes('not installed on other'))).toEqual([
    expect.stringMatching(/only on its owner, acme.*organizations\/acme\/settings\/apps\/oompa/),
  ]);
});

test('a name in --trust that is no person is found out, with the spelling for an App', async () => {
  const { connect, github } = await useGitHub();
  github.addUser('coderabbitai[bot]');
  github.addUser('sourcery[bot]');
  github.addRepository('sourcery/site', { files: {}, installed: false });
  const OOMPA_TRUST = 'stranger,Copilot,other[bot],coderabbitai,sourcery,nobody';
  expect(await connect({ OOMPA_TRUST }).checkTrust()).toEqual([
    { text: expect.stringContaining('write coderabbitai[bot]'), isApp: true },
    { text: expect.stringContaining('write sourcery[bot]'), isApp: true },
    { text: expect.stringContaining('matches nobody'), isApp: false },
  ]);
});

test.each([
  ['copilot', 'Bot', 'copilot-pull-request-reviewer', true],
  ['copilot', 'Bot', 'Copilot', true],
  ['copilot[bot]', 'Bot', 'copilot-pull-request-reviewer', true],
  ['copilot', 'Bot', 'copilot-lookalike', false],
  ['copilot', 'User', 'copilot-pull-request-reviewer', false],
  ['coderabbitai[bot]', 'Bot', 'coderabbitai', true],
  ['coderabbitai[bot]', 'User', 'coderabbitai', false],
  ['alice', 'Bot', 'alice', false],
])('--trust %s, and the %s %s: %s', async (named, __typename, login, trusted) => {
  const repository = { connection: { read: async () => ({ data: { permission: 'read' } }) } };
  const trust = new Trust([named], () => 0);
  expect(await trust.allows(repository, { __typename, login })).toBe(trusted);
});
