import { execFileSync, spawnSync } from 'node:child_process';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, describe, expect, test } from '@jest/globals';
import { Mirror } from '../../src/git/mirror.js';
import { startGitHub } from '../support/github/index.js';
import { tempDirectory } from '../support/temp.js';
import { ENV } from './repository.js';

let github, repo, remote, home, mirror, base;

const open = (env = ENV) => new Mirror(join(home, 'mirrors/widgets.git'), env).open();
const fetchTrunk = (from = mirror) => from.fetch(remote, 'refs/heads/main', 'refs/trunk');
const childOf = (parent, message = 'Build on it') =>
  mirror.git(['commit-tree', `${parent}^{tree}`, '-p', parent, '-m', message]);

beforeEach(async () => {
  github = await startGitHub();
  repo = github.addRepository('acme/widgets', { private: true, files: { 'a.txt': 'one\n' } });
  remote = { url: repo.cloneUrl, token: async () => github.installationToken('acme') };
  home = tempDirectory();
  mirror = await open();
  base = await fetchTrunk();
});
afterEach(() => github.close());

describe('the mirror', () => {
  test('is made on first use, and fetches a private repository', async () => {
    expect(base).toBe(repo.tip());
    expect([await mirror.has(base), await mirror.has('1'.repeat(40))]).toEqual([true, false]);
  });

  test('takes in a fetch as one pack, so that a kill leaves no commit without its files', async () => {
    expect(await mirror.git(['count-objects', '-v'])).toMatch(/^count: 0\n[^]*^packs: 1$/m);
  });

  test('that is already there keeps its objects, and loses the locks of a killed worker', async () => {
    writeFileSync(join(mirror.path, 'refs/trunk.lock'), '');
    const again = await open();
    expect(await again.has(base)).toBe(true);
    const newer = repo.commit('maintainer', { files: { 'a.txt': 'two\n' } });
    expect(await fetchTrunk(again)).toBe(newer);
  });

  test('that was deleted is made again', async () => {
    rmSync(mirror.path, { recursive: true });
    expect(await fetchTrunk(await mirror.open())).toBe(base);
  });

  test('tells a missing branch from a failure', async () => {
    expect(await mirror.fetch(remote, 'refs/heads/absent', 'refs/absent')).toBeUndefined();
    github.failOnce('git refs', 500);
    await expect(fetchTrunk()).rejects.toThrow(/git fetch failed.*500/);
  });

  test('creates, advances and deletes a branch, and may repeat a push', async () => {
    const next = await childOf(base);
    for (const [from, to] of [[undefined, base], [base, next], [base, next], [next]]) {
      expect(await mirror.push(remote, { branch: 'work', from, to })).toEqual({ kind: 'pushed' });
      expect(repo.tip('work')).toBe(to);
    }
  });

  test('leaves alone a branch that a person has made, advanced or rewound', async () => {
    const seen = await childOf(base);
    await mirror.push(remote, { branch: 'work', from: undefined, to: seen });
    const to = await childOf(seen);
    const push = (from) => mirror.push(remote, { branch: 'work', from, to });
    expect(await push(undefined)).toEqual({ kind: 'moved' });
    repo.commit('maintainer', { branch: 'work', files: { b: 'theirs' } });
    expect(await push(seen)).toEqual({ kind: 'moved' });
    repo.push('maintainer', 'work', base);
    expect(await push(seen)).toEqual({ kind: 'moved' });
    expect(repo.tip('work')).toBe(base);
  });

  test('never pushes what is not a fast-forward', async () => {
    const [from, to] = [await childOf(base, 'One way'), await childOf(base, 'Another')];
    await mirror.push(remote, { branch: 'work', from: undefined, to: from });
    await expect(mirror.push(remote, { branch: 'work', from, to })).rejects.toThrow('Refused');
    expect(repo.tip('work')).toBe(from);
  });

  test('puts no token in a URL, an argument or a file', async () => {
    const git = execFileSync('sh', ['-c', 'command -v git'], { encoding: 'utf8' }).trim();
    const recorder = `#!/bin/sh\nGIT_TRACE=${home}/calls exec ${git} "$@"\n`;
    writeFileSync(join(home, 'git'), recorder, { mode: 0o755 });
    const recorded = await open({ ...ENV, PATH: `${home}:${ENV.PATH}` });
    await fetchTrunk(recorded);
    await recorded.push(remote, { branch: 'work', from: undefined, to: base });

    expect(readFileSync(join(home, 'calls'), 'utf8')).toMatch(/git fetch[^]*git push/);
    const encoded = (token) => btoa(`x-access-token:${token}`);
    const forms = github.tokens().flatMap((token) => [token, encoded(token)]);
    const search = spawnSync('grep', ['-rlF', '-f', '-', home], { input: forms.join('\n') });
    expect([search.status, search.stdout.toString()]).toEqual([1, '']);
    expect(github.requests.filter(({ path }) => forms.some((it) => path.includes(it)))).toEqual([]);
  });

  test("deletes one item's refs, and compacts without losing what a clone may borrow", async () => {
    const work = await childOf(base);
    await mirror.git(['update-ref', 'refs/items/1/work', work]);
    await mirror.git(['update-ref', 'refs/items/12/work', base]);
    await mirror.deleteRefs('refs/items/1');
    await mirror.compact();
    const left = await mirror.git(['for-each-ref', '--format=%(refname)', 'refs/items']);
    expect([left, await mirror.has(work)]).toEqual(['refs/items/12/work', true]);
  });

  test('that pushes an edit to a workflow is refused by GitHub, with the reason', async () => {
    const env = { GIT_INDEX_FILE: join(home, 'index') };
    const entry = `100644,${await mirror.git(['rev-parse', `${base}:a.txt`])},.github/workflows/ci.yml`;
    await mirror.git(['update-index', '--add', '--cacheinfo', entry], { env });
    const tree = await mirror.git(['write-tree'], { env });
    const to = await mirror.git(['commit-tree', tree, '-p', base, '-m', 'Add a workflow']);
    expect(await mirror.push(remote, { branch: 'work', from: undefined, to })).toMatchObject({
      kind: 'refused',
      reason: expect.stringContaining('workflow'),
    });
  });
});
