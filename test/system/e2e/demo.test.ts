import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { tempDirectory } from '../../support/temp.js';
import { until } from '../../support/until.js';

/** In a process group of its own, as at a terminal. */
function startDemo() {
  const temp = tempDirectory();
  const child = spawn(process.execPath, ['--import', 'tsx', 'test/demo/main.ts'], {
    env: { PATH: process.env.PATH, TMPDIR: temp, TSX_DISABLE_CACHE: '1' },
    detached: true,
  });
  const demo = {
    output: '',
    exited: once(child, 'close').then(([code]) => code),
    signalGroup: (signal: string | 0) => process.kill(-child.pid, signal),
    leftovers: () => readdirSync(temp).filter((name) => name.startsWith('oompa')),
  };
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding('utf8').on('data', (text) => (demo.output += text));
  }
  return demo;
}

test('the demo plays its story to the end, and leaves nothing behind', async () => {
  const demo = startDemo();
  const code = await demo.exited;

  expect(demo.output).toMatch(
    /model is scripted[^]*opens pull request #2[^]*replies in the thread[^]*removes the worktree/,
  );
  expect(code).toBe(0);
  expect(demo.leftovers()).toEqual([]);
});

test('Ctrl-C ends the demo quietly, and leaves nothing behind', async () => {
  const demo = startDemo();
  await until(() => /starts Claude Code|failed/.test(demo.output));
  expect(demo.leftovers()).toHaveLength(1);
  demo.signalGroup('SIGINT');

  expect(await demo.exited).toBe(130);
  expect(demo.output).not.toMatch(/failed|Error/);
  expect(demo.leftovers()).toEqual([]);
});
