import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { hasNewFailures, verdictsOf } from '../../src/core/verdicts.js';

const ran = (passed, command = 'make') => ({ command, passed, output: 'said' });

test.each([
  ['passes', ran(true), [ran(false)], 'passed'],
  ['fails, and passes on the base', ran(false), [ran(true)], 'failed'],
  ['fails on both', ran(false), [ran(false)], 'fails-on-base'],
  ["fails, and the base's setup failed before it", ran(false), [ran(false, 'npm ci')], 'failed'],
])('a check that %s gets its verdict', (_, onChange, results, result) => {
  expect(verdictsOf([onChange], { commit: 'base', results })).toMatchObject([{ result }]);
});

describe("the change's output", () => {
  const GO = '--- FAIL: TestOld (0.01s)\nFAIL\tshop/cart\t0.214s\n';

  test.each([
    ['other times', GO, '--- FAIL: TestOld (1.50s)\nFAIL\tshop/cart\t12.9s\n'],
    [
      'other folders',
      'Error at /jobs/check-a1B/worktree/a.js:3:9',
      'Error at /jobs/check-Zz9/worktree/a.js:41:2',
    ],
    ['other counts', '1 failed, 20 passed in 3 ms', '1 failed, 23 passed in 1.2s'],
    ['other addresses', 'panic at 0xc000123abc in 4f9a1c2e', 'panic at 0xc0009 in 77aa01bd'],
    ['colours', '\x1b[31mFAIL\x1b[0m old', 'FAIL old'],
    ['another order', 'FAIL a\nFAIL b', 'FAIL b\nFAIL a'],
    ['fewer failures', `${GO}--- FAIL: TestOther (0s)`, GO],
    [
      'new tests that pass',
      GO,
      `=== RUN   TestNew\n--- PASS: TestNew (0s)\n  ✓ adds\nok  \tshop/new\t0.1s\n${GO}`,
    ],
  ])('has no new failure for having %s', (_, base, change) => {
    expect(hasNewFailures(change, base)).toBe(false);
  });

  test.each([
    ['another failing test', GO, `--- FAIL: TestNew (0s)\n${GO}`],
    ['a test that differs in its number', 'FAILED test_1', 'FAILED test_2'],
    ['a compile error', GO, 'cart.go:3:1: undefined: total\n'],
    [
      'the same words once more',
      'FAIL /repo/a.test.js',
      'FAIL /repo/a.test.js\nFAIL /repo/b.test.js',
    ],
    ['a failure that mentions passing', GO, `${GO}not ok 3 - passed 2 arguments`],
  ])('has a new failure in %s', (_, base, change) => {
    expect(hasNewFailures(change, base)).toBe(true);
  });

  test('never has a new failure beside itself', () => {
    const outputs = fc.array(fc.string({ unit: 'grapheme' })).map((lines) => lines.join('\n'));
    fc.assert(
      fc.property(outputs, (output) => !hasNewFailures(output, output)),
      { seed: 1 },
    );
  });
});
