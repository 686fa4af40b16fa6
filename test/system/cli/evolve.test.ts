import { expect, test } from '@jest/globals';
import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { pinnedClaude } from '../../../src/agent/claude.js';
import { project, write } from '../../refine/project.js';
import * as model from '../../support/model.js';
import { stubClaude, type Behaviour } from '../../support/stub-claude.js';
import { until } from '../../support/until.js';
import { eventsIn, isRunning, oompa, startOompa } from './terminal.js';

const answer = { subject: 'Add the greeting', body: 'People asked for one.' };

/** Each call adds a line to `work.txt`, and the judge always names A. */
async function evolving({ first = {}, challenger = {} }: Record<string, Behaviour> = {}) {
  const repo = project({ 'readme.txt': 'hello\n', 'lib/code.txt': 'code\n' });
  const writes = { shell: 'echo line >> work.txt', answer };
  const bin = await stubClaude(repo.root, {
    ...writes,
    ...first,
    cases: [
      { when: 'You are judging', answer: { worse: 'A', reason: 'It comes first.' } },
      { when: 'holds an implementation', ...writes, ...challenger },
    ],
  });
  const start = (args: string[], place = {}) =>
    startOompa({ ...repo, ...place }, ['evolve', 'Greet people', '--claude-bin', bin, ...args]);
  return { ...repo, start, evolve: (...args: string[]) => start(args).ended };
}

const named = (stdout: string) => /^To merge it: git merge (\S+)$/m.exec(stdout)![1];

test('with the real Claude, a better challenger wins and merges as one commit', async () => {
  const repo = project();
  write(repo.path, { '.claude/settings.local.json': '{"permissions":{"allow":["Bash(node *)"]}}' });
  const server = await model.startModel((request) => {
    if (request.prompt.includes('You are judging')) {
      const worse = /<A>[^]*polite[^]*<\/A>/.test(request.prompt) ? 'B' : 'A';
      return model.answer({ worse, reason: 'The other one says please.' });
    }
    const improving = request.prompt.includes('Mind your manners');
    return model.turns(
      model.write(improving ? 'polite.txt' : 'greeting.txt', 'hello\n'),
      model.bash('node -p 1'),
      model.answer({ ...answer, subject: improving ? 'Greet people politely' : answer.subject }),
    )(request);
  });
  const env = { ...server.env(repo.env.HOME), ...repo.env };
  const { code, stdout } = await oompa({ ...repo, env }, [
    ...['evolve', 'Greet people', '-n', '1', '--claude-bin', pinnedClaude()],
    ...['-i', 'Mind your manners', '-c', 'Find the ruder one'],
    ...['--system-prompt', 'first-own', '--append-system-prompt', 'first-more'],
    ...['--improve-system-prompt', 'improve-own', '--append-improve-system-prompt', 'improve-more'],
    ...['--compare-system-prompt', 'compare-own', '--append-compare-system-prompt', 'compare-more'],
  ]).finally(server.close);

  expect(stdout).toContain('r1c1 beats first');
  expect(stdout).not.toContain('Denied');
  expect(code).toBe(0);
  repo.git('merge', named(stdout));
  expect(repo.git('log', '--format=%an: %B', '--name-only', `${repo.base}..`)).toBe(
    'developer: Greet people politely\n\nPeople asked for one.\n\n\ngreeting.txt\npolite.txt',
  );

  const calls = server.requests.filter(({ turn }) => turn === 0);
  expect(calls.map(({ system }) => system.match(/\w+-(own|more)\b/g)?.join(' '))).toEqual([
    'first-own first-more',
    'improve-own improve-more',
    'compare-own compare-more',
    'compare-own compare-more',
  ]);
  expect(calls[3].prompt).toContain('Find the ruder one');
  expect(calls[3].tools.sort()).toEqual(['Glob', 'Grep', 'Read', 'StructuredOutput']);
});

test.each([true, false])(
  "what the project's settings allow holds only if the person trusts the clone (%s)",
  async (hasTrustDialogAccepted) => {
    const repo = project({ '.claude/settings.json': '{"permissions":{"allow":["Bash(node *)"]}}' });
    const server = await model.startModel(
      model.turns(model.write('a.txt', 'a'), model.bash('node -p 1'), model.answer(answer)),
    );
    const env = { ...server.env(repo.env.HOME), ...repo.env };
    const projects = { [repo.path]: { hasTrustDialogAccepted } };
    write(env.CLAUDE_CONFIG_DIR ?? env.HOME, { '.claude.json': JSON.stringify({ projects }) });
    const args = ['evolve', 'Greet people', '-n', '0', '--claude-bin', pinnedClaude()];
    const { code, stdout } = await oompa({ ...repo, env }, args).finally(server.close);
    expect([code, stdout.includes('Denied')]).toEqual([0, !hasTrustDialogAccepted]);
  },
);

test('a detached checkout with modified, staged and untracked files stays exactly as it was', async () => {
  const { evolve, git, path, env } = await evolving();
  git('checkout', '--detach');
  write(path, { 'readme.txt': 'edited\n', '.env': 'SECRET=1\n', 'staged.txt': 'staged\n' });
  git('add', 'staged.txt');
  const state = () => [
    readdirSync(path),
    ...['readme.txt', '.env', '.git/HEAD', '.git/index', '.git/config', '.git/info/exclude'].map(
      (name) => readFileSync(join(path, name)),
    ),
    git('worktree', 'list'),
  ];
  const before = state();

  const { code, stdout } = await evolve('--setup', 'touch installed', '--challengers', '2');

  expect(state()).toEqual(before);
  expect(code).toBe(0);
  expect(stdout).toContain('without your uncommitted changes');
  expect(stdout).toContain('Round 3 of 3');
  expect(git('diff', '--name-only', 'HEAD', named(stdout))).toBe('work.txt');
  expect(readdirSync(env.TMPDIR).filter((name) => name.startsWith('oompa-'))).toEqual([]);
});

test("the variables of a git hook do not lead it into the person's checkout", async () => {
  const { start, env, path, git, base } = await evolving();
  const hook = { GIT_DIR: join(path, '.git'), GIT_INDEX_FILE: join(path, '.git/index') };
  expect((await start(['-n', '0'], { env: { ...env, ...hook } }).ended).code).toBe(0);
  expect(git('status', '--porcelain', '--branch')).toBe('## main');
  expect(git('rev-parse', 'HEAD')).toBe(base);
});

test('started in a subfolder, the agent and the commands start there too', async () => {
  const { start, path, git } = await evolving();
  const args = ['-n', '0', '--verify', 'test -e code.txt'];
  const { code, stdout } = await start(args, { path: join(path, 'lib') }).ended;
  expect(git('diff', '--name-only', 'main', named(stdout))).toBe('lib/work.txt');
  expect(code).toBe(0);
});

test("the losers' branches are deleted, unless they are asked for", async () => {
  const { evolve, branches } = await evolving();
  const { stdout } = await evolve('-n', '1');
  expect(branches()).toEqual([named(stdout), 'main']);
  await evolve('-n', '1', '--debug-keep-branches');
  expect(branches()).toHaveLength(4);
});

test('a round that the budget does not cover is not started', async () => {
  const { evolve } = await evolving({ first: { costUsd: 1 } });
  const { code, stdout } = await evolve('--budget', '2', '--json');
  const { ending, winner } = eventsIn(stdout).at(-1).outcome;
  expect([code, ending.kind, winner.name]).toEqual([0, 'out-of-budget', 'first']);
});

test('work is kept when the agent gives no commit message, or git knows no author', async () => {
  const { evolve, git, env } = await evolving({ first: { answer: undefined } });
  write(env.HOME, { '.gitconfig': '[user]\nuseConfigOnly = true\n' });
  const { stdout } = await evolve('-n', '0');
  expect(git('log', '-1', '--format=%an: %s', named(stdout))).toBe('Oompa: Greet people');
});

test.each([
  ['every challenger fails', { challenger: { result: { is_error: true } } }, []],
  ['the winner fails the verify command', {}, ['--verify', 'false']],
])('when %s, it names the winner and exits non-zero', async (_, behaviour, args) => {
  const { evolve } = await evolving(behaviour);
  const { code, stdout } = await evolve('-n', '2', ...args);
  expect(named(stdout)).toMatch(/-first$/);
  expect(code).toBe(1);
});

test('a first implementation that changes nothing is a failure, and leaves no branch', async () => {
  const { evolve, branches } = await evolving({ first: { shell: 'true' } });
  const { code, stdout } = await evolve();
  expect(stdout).toContain('It changed nothing');
  expect([code, branches()]).toEqual([1, ['main']]);
});

test('outside a repository, or before its first commit, it says what it needs', async () => {
  const { evolve, path, git } = await evolving();
  rmSync(join(path, '.git'), { recursive: true });
  expect(await evolve()).toMatchObject({ code: 1, stderr: expect.stringMatching(/needs a git/) });
  git('init');
  expect(await evolve()).toMatchObject({ code: 1, stderr: expect.stringMatching(/no commit/) });
});

const hangs = { shell: 'echo half >> work.txt; sleep 600 & echo $! >> "$HOME/pids"; wait' };
const pidsIn = (home: string) =>
  existsSync(join(home, 'pids')) ? readFileSync(join(home, 'pids'), 'utf8').match(/\d+/g) : null;

test('Ctrl-C in the last round exits 130, leaves no child and names the best so far', async () => {
  const { start, env, branches, git } = await evolving({ challenger: hangs });
  const { child, ended } = start(['-n', '1', '--challengers', '3']);
  await until(() => pidsIn(env.HOME)?.length === 3);
  child.kill('SIGINT');

  const { code, stdout } = await ended;
  expect(code).toBe(130);
  expect(stdout).toContain(`Best so far: ${named(stdout)}`);
  expect(branches()).toEqual([named(stdout), 'main']);
  expect(git('worktree', 'list').split('\n')).toHaveLength(1);
  await until(() => !pidsIn(env.HOME)!.map(Number).some(isRunning));
});

test('Ctrl-C during the first implementation keeps what it had written', async () => {
  const { start, env, git } = await evolving({ first: hangs });
  const { child, ended } = start([]);
  await until(() => pidsIn(env.HOME));
  child.kill('SIGINT');

  const { code, stdout } = await ended;
  const [, branch] = /unfinished work is on (\S+)/.exec(stdout)!;
  expect([code, git('show', `${branch}:work.txt`)]).toEqual([130, 'half']);
});

test('Ctrl-C during the sleep between rounds exits 130 and names the best so far', async () => {
  const { start } = await evolving();
  const { child, sees, ended } = start(['-s', '1h']);
  await sees('Sleeping for 1h00m');
  child.kill('SIGINT');
  expect(await ended).toMatchObject({ code: 130, stdout: expect.stringContaining('Best so far') });
});
