import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { fitted } from '../../src/refine/submission.js';
import { weakenedTests } from '../../src/refine/weakened-tests.js';

const diff = (path: string, ...lines: string[]) =>
  [
    `diff --git a/${path} b/${path}`,
    `--- a/${path}`,
    `+++ b/${path}`,
    '@@ -1 +1 @@',
    ...lines,
  ].join('\n');

test.each([
  ['a.test.ts', ['-  expect(a).toBe(1);'], 'assertions removed: 1'],
  ['a.spec.js', ['-  expect(a).toBe(1);', '+  // expect(a).toBe(1);'], 'assertions removed: 1'],
  ['test/a.js', ['-expect(a).toBe(1);', '+expect(a).toBeDefined();'], 'assertions rewritten: 1'],
  ['pkg/a_test.go', ['+\tt.Skip("flaky")'], 'skip or focus marks added: 1'],
  ['test_a.py', ['+@pytest.mark.skip'], 'skip or focus marks added: 1'],
  ['src/ParserTest.java', ['-  @Test'], 'tests removed: 1'],
])('in %s, %j is pointed out', (path, lines, sign) => {
  expect(weakenedTests(diff(path, ...lines))).toEqual([
    `may weaken the tests in ${path} (${sign})`,
  ]);
});

test('a test file renamed out of the way is pointed out', () => {
  expect(weakenedTests('diff --git a/a_test.go b/a.txt\nsimilarity index 100%\n')).toEqual([
    'renames the test file a_test.go to a.txt',
  ]);
});

test('new tests, and code that is no test, raise nothing', () => {
  expect(weakenedTests(diff('a.test.ts', "+test('a', () => expect(a).toBe(1));"))).toEqual([]);
  expect(weakenedTests(diff('src/latest.ts', '-assert(a);'))).toEqual([]);
});

test('a huge file is cut so that the small ones stay whole', () => {
  expect(fitted(['x'.repeat(1000), 'small\n'], 16)).toBe('xxxxxxxxxx\n[cut for length]\nsmall\n');
});

test('diffs use all the room they have, and no more', () => {
  const lengths = fc.array(fc.nat(300), { maxLength: 10 });
  const property = fc.property(lengths, fc.nat(1000), (sizes, limit) => {
    const files = sizes.map((size) => 'x'.repeat(size));
    const kept = fitted(files, limit).replace(/[^x]/g, '').length;
    expect(kept).toBeLessThanOrEqual(limit);
    expect(kept).toBeGreaterThanOrEqual(Math.min(files.join('').length, limit - files.length));
  });
  fc.assert(property, { seed: 1 });
});
