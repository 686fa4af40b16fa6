import { expect, test } from '@jest/globals';
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Outcome } from '../../../src/refine/outcome.js';
import { until } from '../../support/until.js';
import { contest, preferLater, sign } from '../../refine/contest.js';
import { write } from '../../refine/project.js';

const results = ({ rounds }: Outcome) =>
  rounds.flatMap(({ candidates }) => candidates.map(({ name, result }) => `${name} ${result}`));

test('each winner is built upon, and the last is one commit on the base', async () => {
  const { run, git, branches, base } = contest();
  const outcome = await run({ rounds: 2 });

  expect(results(outcome)).toEqual(['first outranked', 'r1c1 outranked', 'r2c1 winner']);
  expect(outcome).toMatchObject({ ending: { kind: 'finished' }, costUsd: 4 });
  expect(git('show', 'evolve-r2c1:work.txt')).toBe('first\nr1c1\nr2c1');
  expect(git('log', '-1', '--format=%H %P %B', 'evolve-r2c1')).toBe(
    `${outcome.winner?.commit} ${base} ${outcome.winner?.message}`,
  );
  expect(branches()).toEqual(['evolve-r2c1', 'main']);
});

test('a call that dies without naming its cost is charged all that it was allowed', async () => {
  let allowedUsd;
  const agent = async ({ budgetUsd }) => {
    allowedUsd = budgetUsd;
    return { ending: { kind: 'failed', reason: 'It crashed' }, costUsd: undefined };
  };
  const outcome = await contest().run({ agent, budgetLeft: () => 5 });

  expect(allowedUsd).toBeGreaterThan(0);
  expect(outcome.costUsd).toBe(allowedUsd);
});

test("the agent's own commits are squashed with what it left uncommitted", async () => {
  const game = contest({
    write: async (_, { cwd }) =>
      void (await game.shell({
        argv: ['sh', '-c', 'touch a && git add a && git commit -m a && touch b'],
        cwd,
      })),
  });
  await game.run({ rounds: 0 });
  expect(game.git('log', '--format=%s', '--name-only', 'main..evolve-first')).toBe(
    'Do the task as first\n\na\nb',
  );
});

test('seven challengers run at once, and so do the matches of each level, both ways', async () => {
  const game = contest({
    async write(name, request) {
      if (name !== 'first') await until(() => game.calls.length === 8);
      sign(name, request);
    },
    async judge(a, b) {
      await until(() => [8, 12, 14].includes(game.callsOf('judge').length));
      return preferLater(a, b);
    },
  });
  const { winner, rounds } = await game.run({ challengers: 7 });

  expect(winner?.name).toBe('r1c7');
  expect(rounds[1].matches).toHaveLength(7);
  expect(game.calls).toHaveLength(22);
});

test('with an odd number of entrants, the last one still gets its match', async () => {
  expect((await contest().run({ challengers: 2 })).winner?.name).toBe('r1c2');
});

test.each(['A', 'B'] as const)(
  'a judge that always names %s leaves the incumbent',
  async (worse) => {
    const { winner, rounds } = await contest({ judge: () => worse }).run({ challengers: 3 });
    expect(winner?.name).toBe('first');
    expect(rounds[1].candidates[0].reason).toContain('changed with the order');
  },
);

test('a verdict that is unreadable after its retries leaves the incumbent', async () => {
  const { run, callsOf } = contest({
    judge: (a) => (a.includes('r1c1') ? 'B' : { kind: 'failed', reason: 'No answer.' }),
  });
  expect((await run({ judgeRetries: 2 })).winner?.name).toBe('first');
  expect(callsOf('judge')).toHaveLength(1 + 3);
});

test('a verdict that comes on a retry counts', async () => {
  let asked = 0;
  const { run } = contest({
    judge: (a, b) => (asked++ < 2 ? { kind: 'failed', reason: 'No answer.' } : preferLater(a, b)),
  });
  expect((await run()).winner?.name).toBe('r1c1');
});

test('challengers that change nothing, break verify or fail lose with no judge call', async () => {
  const { run, callsOf } = contest({
    write(name, request) {
      if (name !== 'r1c1') sign(name, request);
      if (name === 'r1c3') return { kind: 'failed', reason: 'The model refused.' };
    },
  });
  const outcome = await run({ challengers: 3, verify: ['! grep r1c2 work.txt'] });
  expect(results(outcome)).toEqual([
    'first winner',
    'r1c1 unchanged',
    'r1c2 failed-verify',
    'r1c3 failed',
  ]);
  expect(callsOf('judge')).toEqual([]);
});

test('a command that the incumbent fails too is left to the judge, and the challenger is told', async () => {
  const { run, callsOf } = contest();
  const { winner } = await run({ verify: ['echo needs $((6 * 7)); false'] });
  expect(winner).toMatchObject({ name: 'r1c1', failing: ['echo needs $((6 * 7)); false'] });
  expect(callsOf('r1c1')[0].prompt).toContain('needs 42');
  expect(callsOf('judge')[0].prompt).toMatch(/- A fails .*\n- B fails /);
});

test('the judge reads the base, and is not told who is who', async () => {
  const { run, callsOf } = contest({
    write: (name, { cwd }) => write(cwd, { 'work.txt': name === 'first' ? 'one\n' : 'two\n' }),
    judge: (_a, _b, { cwd }) => (existsSync(join(cwd, 'work.txt')) ? { kind: 'stopped' } : 'A'),
  });
  expect((await run()).ending.kind).toBe('finished');
  const prompts = callsOf('judge').map(({ prompt }) => prompt);
  expect(prompts.map((prompt) => prompt.match(/^\+(one|two)/gm)?.join('')).sort()).toEqual([
    '+one+two',
    '+two+one',
  ]);
  expect(prompts[0]).toContain('Sign the work');
  expect(prompts[0]).not.toMatch(/first|r1c1|incumbent|challenger/);
});

test('the judge hears of deleted tests, those that the incumbent had added included', async () => {
  const { run, callsOf } = contest(
    {
      write(name, request) {
        sign(name, request);
        if (name === 'first') return write(request.cwd, { 'new_test.go': 'func TestNew() {}\n' });
        for (const file of ['old_test.go', 'new_test.go']) rmSync(join(request.cwd, file));
      },
    },
    { 'old_test.go': 'func TestOld() {}\n' },
  );
  await run();
  const findings = callsOf('judge').map(({ prompt }) => prompt.match(/^- .*/gm));
  expect(findings.sort()).toEqual([
    ['- A deletes the test file old_test.go', '- A deletes the test file new_test.go'],
    ['- B deletes the test file old_test.go', '- B deletes the test file new_test.go'],
  ]);
});

test('a challenger that adds a folder of dependencies is judged on a part, and that is said', async () => {
  const modules = Array.from({ length: 600 }, (_, n) => [`modules/${n}`, 'code\n'.repeat(200)]);
  const { run, callsOf } = contest({
    write: (name, request) =>
      name === 'first' ? sign(name, request) : write(request.cwd, Object.fromEntries(modules)),
    judge: () => 'A',
  });
  await run();
  const [{ prompt }] = callsOf('judge');
  expect(prompt).toContain('is so large that some of its files are not shown');
  expect(prompt.length).toBeLessThan(170_000);
});

test("the next challenger gets the task and the judge's reasons", async () => {
  const { run, callsOf } = contest();
  await run({ rounds: 2 });
  const [{ prompt }] = callsOf('r2c1');
  expect(prompt).toContain('Sign the work');
  expect(prompt).toMatch(/current code \(B\).*found A worse:\n<reason>\nA is untidy/);
});

test('patience counts the rounds since the last new winner', async () => {
  const { run } = contest({
    write: (name, request) => (['first', 'r2c1'].includes(name) ? sign(name, request) : undefined),
  });
  const { ending, rounds } = await run({ rounds: 9, patience: 2 });
  expect([ending.kind, rounds.at(-1)?.number]).toEqual(['out-of-patience', 4]);
});

test('parallel calls share the budget, and a round it does not cover is not started', async () => {
  const { run, calls, ledger } = contest();
  const outcome = await run({ rounds: 9, challengers: 3, budgetLeft: () => 10 - ledger.spent });

  const shares = calls.slice(0, 8).map(({ budgetUsd }) => budgetUsd);
  expect(shares).toEqual([10, 2, 2, 2, 1.5, 1.5, 1.5, 1.5]);
  expect(outcome).toMatchObject({ ending: { kind: 'out-of-budget' }, winner: { name: 'r2c3' } });
  expect(ledger.spent).toBe(10);
});

test('every candidate is set up, and nothing is paid for if that fails', async () => {
  const { run, calls, git } = contest();
  const failed = await run({ setup: ['false'] });
  expect([failed.ending, calls]).toEqual([{ kind: 'failed', reason: 'Setup failed: `false`' }, []]);

  const { winner } = await run({ setup: ['touch tool'], verify: ['test -e tool'] });
  expect(winner).toMatchObject({ name: 'r1c1', failing: [] });
  expect(git('diff', '--name-only', 'main', 'evolve-r1c1')).toBe('work.txt');
});

test('a check that passes only on what a candidate left out of its commit fails', async () => {
  const { run } = contest(
    {
      write: (name, { cwd }) => write(cwd, { 'work.txt': name, 'built.log': '' }),
    },
    { '.gitignore': '*.log\n' },
  );
  const { winner } = await run({ rounds: 0, verify: ['test -e work.txt', 'test -e built.log'] });
  expect(winner?.failing).toEqual(['test -e built.log']);
});

test('a given incumbent is verified, not written, and comes back as it is if it stays', async () => {
  const { run, path, git, calls } = contest();
  write(path, { 'work.txt': 'first\n' });
  git('add', '.');
  git('commit', '-m', 'Sign the work');
  const incumbent = { commit: git('rev-parse', 'HEAD'), message: 'Sign the work' };

  const { winner } = await run({ incumbent, verify: ['! grep r1c1 work.txt'] });

  expect(winner).toMatchObject({ ...incumbent, round: 0, failing: [] });
  expect(calls.map(({ name }) => name)).toEqual(['r1c1']);
});
