import { expect, test } from '@jest/globals';
import { cpSync, rmSync } from 'node:fs';
import { progressSchema, type Progress } from '../../../src/core/tournament.js';
import { tempDirectory } from '../../support/temp.js';
import { until } from '../../support/until.js';
import { contest, preferLater, sign } from '../../refine/contest.js';
import { write } from '../../refine/project.js';

/** Keeps progress as a worker would: as JSON, read back through the schema. */
function store() {
  const kept = {
    progress: undefined as Progress | undefined,
    save: async (progress: Progress) => {
      kept.progress = progressSchema.parse(JSON.parse(JSON.stringify(progress)));
    },
  };
  return kept;
}

test('a process killed at any save is resumed without paying for a finished call', async () => {
  const game = contest();
  const rules = { rounds: 2, verify: ['test -e work.txt'] };
  const moments: { progress: Progress; disk: string }[] = [];
  const whole = await game.run({
    ...rules,
    async save(progress) {
      const disk = tempDirectory();
      cpSync(game.root, disk, { recursive: true });
      moments.push({ progress: progressSchema.parse(JSON.parse(JSON.stringify(progress))), disk });
    },
  });
  expect(moments.length).toBeGreaterThan(game.calls.length);

  for (const { progress, disk } of moments) {
    rmSync(game.root, { recursive: true });
    cpSync(disk, game.root, { recursive: true });
    const resumed = await game.run({ ...rules, progress, save: store().save });

    expect(resumed.rounds).toEqual(whole.rounds);
    expect(game.git('show', 'evolve-r2c1:work.txt')).toBe('first\nr1c1\nr2c1');
    expect(game.branches()).toEqual(['evolve-r2c1', 'main']);
  }
});

test.each([{ kind: 'unavailable', reason: 'The provider is down.' }, { kind: 'stopped' }] as const)(
  'a challenger that ends $kind has not lost, and only it runs again',
  async (ending) => {
    const game = contest({
      write: (name, request) => (name === 'r1c2' ? ending : sign(name, request)),
    });
    const kept = store();
    const interrupted = await game.run({ challengers: 2, ...kept });
    expect(interrupted).toMatchObject({ ending, winner: { name: 'first' } });
    expect(interrupted.rounds[1].candidates[1].result).toBe('unfinished');

    game.players.write = sign;
    expect((await game.run({ challengers: 2, ...kept })).winner?.name).toBe('r1c2');
    expect(['first', 'r1c1', 'r1c2'].map((name) => game.callsOf(name).length)).toEqual([1, 1, 2]);
  },
);

test('an interrupted knockout keeps its draw and its verdicts, and uses up no retry', async () => {
  const game = contest({
    async judge(a, b) {
      await until(() => game.callsOf('judge').length === 4);
      return a.includes('r1c3')
        ? { kind: 'unavailable', reason: 'Overloaded.' }
        : preferLater(a, b);
    },
  });
  const kept = store();
  const rules = { challengers: 3, judgeRetries: 0 };
  expect((await game.run({ ...rules, ...kept })).winner?.name).toBe('r1c1');

  game.players.judge = preferLater;
  expect((await game.run({ ...rules, ...kept })).winner?.name).toBe('r1c3');
  expect(game.callsOf('judge')).toHaveLength(6 + 1);
});

test("an agent's error passes through once the other calls have ended and are saved", async () => {
  let thrown = false;
  const game = contest({
    async write(name, request) {
      if (name === 'r1c1' && !thrown) {
        await until(() => game.callsOf('r1c2').length > 0);
        thrown = true;
        throw new Error('The daily cap is reached.');
      }
      if (name === 'r1c2') await until(() => thrown);
      sign(name, request);
    },
  });
  const kept = store();
  await expect(game.run({ challengers: 2, ...kept })).rejects.toThrow('The daily cap');

  expect((await game.run({ challengers: 2, ...kept })).winner?.name).toBe('r1c2');
  expect(game.callsOf('r1c2')).toHaveLength(1);
});

test('a stop during verify is no loss, and costs no second call', async () => {
  const game = contest();
  const kept = store();
  const stop = new AbortController();
  const verify = ['test -e "$HOME/go" || ! grep r1c1 work.txt || sleep 600'];
  const running = game.run({ verify, signal: stop.signal, ...kept });
  await until(() => game.events.some((e) => e.type === 'command-start' && e.actor === 'r1c1'));
  stop.abort();
  expect((await running).ending.kind).toBe('stopped');

  write(game.env.HOME, { go: '' });
  expect((await game.run({ verify, ...kept })).winner?.name).toBe('r1c1');
  expect(game.callsOf('r1c1')).toHaveLength(1);
});

test('half-made checkouts and branches do not block it', async () => {
  const { run, candidates, git, branches } = contest();
  git('branch', 'evolve-r1c1');
  write(candidates, { 'r1c1/.git': 'junk', 'first/stray': '', 'base/.git/HEAD': '' });

  expect((await run()).winner?.name).toBe('r1c1');
  expect(branches()).toEqual(['evolve-r1c1', 'main']);
});
