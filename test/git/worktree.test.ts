import { expect, test } from '@jest/globals';
import { chmodSync, existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { shell, Worktree } from '../../src/git/worktree.js';
import { project, write } from '../refine/project.js';

async function start() {
  const repo = project({ 'readme.txt': 'hello\n', '.gitignore': '*.log\n' });
  const folder = join(repo.root, 'trees', 'a b');
  const add = () => Worktree.add(repo.repository, repo.sandbox, folder, 'work', repo.base);
  const sh = (line: string) => shell(repo.sandbox, folder, line);
  const changed = () => repo.git('diff', '--name-only', 'main', 'work').split('\n');
  return { ...repo, folder, add, sh, changed, worktree: await add() };
}

test('a command line gives the end of both its outputs, in order', async () => {
  const { sh } = await start();
  expect(await sh('echo a; echo b >&2; echo c')).toEqual({ passed: true, output: 'a\nb\nc\n' });
  const { passed, output } = await sh('seq 100000; exit 3');
  expect([passed, output.length, output.slice(-7)]).toEqual([false, 20_000, '100000\n']);
});

test('a command that runs out of time fails, and says so', async () => {
  const { sandbox, folder } = await start();
  const result = await shell(sandbox, folder, 'sleep 600', { timeoutMs: 10 });
  expect(result).toEqual({ passed: false, output: expect.stringContaining('ran out of time') });
});

test('setup stops at the first command that fails', async () => {
  const { worktree, folder } = await start();
  const failure = await worktree.setUp(['true', 'echo broken; false', 'touch later']);
  expect(failure).toEqual({ command: 'echo broken; false', passed: false, output: 'broken\n' });
  expect(existsSync(join(folder, 'later'))).toBe(false);
});

test.each([false, true])(
  'what setup makes is neither committed nor reset away (borrowed: %s)',
  async (borrowed) => {
    const { worktree, folder, sh, changed, base } = await start();
    const commands = ['mkdir lib && touch lib/made "[odd] *"', 'echo more >> readme.txt'];
    await worktree.setUp(commands, { borrowed });
    await sh('touch lib/mine && git add -A && git commit -m "The agent commits it all"');

    await worktree.commitAll('Keep the rest');
    expect(changed()).toEqual(['lib/mine']);

    await worktree.reset(base);
    expect(readdirSync(join(folder, 'lib'))).toEqual(['made']);
    expect(existsSync(join(folder, '[odd] *'))).toBe(true);
  },
);

test("what setup made stays out of the agent's own commits, also after a restart", async () => {
  const { worktree, sandbox, folder, sh, git } = await start();
  await worktree.setUp(['mkdir modules && cd modules && touch $(seq 1001)']);
  await sh('touch mine && git add -A && git commit -m "The agent commits it all"');
  await new Worktree(sandbox, folder, 'work').commitAll('Keep the rest');
  expect(git('log', '--name-only', '--format=', 'main..work')).toBe('mine');
});

test("a borrowed repository's exclude file is left alone", async () => {
  const { worktree, path } = await start();
  await worktree.setUp(['touch made'], { borrowed: true });
  expect(readFileSync(join(path, '.git/info/exclude'), 'utf8')).not.toContain('made');
});

test('work left on another branch is committed to ours, past hooks, signing and a lock', async () => {
  const { worktree, path, sh, git, changed, base } = await start();
  write(path, { '.git/hooks/prepare-commit-msg': '#!/bin/sh\nexit 1\n' });
  chmodSync(join(path, '.git/hooks/prepare-commit-msg'), 0o755);
  git('config', 'commit.gpgSign', 'true');
  await sh('git switch -c other && touch new "$(git rev-parse --git-path index.lock)"');

  expect(await worktree.commitAll('Keep the rest')).toBe(git('rev-parse', 'work'));
  expect(changed()).toEqual(['new']);
  expect(git('rev-parse', 'other')).toBe(base);
});

test('with nothing to commit, the head stays', async () => {
  const { worktree, base } = await start();
  expect(await worktree.commitAll('Keep the rest')).toBe(base);
});

const conflict = `git switch -c other && echo a > readme.txt && git commit -am a &&
  git switch work && echo b > readme.txt && git commit -am b`;

test('a merge that the agent resolved is concluded as a merge', async () => {
  const { worktree, sh, git } = await start();
  await sh(`${conflict} && git merge other; echo b > readme.txt`);
  const head = await worktree.commitAll('Merge the other branch');
  expect(git('rev-parse', `${head}^2`)).toBe(git('rev-parse', 'other'));
});

test.each(['merge', 'rebase', 'cherry-pick'])(
  'reset recovers from a half-done %s',
  async (verb) => {
    const { worktree, folder, sh, base } = await start();
    await sh(`${conflict} && git ${verb} other`);
    await sh('touch stray build.log "$(git rev-parse --git-path index.lock)"');

    await worktree.reset(base);

    expect((await sh('git status')).output).toBe(
      'On branch work\nnothing to commit, working tree clean\n',
    );
    expect(await worktree.git(['rev-parse', 'HEAD'])).toBe(base);
    expect(existsSync(join(folder, 'build.log'))).toBe(true);
  },
);

test.each([
  ['in use', 'touch stray'],
  ['deleted', 'rm -rf "$PWD"'],
  ['corrupt', 'echo junk > .git'],
  ['locked by a killed git', 'touch "$(git rev-parse --git-path refs/heads/work.lock)"'],
])('a worktree that is %s is made anew', async (_, damage) => {
  const { add, sh, folder } = await start();
  await sh(damage);
  const again = await add();
  expect(await again.git(['status', '--porcelain', '--branch'])).toBe('## work');
  expect(readdirSync(folder).sort()).toEqual(['.git', '.gitignore', 'readme.txt']);
});

test('removing a damaged worktree leaves only its branch', async () => {
  const { worktree, repository, folder, git, branches } = await start();
  rmSync(join(folder, '.git'));
  await worktree.remove(repository);
  expect(existsSync(folder)).toBe(false);
  expect(git('worktree', 'list')).not.toContain('a b');
  expect(branches()).toEqual(['main', 'work']);
});
