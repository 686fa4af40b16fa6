import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { parseDuration } from '../../src/config/duration.js';
import { Tail } from '../../src/process/tail.js';
import { localShell } from '../../src/process/unconfined.js';
import { tempDirectory } from '../support/temp.js';
import { PATH, writeFile } from './host.js';

const cwd = tempDirectory();
const shell = localShell({ PATH });
const sh = (script, options = {}) => shell({ argv: ['sh', '-c', script], cwd }, options);

test('a failing command resolves with its exit code and output', async () => {
  const ran = await sh('echo out; echo err >&2; exit 3');
  expect(ran).toEqual({ exitCode: 3, stdout: 'out\n', stderr: 'err\n', timedOut: false });
});

test('any arguments arrive as they were given', async () => {
  const words = ['', "it's", '"$(id)"', '`id`', '*', '~', 'a\nb', '\\', '-n', 'é😀', "$'"];
  words.push(...fc.sample(fc.string(), { seed: 1, numRuns: 300 }));
  const ran = await shell({ argv: ['printf', '%s\\0', ...words], cwd });
  expect(ran.stdout.split('\0').slice(0, -1)).toEqual(words);
});

test('the environment is what was given, and no .bashrc adds to it', async () => {
  const HOME = tempDirectory();
  writeFile(join(HOME, '.bashrc'), 'export LEAK=1');
  const command = { argv: ['env'], cwd, env: { B: 'command' } };
  const ran = await localShell({ PATH, HOME, B: 'sandbox' })(command, { input: 'piped' });
  const lines = ran.stdout.split('\n').filter((line) => !/^(PWD=|SHLVL=|_=|$)/.test(line));
  expect(lines.sort()).toEqual(['B=command', `HOME=${HOME}`, `PATH=${PATH}`]);
});

test('ZX_ variables change nothing', () => {
  const program = `
    import { localShell } from './src/process/unconfined.ts';
    const ran = await localShell({})({ argv: ['sleep', '0.1'], cwd: '/' });
    console.log(JSON.stringify(ran));`;
  const env = {
    ZX_SHELL: '/none',
    ZX_PREFIX: 'exit 9;',
    ZX_POSTFIX: ' x',
    ZX_TIMEOUT: '1ms',
    ZX_VERBOSE: 'true',
  };
  const args = ['--import', 'tsx', '--input-type=module', '-e', program];
  const printed = execFileSync(process.execPath, args, { env, encoding: 'utf8' });
  expect(JSON.parse(printed)).toEqual({ exitCode: 0, stdout: '', stderr: '', timedOut: false });
});

test('input reaches a reader, ends when there is none, and may be left unread', async () => {
  const input = 'x'.repeat(5e6);
  expect((await sh('wc -c', { input })).stdout.trim()).toBe('5000000');
  expect((await sh('cat', { input: '' })).exitCode).toBe(0);
  expect((await sh('exit 0', { input })).exitCode).toBe(0);
});

test('a missing program or folder is named', async () => {
  expect(await shell({ argv: ['no-such-program'], cwd })).toMatchObject({
    exitCode: 127,
    stderr: expect.stringContaining('no-such-program'),
  });
  expect(await shell({ argv: ['true'], cwd: join(cwd, 'gone') })).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining(`no folder ${cwd}/gone`),
  });
});

test('an argument that no program could receive is an error, and is not cut short', async () => {
  await expect(shell({ argv: ['echo', 'a\0b'], cwd })).rejects.toThrow('Could not start echo');
  await expect(shell({ argv: ['echo', 'x'.repeat(3e6)], cwd })).rejects.toThrow('E2BIG');
});

test('a command whose signal is already aborted never starts', async () => {
  const ran = await sh('touch started', { signal: AbortSignal.abort() });
  expect([ran.exitCode, existsSync(join(cwd, 'started'))]).toEqual([null, false]);
});

test('a time-out stops the command and says so, and the longest that can be set does not', async () => {
  expect(await sh('sleep 999', { timeoutMs: 50 })).toMatchObject({ timedOut: true });
  expect(await sh('sleep 0.05', { timeoutMs: parseDuration('24d') })).toMatchObject({
    exitCode: 0,
    timedOut: false,
  });
});

test('only the end of stderr is kept, and of stdout when asked', async () => {
  const ran = await sh('seq 200000; seq 200000 >&2', { keepLast: 7 });
  expect(ran.stdout).toBe('200000\n');
  expect(ran.stderr).toHaveLength(64_000);
  expect(ran.stderr).toMatch(/200000\n$/);
});

test('a tail is the end of the text, however the bytes were split', () => {
  const property = (text, size, length) => {
    const [tail, bytes] = [new Tail(length), Buffer.from(text)];
    for (let at = 0; at < bytes.length; at += size) tail.add(bytes.subarray(at, at + size));
    const kept = tail.text();
    expect(text.endsWith(kept) && kept.isWellFormed()).toBe(true);
    expect([0, 1]).toContain(Math.min(length, text.length) - kept.length);
  };
  const small = fc.integer({ min: 1, max: 6 });
  fc.assert(fc.property(fc.string({ unit: 'binary' }), small, small, property), { seed: 1 });
});

test('stdout past the limit is an error, unless it is streamed', async () => {
  await expect(sh('cat /dev/zero')).rejects.toThrow('more than the limit of 64 MB');
  let bytes = 0;
  const ran = await sh('head -c 100000000 /dev/zero', {
    onStdout: (chunk) => (bytes += chunk.length),
  });
  expect([bytes, ran.stdout]).toEqual([100_000_000, '']);
});

test('a reader that throws stops the command, and its error is passed on', async () => {
  const onStdout = () => {
    throw new Error('disk full');
  };
  await expect(sh('echo hello; sleep 999', { onStdout })).rejects.toThrow('disk full');
});

test('a stray that cannot be found does not keep the command pending', async () => {
  const stray = `setsid sh -c 'echo $$ > pid; exec sleep 999' &`;
  const ran = await sh(`ulimit -S -m unlimited; ${stray} until [ -s pid ]; do :; done; cat pid`);
  expect(process.kill(Number(ran.stdout), 'SIGKILL')).toBe(true);
});
