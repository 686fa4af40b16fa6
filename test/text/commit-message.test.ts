import { execFileSync } from 'node:child_process';
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { commitMessage, tidyMessage, withTrailers } from '../../src/text/commit-message.js';
import { ANY_STYLE } from '../../src/text/commit-style.js';

const STRICT = { ...ANY_STYLE, shortestSubject: 10, longestSubject: 72, longestLine: 72 };
const tidy = (message) => tidyMessage(message, 'Address the review', STRICT);

test('a good message is unchanged', () => {
  const message =
    'Retry a failed dial\n\nThe peer may be restarting (see #7):\n\n- wait\n- dial again\n\n    go get example.com/dial@v2\n\nAssisted-by: Claude';
  expect(tidy(message)).toBe(message);
});

test.each([
  [
    'Retry a failed dial.\r\nIt may be restarting.\r\n',
    'Retry a failed dial\n\nIt may be restarting.',
  ],
  ['fix: typo', 'fix: typo (see the diff)'],
  ['fix(@acme/core): retry a dial', 'fix(@acme/core): retry a dial'],
  ['fix(core,@acme/net)!: retry a dial', 'fix(core,@acme/net)!: retry a dial'],
  ['fix(@maintainer): retry a dial', 'fix(`@maintainer`): retry a dial'],
  ['fix: #12 crashes on start', 'fix: issue #12 crashes on start'],
  ['fix(#12): start again', 'fix(issue #12): start again'],
  ['\n \n', 'Address the review'],
  ['Retry a failed dial [skip ci]', 'Retry a failed dial (skip ci)'],
  [
    'Retry a failed dial\n\nCloses #99, fixes: acme/api#3',
    'Retry a failed dial\n\nRefs #99, refs: acme/api#3',
  ],
  ['Resolves https://github.com/acme/api/issues/9', 'Refs https://github.com/acme/api/issues/9'],
  ['Do as @maintainer asked', 'Do as `@maintainer` asked'],
  [
    'Retry a failed dial\n\nSigned-off-by: Maintainer <m@example.com>\nco-authored-by: Other <o@example.com>',
    'Retry a failed dial',
  ],
])('%j becomes %j', (message, tidied) => {
  expect(tidy(message)).toBe(tidied);
});

test.each(['fix: typo', `feat: ${'word '.repeat(16)}end\n\n${'word '.repeat(18)}end`])(
  'a project that states no lengths gets %j as it is',
  (message) => expect(tidyMessage(message, '')).toBe(message),
);

test('a subject that is too long is shortened, and stands whole in the body', () => {
  const subject =
    'Retry a failed dial when the peer is restarting and has not yet opened its listening socket';
  const [first, ...body] = tidy(commitMessage({ subject, body: 'More.' })).split('\n');
  expect(first).toBe('Retry a failed dial when the peer is restarting and has not yet opened…');
  expect(body.join(' ').trim()).toBe(`${subject}  More.`);
});

test('a long list item wraps under itself, and a long address stays whole', () => {
  const address = `https://example.com/${'a'.repeat(80)}`;
  expect(tidy(`Retry a failed dial\n\n- see ${address} for more`)).toBe(
    `Retry a failed dial\n\n- see\n  ${address}\n  for more`,
  );
});

test('any message comes out within the rules, and tidying it again changes nothing', () => {
  const piece = fc.constantFrom(
    'word ',
    'a longer run of several words ',
    ' ',
    '.',
    '\n',
    '\n\n',
    '\r\n',
    '- ',
    '\t',
    'Fixes ',
    '#1 ',
    '@user ',
    '`',
    '[skip ',
    'ci] ',
    'Signed-off-by: ',
    '😀 ',
    '\u200b',
  );
  const holds = fc.property(fc.array(piece, { maxLength: 40, size: 'max' }), (pieces) => {
    const message = tidy(pieces.join(''));
    const [subject, blank = '', ...body] = message.split('\n');
    expect(subject).toMatch(/^.{9,71}[^.]$/u);
    expect(blank).toBe('');
    expect(body.filter((line) => line.length > 72)).toEqual([]);
    expect(message).not.toMatch(/^Signed-off-by:|\bFixes\s+#1|\[skip ci\]|(^|\s)@user/m);
    expect(tidy(message)).toBe(message);
  });
  fc.assert(holds, { seed: 1, numRuns: 2000 });
});

test('trailers join those already there, once, where git finds them', () => {
  const trailers = ['Assisted-by: Claude', 'Signed-off-by: App <app@example.com>'];
  const message = withTrailers(withTrailers('dial: retry once', trailers.slice(0, 1)), trailers);
  expect(
    execFileSync('git', ['interpret-trailers', '--parse'], { input: `${message}\n` }).toString(),
  ).toBe(`${trailers.join('\n')}\n`);
  expect(withTrailers(message, trailers)).toBe(message);
});
