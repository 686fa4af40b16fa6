import { spawnSync } from 'node:child_process';
import { generateKeyPairSync } from 'node:crypto';
import { copyFileSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join, resolve } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { sleeper } from '../../sandbox/host.js';
import { bash, turns } from '../../support/model.js';
import { runOompa } from '../../support/oompa.js';
import { DONE } from '../../support/rehearsal.js';
import { tempDirectory } from '../../support/temp.js';
import { until as eventually } from '../../support/until.js';
import { inEachMode } from './isolation.js';
import { useRehearsal } from './use-rehearsal.js';

const STACK_FRAME = /^\s+at |\\n\s+at /m;

describe('a start', () => {
  test('by `npm start` lists all that is wrong with the settings, and points to the demo', () => {
    // Away from the checkout, which may hold a developer's own .env.
    const home = tempDirectory();
    copyFileSync('package.json', join(home, 'package.json'));
    symlinkSync(resolve('dist'), join(home, 'dist'));
    const { status, stderr } = spawnSync('npm', ['start', '--no-update-notifier'], {
      cwd: home,
      env: { PATH: process.env.PATH, HOME: home, OOMPA_POLL_INTERVAL: 'soon' },
      encoding: 'utf8',
    });

    expect(status).toBe(1);
    for (const name of ['APP_ID', 'CLOUD_ML_REGION', 'VERTEX_PROJECT_ID', 'OOMPA_POLL_INTERVAL']) {
      expect(stderr).toContain(name);
    }
    expect(stderr).toContain('npm run demo');
    expect(stderr).not.toMatch(STACK_FRAME);
  });

  test("with another App's key says what to check", async () => {
    const oompa = await useRehearsal();
    const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
    writeFileSync(oompa.keyPath, privateKey.export({ type: 'pkcs1', format: 'pem' }));
    const { code, output } = await oompa.run();

    expect(code).toBe(1);
    expect(output).toMatch(/refused the credentials[^]*Check APP_ID/);
    expect(output).not.toMatch(STACK_FRAME);
  });

  test('with a revoked token says what to check', async () => {
    const { env, github, ...oompa } = await useRehearsal();
    delete env.APP_ID;
    delete env.PRIVATE_KEY_PATH;
    env.GITHUB_TOKEN = github.personalToken('maintainer');
    github.revokeTokens();
    const { code, output } = await oompa.run();

    expect(code).toBe(1);
    expect(output).toMatch(/refused the credentials[^]*Check GITHUB_TOKEN/);
    expect(output).not.toMatch(STACK_FRAME);
  });

  test('beside a running worker is refused with its name, and leaves it working', async () => {
    const { until, repo, ...oompa } = await useRehearsal();
    const first = oompa.start();
    await until(() => first.stdout.includes('Looking for'));
    const { code, output } = await oompa.run();
    expect(code).toBe(1);
    expect(output).toContain(`Another worker (process ${first.child.pid} on ${hostname()})`);

    oompa.labelledIssue();
    await until(() => repo.pulls.length === 1);
  });
});

test('while GitHub refuses the credentials, status says so and the worker is unhealthy', async () => {
  const { until, github, home, env, repo, ...oompa } = await useRehearsal();
  env.OOMPA_POLL_INTERVAL = '1s';
  const status = (...flags: string[]) => runOompa(['status', ...flags], { home });
  const health = (code: number) =>
    eventually(async () => (await status('--health')).code === code, `health ${code}`);
  const paused = async () => (await status()).stdout.includes('Paused: GitHub credentials');
  const worker = oompa.start();
  await until(() => worker.stdout.includes('Looking for'));
  await health(0);

  const mend = github.intercept(() => ({ status: 401 }));
  await health(1);
  await eventually(paused);
  expect((await status('--health')).stdout).toMatch(/unhealthy[^]*APP_ID/);

  mend();
  await health(0);
  await eventually(async () => !(await paused()));
  oompa.labelledIssue();
  await until(() => repo.pulls.length === 1);
});

/** The processes whose environment names `folder`: the worker, its git, and all that a job starts. */
function processesUsing(folder: string) {
  return readdirSync('/proc').filter((pid) => {
    try {
      return readFileSync(`/proc/${pid}/environ`, 'utf8').includes(folder);
    } catch {
      return false;
    }
  });
}

inEachMode((flags) => {
  test.each(['SIGINT', 'SIGTERM'] as const)(
    '%s in mid-run leaves no process, and the next start resumes the session and its files',
    async (signal) => {
      const sleep = sleeper();
      const script = turns(bash(`echo half-done > a.txt; ${sleep.command}`));
      const { until, repo, model, home, ...oompa } = await useRehearsal({ script });
      const issue = oompa.labelledIssue();
      const worker = oompa.start(...flags);
      await until(() => sleep.count() === 1);
      expect(processesUsing(home).length).toBeGreaterThan(2);

      expect(await worker.stop(signal)).toBe(0);
      expect(processesUsing(home)).toEqual([]);
      expect(issue.labels).not.toContain('ai-failed');

      model.script = turns(DONE);
      expect(await oompa.run('--once', ...flags)).toMatchObject({ code: 0 });
      expect(model.requests.at(-1).conversation).toContain(sleep.command);
      expect(repo.pulls.map((pull) => pull.read('a.txt'))).toEqual(['half-done\n']);
    },
  );
});
