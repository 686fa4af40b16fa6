import { readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from '@jest/globals';
import { ownerFile } from '../../../src/state/lock-owner.js';
import { runOompa, startOompa } from '../../support/oompa.js';
import { tempDirectory } from '../../support/temp.js';
import { until } from '../../support/until.js';
import { useStage } from '../../support/use-stage.js';

const status = (home, ...args) => runOompa(['status', ...args], { home });

test('it shows each item with its pull request, its cost and why it waits, and each pause', async () => {
  const stage = await useStage();
  const { issue, pull } = await stage.openPull();
  stage.expectErrors(/verfy/);
  stage.github.addRepository('acme/gears', { files: { '.github/oompa.yml': 'verfy: []\n' } });
  await stage.poll();
  await stage.stop();
  const [{ totalUsd }] = stage.items();
  const home = dirname(stage.statePath);

  const { stdout } = await status(home);
  const json = JSON.parse((await status(home, '--json')).stdout);

  const cost = `\\$${totalUsd.toFixed(2)}`;
  expect(totalUsd).toBeGreaterThan(0);
  expect(stdout).toMatch(
    new RegExp(`#${issue.number} +pr-open +#${pull.number} +${cost} .*\n +it waits for review`),
  );
  expect(stdout).toMatch(/^No worker is running[^]*Paused: acme\/gears\n.*verfy/);
  expect(json).toMatchObject({
    worker: { state: 'stopped' },
    today: { spentUsd: totalUsd },
    pauses: [{ what: 'acme/gears' }],
    items: [{ repository: 'acme/widgets', pull: pull.number, costUsd: totalUsd }],
  });
});

test('a title or a reason cannot drive the terminal, or pass for a line of its own', async () => {
  const stage = await useStage();
  await stage.openPull();
  await stage.stop();
  const state = stage.state();
  const text = 'a\u001b[2J\u009b\u202e\nPaused: all';
  Object.assign(Object.values(state.items)[0], { title: text, waiting: text });
  writeFileSync(stage.statePath, JSON.stringify(state));
  const home = dirname(stage.statePath);

  const [plain, json] = [await status(home), await status(home, '--json')];

  expect(plain.stdout + json.stdout).toMatch(/^[\n -~]+$/);
  expect(plain.stdout).not.toMatch(/^Paused/m);
  expect(JSON.parse(json.stdout).items[0].title).toBe(text);
});

test('no state is nothing in hand, but a damaged one is an error', async () => {
  const home = tempDirectory();
  expect(await status(home)).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('No issue'),
  });

  writeFileSync(join(home, '.oompa-state.json'), '{');
  expect(await status(home)).toMatchObject({ code: 1, stderr: expect.stringContaining('damaged') });
});

test('a worker is healthy while it polls, and not once it is overdue, at fault or dead', async () => {
  const { github, env, statePath } = await useStage();
  const home = dirname(statePath);
  const health = () => status(home, '--health');
  const worker = startOompa(['run'], { home, env: { ...github.env, ...env } });
  try {
    const owner = await until(() => {
      if (!worker.stdout.includes('Looking for')) return undefined;
      const written = JSON.parse(readFileSync(ownerFile(statePath), 'utf8'));
      return written.dueAt > Date.now() + 10 * 60_000 && written;
    });
    expect(await health()).toMatchObject({
      code: 0,
      stdout: expect.stringContaining(`${worker.child.pid}`),
    });

    writeFileSync(ownerFile(statePath), JSON.stringify({ ...owner, dueAt: Date.now() - 1 }));
    expect(await health()).toMatchObject({ code: 1, stdout: expect.stringContaining('stuck') });

    writeFileSync(ownerFile(statePath), JSON.stringify({ ...owner, fault: 'Bad credentials' }));
    expect(await health()).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/unhealthy[^]*Bad credentials/),
    });

    await worker.stop('SIGKILL');
    writeFileSync(ownerFile(statePath), JSON.stringify(owner));
    expect(await health()).toMatchObject({ code: 1, stdout: expect.stringContaining('No worker') });

    // On another host, only the lock can tell.
    writeFileSync(ownerFile(statePath), JSON.stringify({ ...owner, host: 'elsewhere' }));
    utimesSync(`${statePath}.lock`, 0, 0);
    expect((await health()).code).toBe(1);
  } finally {
    await worker.stop();
  }
});
