import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { failureExcerpt, gistOf } from '../../src/github/log-excerpt.js';
import { longLog } from '../support/github/index.js';

const NOISE = 'ok - another test passed\n'.repeat(500);
const STEP_FAILED = '##[error]Process completed with exit code 1.\n';

describe("the excerpt of a job's log", () => {
  test('is all of a short one, without timestamps or colours', async () => {
    const log =
      '\uFEFF2026-01-01T00:00:00.1234567Z \x1b[32mok\x1b[0m\r\n2026-01-01T00:00:01.0Z end';
    expect(await failureExcerpt([log])).toBe('ok\nend');
  });

  test.each([
    '--- FAIL: TestWidget (0.01s)',
    'panic: nil map',
    'TypeError: widget is not a function',
    'src/a.ts(1,1): error TS2304: Cannot find it',
    '\x1b[1m\x1b[31m  ● \x1b[22mwidget › spins',
    '\x1b[31merror\x1b[0m: mismatched types',
  ])('has the lines around %j, however early it comes', async (sign) => {
    const log = [NOISE, `before\n${sign}\nafter\n`, NOISE, `last words\n${STEP_FAILED}teardown\n`];
    const excerpt = await failureExcerpt(log);
    expect(excerpt).toMatch(/before\n.+\nafter\n[^]*\[…\][^]*last words/);
    expect(excerpt).not.toContain('teardown');
  });

  test.each([
    ['passes', longLog(50e6, 'the end')()],
    ['failures', [...Array(1000).fill('FAIL it\n'.repeat(6250)), 'the end']],
    ['one line', [...Array(1000).fill('x'.repeat(50_000)), '\nthe end']],
  ])('of 50 MB of %s is small, and has the end', async (_, log) => {
    const excerpt = await failureExcerpt(log);
    expect(excerpt.length).toBeLessThan(10_000);
    expect(excerpt).toMatch(/the end$/);
  });

  const step = (name, output) => `##[group]Run ${name}\n##[endgroup]\n${output}`;
  const forgiven = step('lint', `${'FAIL style\n'.repeat(400)}${STEP_FAILED}`);
  const real = `${NOISE}--- FAIL: TestWidget\n${NOISE}`;

  test.each([
    ['a step that may fail', [forgiven, step('test', real + STEP_FAILED)]],
    ['twenty of them', [forgiven.repeat(20), step('test', real + STEP_FAILED)]],
    ['one, and before another', [forgiven, step('test', real + STEP_FAILED), forgiven]],
    ['one, in an action', [forgiven, step('a/b@v1', `${real}##[error]It failed\n`)]],
    ['one, until time ran out', [forgiven, real, '##[error]The operation was canceled.\n']],
    [
      'a step that passed noisily',
      [step('a', 'Error: no matter\n'.repeat(400)), step('test', real + STEP_FAILED)],
    ],
  ])('has the real failure after %s', async (_, log) => {
    const excerpt = await failureExcerpt([...log, `Post job cleanup.\n${'teardown\n'.repeat(99)}`]);
    expect(excerpt).toContain('--- FAIL: TestWidget');
    expect(excerpt.length).toBeLessThan(40_000);
    expect(excerpt.split('teardown').length).toBeLessThan(30);
  });

  test('has a gist that leaves out what earlier steps said of the commit', async () => {
    const log = [
      step('checkout', 'HEAD is now at Fix it\n'),
      step('gate', `Not approved\n${STEP_FAILED}`),
    ];
    expect(gistOf(await failureExcerpt(log))).toBe(`Not approved\n${STEP_FAILED.trim()}`);
  });

  test('does not depend on where the stream is split', async () => {
    const log = `one\r\n${'x'.repeat(900)}\r\n--- FAIL: é\n${STEP_FAILED}teardown`;
    const whole = await failureExcerpt([log]);
    const same = async (at) =>
      expect(await failureExcerpt([log.slice(0, at), log.slice(at)])).toBe(whole);
    await fc.assert(fc.asyncProperty(fc.nat(log.length), same), { seed: 1, numRuns: 300 });
  });
});
