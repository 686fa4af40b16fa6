import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readdirSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { dirname, join } from 'node:path';
import { afterEach, beforeEach, describe, expect, test } from '@jest/globals';
import { holderFile, readHolder } from '../../src/state/holder.js';
import { holdLock } from '../../src/state/lock.js';
import { tempDirectory } from '../support/temp.js';
import { until } from '../support/until.js';

let path, losses;
const endings = [];

async function hold() {
  const release = await holdLock(path, (error) => losses.push(error));
  endings.push(release);
  return release;
}

async function anotherWorker() {
  const script = `const { holdLock } = await import('./src/state/lock.ts');
    await holdLock(process.argv[1], () => {});
    console.log('held');
    process.stdin.resume();`;
  const args = ['--import', 'tsx', '--input-type=module', '--eval', script, path];
  const child = spawn(process.execPath, args, { env: { PATH: process.env.PATH } });
  endings.push(() => child.kill('SIGKILL'));
  await once(child.stdout, 'data');
  return child;
}

function leaveOldLock(holder) {
  mkdirSync(`${path}.lock`, { recursive: true });
  utimesSync(`${path}.lock`, 0, 0);
  writeFileSync(holderFile(path), JSON.stringify({ dueAt: 0, ...holder }));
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
    expect(await readHolder(path)).toMatchObject({ pid: process.pid });
  });

  test.each([
    ['on another host', { pid: 1, host: 'elsewhere' }],
    ['whose process id is now ours, as in a container', { pid: process.pid, host: hostname() }],
  ])('of a dead worker %s does not block', async (_, holder) => {
    leaveOldLock(holder);
    await hold();
    expect((await readHolder(path)).dueAt).toBeGreaterThan(0);
  });

  test('of a dead worker goes to only one of two that start together', async () => {
    leaveOldLock({ pid: spawnSync('true').pid, host: hostname() });
    const results = await Promise.allSettled([hold(), hold()]);
    expect(results.map(({ status }) => status).sort()).toEqual(['fulfilled', 'rejected']);
  });

  test('leaves nothing behind when it is let go', async () => {
    const release = await hold();
    await release();
    expect(readdirSync(dirname(path))).toEqual([]);
  });

  test('tells its holder when it is taken away', async () => {
    await hold();
    rmSync(`${path}.lock`, { recursive: true });
    expect(await until(() => losses[0])).toMatchObject({ code: 'ECOMPROMISED' });
  });
});
