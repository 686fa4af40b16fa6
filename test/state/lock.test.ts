import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { dirname, join } from 'node:path';
import { afterEach, beforeEach, describe, expect, test } from '@jest/globals';
import { healthAt } from '../../src/state/health.js';
import { ownerFile, readOwner } from '../../src/state/lock-owner.js';
import { holdLock } from '../../src/state/lock.js';
import { backupOf } from '../../src/state/state-file.js';
import { tempDirectory } from '../support/temp.js';
import { until } from '../support/until.js';

let path, losses;
const endings = [];

async function hold() {
  const lock = await holdLock(path, (error) => losses.push(error));
  endings.push(lock.release);
  return lock;
}

/** A worker in its own process. With `onWaking` it is frozen, timers too, until it is sent a line. */
async function anotherWorker(onWaking = '') {
  const script = `const { holdLock } = await import('./src/state/lock.ts');
    const { Store } = await import('./src/state/store.ts');
    const { readSync, writeSync } = await import('node:fs');
    const lock = await holdLock(process.argv[1], () => {});
    const store = await Store.open(process.argv[1], console, lock);
    writeSync(1, 'held');
    ${onWaking ? `readSync(0, Buffer.alloc(1)); ${onWaking}; process.exit();` : 'process.stdin.resume();'}`;
  const args = ['--import', 'tsx', '--input-type=module', '--eval', script, path];
  const child = spawn(process.execPath, args, { env: { PATH: process.env.PATH } });
  endings.push(() => child.kill('SIGKILL'));
  await once(child.stdout, 'data');
  return child;
}

function leaveOldLock(owner) {
  mkdirSync(`${path}.lock`, { recursive: true });
  utimesSync(`${path}.lock`, 0, 0);
  writeFileSync(ownerFile(path), JSON.stringify({ dueAt: 0, ...owner }));
}

beforeEach(() => {
  path = join(tempDirectory(), 'new/state.json');
  losses = [];
});
afterEach(async () => {
  for (const end of endings.splice(0)) await end();
});

describe('the lock', () => {
  test('refuses a second worker and names the first, until that is killed', async () => {
    const first = await anotherWorker();
    await expect(hold()).rejects.toThrow(`process ${first.pid} on ${hostname()}`);

    first.kill('SIGKILL');
    await once(first, 'close');
    await hold();
    expect(await readOwner(path)).toMatchObject({ pid: process.pid });
  });

  test.each([
    ['on another host', { pid: 1, host: 'elsewhere' }],
    ['whose process id is now ours, as in a container', { pid: process.pid, host: hostname() }],
  ])('of a dead worker %s does not block', async (_, owner) => {
    leaveOldLock(owner);
    await hold();
    expect((await readOwner(path)).dueAt).toBeGreaterThan(0);
  });

  test('of a dead worker goes to only one of two that start together', async () => {
    leaveOldLock({ pid: spawnSync('true').pid, host: hostname() });
    const results = await Promise.allSettled([hold(), hold()]);
    expect(results.map(({ status }) => status).sort()).toEqual(['fulfilled', 'rejected']);
  });

  test('leaves nothing behind when it is let go', async () => {
    await (await hold()).release();
    expect(readdirSync(dirname(path))).toEqual([]);
  });

  test('tells its owner when it is taken away', async () => {
    await hold();
    rmSync(`${path}.lock`, { recursive: true });
    expect(await until(() => losses[0])).toMatchObject({ code: 'ECOMPROMISED' });
  });

  test('is known to be lost as soon as it is checked, and its owner is told once', async () => {
    const { assertHeld } = await hold();
    assertHeld();
    rmSync(`${path}.lock`, { recursive: true });
    mkdirSync(`${path}.lock`);
    expect(assertHeld).toThrow('no longer has the lock');
    expect(assertHeld).toThrow();
    expect(losses).toHaveLength(1);
  });
});

test.each([
  ['saves', 'store.state.spend.today = 1; await store.save().catch(() => {})'],
  ['reports its health', 'await lock.reportHealth(1).catch(() => {})'],
  ['lets go', 'await lock.release()'],
  ['exits at once', 'process.exit()'],
])('a worker that wakes after another took its lock, and %s, changes nothing', async (_, act) => {
  const sleeper = await anotherWorker(act);
  utimesSync(`${path}.lock`, 0, 0);
  const lock = await hold();
  const files = () =>
    [path, backupOf(path), ownerFile(path)].map((file) => readFileSync(file, 'utf8'));
  const before = files();

  sleeper.stdin.write('\n');
  expect(await once(sleeper, 'close')).toEqual([0, null]);

  expect(files()).toEqual(before);
  expect(lock.assertHeld).not.toThrow();
});

test('a worker is unhealthy for as long as it reports a fault', async () => {
  const lock = await hold();
  await lock.reportHealth(10, 'GitHub refuses the credentials');
  expect(await healthAt(path, 5)).toMatchObject({
    state: 'unhealthy',
    why: 'GitHub refuses the credentials',
  });

  await lock.reportHealth(10);
  expect((await healthAt(path, 5)).state).toBe('running');
  expect((await healthAt(path, 11)).state).toBe('stuck');
});
