import { expect, test } from '@jest/globals';
import { ANY_STYLE, inStyle, styleOf } from '../../src/text/commit-style.js';

const CONVENTIONAL = ['feat: add a dial', 'fix(@acme/core): retry', 'chore(deps)!: bump', 'Oops'];

test.each([
  [[], 'Address review feedback'],
  [['Add a dial', 'Retry it', 'fix: typo'], 'Address review feedback'],
  [['add a dial', 'retry it'], 'address review feedback'],
  [CONVENTIONAL, 'fix: address review feedback'],
  [['feat: Add a dial', 'fix: Retry it'], 'fix: Address review feedback'],
  [
    ['net/http: add a dial', 'cmd, doc: retry', 'os: retry', 'all: tidy'],
    'net: address review feedback',
  ],
])('after the subjects %j, ours is %j', (subjects, subject) => {
  expect(inStyle('Address review feedback', styleOf(subjects, ''), 'fix', 'net: dial')).toBe(
    subject,
  );
});

test.each([
  ['docs: say why', 'docs: say why'],
  ['Bug: Crash on start', 'fix: crash on start'],
  ['Feat(net)!: dial', 'feat(net)!: dial'],
  ['parser: stop early', 'fix(parser): stop early'],
  ['README says why', 'fix: README says why'],
  ['Say why\n\nIt is so.', 'fix: say why\n\nIt is so.'],
])('under Conventional Commits, %j becomes %j', (message, styled) => {
  expect(inStyle(message, styleOf(CONVENTIONAL, ''), 'fix')).toBe(styled);
});

test.each([
  ['', '', ANY_STYLE],
  [
    "export default { extends: ['@commitlint/config-conventional'] }",
    '',
    { prefix: 'conventional' },
  ],
  ['', 'Do not use Conventional Commits.', { prefix: 'none' }],
  ['"eslint-config-angular": "1"', '', { prefix: 'none' }],
  ["'type-enum': [2, 'always', ['Fix', 'New']]", '', { types: ['Fix', 'New'] }],
  ['', 'We follow Conventional Commits.', { prefix: 'conventional', lowerCase: true }],
  [
    "rules: { 'header-max-length': [2, 'always', 60], 'header-min-length': [2, 'always', 12], 'body-max-line-length': [1, 'always', 80] }",
    '',
    { prefix: 'none', shortestSubject: 12, longestSubject: 60, longestLine: 80 },
  ],
  ['rules:\n  header-max-length:\n    - 2\n    - always\n    - 120\n', '', { longestSubject: 120 }],
  ['{ "header-max-length": [0, "always", 60] }', '', { longestSubject: 100 }],
  [
    '[title-max-length]\nline-length = 50\n[title-min-length]\nmin-length=5',
    '',
    { longestSubject: 50, shortestSubject: 5 },
  ],
  ['', 'A subject has 10 to 72 characters.', { shortestSubject: 10, longestSubject: 72 }],
  ['', 'Subject: imperative, max 65 chars.', { shortestSubject: 1, longestSubject: 65 }],
  ['', 'Subjects are short. Code has 80 characters to a line.', { longestSubject: 100 }],
])('the rules %j and the guidance %j give %j', (rules, guidance, style) => {
  expect(styleOf([], rules, guidance)).toMatchObject(style);
});

test.each([
  [[], '@commitlint/config-angular', 'build: merge main'],
  [[], "'type-enum': [2, 'always', ['Fix', 'New']]", 'Fix: merge main'],
  [['[core] Add a dial', '[net] Retry it'], '', '[net] Merge main'],
])('after %j, under %j, a merge is %j', (subjects, rules, subject) => {
  expect(inStyle('Merge main', styleOf(subjects, rules), 'chore', '[net] Dial')).toBe(subject);
});

test('an area stays as it is where the history has both kinds of prefix', () => {
  const style = styleOf(['fix: a', 'feat: b', 'docs: c', 'frr: d'], '');
  expect(inStyle('frr: reload', style, 'fix')).toBe('frr: reload');
});
