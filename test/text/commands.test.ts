import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { readCommands } from '../../src/text/commands.js';
import { codeBlock } from '../../src/text/inert.js';
import { visibleText } from '../../src/text/visible.js';

const read = (text: string) =>
  readCommands(visibleText(text), { commands: ['stop', 'update', 'fix-ci'], self: 'oompa-acme' });

test('commands on their own lines are read once each, in any letter case', () => {
  expect(read('Please:\r\n/Oompa  FIX-CI \r\n/oompa update\r\n/oompa update')).toEqual({
    commands: ['fix-ci', 'update'],
    says: 'more',
  });
});

test.each([
  '`/oompa stop`',
  '    /oompa stop',
  '> /oompa stop',
  '<!--\n/oompa stop\n-->',
  '<pre>\n/oompa stop\n</pre>',
  'say /oompa stop',
  '/oompa stopwatch',
  '@oompa stop using globals',
  '/oompa merge',
])('%j is no command', (text) => {
  expect(read(text).commands).toEqual([]);
});

test.each([
  '> said\n/oompa stop',
  '/oompa stop, wrong approach',
  '/oompa stop please',
  '@oompa stop',
])('%j stops the work', (text) => expect(read(text).commands).toEqual(['stop']));

test('nothing in a fence is a command', () => {
  const lines = fc.array(fc.constantFrom('/oompa stop', '```', '~~~', '', '> a'));
  const holds = fc.property(lines, (content) => {
    expect(read(`${codeBlock(content.join('\n'))}\n/oompa update`).commands).toEqual(['update']);
  });
  fc.assert(holds, { seed: 1 });
});

test.each([
  '',
  '/lgtm\n/approve',
  '/test e2e-ipv6',
  '/cc @maintainer',
  '/oompa stop',
  ':tada:',
  '/retest',
  '/ok-to-test',
  '/kind bug',
  '/remove-label needs-rebase',
  '/azp run',
  '/preview --fast region=eu',
  '@coderabbitai review',
  '@coderabbitai full review',
  '@CodeRabbitAI[bot] resume',
  '@coderabbitai please review this PR',
  '@dependabot ignore this major version',
  'cc @alice',
  'cc: @alice, @acme/network',
  'FYI @alice',
  '@alice PTAL',
  '@alice could you take a look?',
  '@alice @bob what do you think?',
  'Thanks!',
  'Thanks, that works!',
  'Thanks Oompa, merging.',
  '/retitle Fix the flaky test',
  '/test e2e,unit',
  'Thanks, @oompa-acme!',
  'Makes sense, thanks for the explanation.',
  'Thanks!\r\n\r\nOn Mon, 4 Jan 2027 at 10:00, oompa <\r\nnotifications@github.com> wrote:\r\n\r\n> Rename it?',
  'Thanks\n\n-- \nAlice\nAcme Ltd',
  'Thanks\n\nSent from my phone',
  '> Fixed in abc123\n\nThank you',
])('%j wants no answer', (text) => {
  expect(read(text).says).toBe('nothing');
});

test.each([
  '👍🏽 :tada:',
  'LGTM, thanks!',
  '+1',
  '/healthz',
  '@types/node',
  'OK, thanks.',
  '> Shall I?\n\nSounds good to me',
])('%j only agrees', (text) => {
  expect(read(text).says).toBe('yes');
});

test.each([
  'LGTM, but rename it',
  '/lgtm\nWhy a map?',
  '?',
  '-1',
  '/tmp is the wrong place for this',
  '/oompa rebase',
  '```suggestion\n```',
  '请改名',
  '/healthz should return 404',
  '/healthz returns 500',
  '/metrics too',
  '/readyz 404s',
  '/test is flaky',
  '/api/v1 please',
  '@alice is right, rename it',
  '@alice rename it',
  '@alice why a map?',
  '@coderabbitai is right',
  '@coderabbitai review\nAnd rename it.',
  'cc @alice: this leaks',
  '@oompa-acme review',
  '@oompa-acme ^',
  'Please review the locking',
  'Thanks. Do it anyway.',
  'Thanks for the fix, but it leaks',
  'No',
  'Yes',
  'OK?',
  'Not OK',
  '> Done as asked.\nNo, the null check is still missing.',
  '> [!WARNING]\n> This leaks the file handle.',
  'On line 42, drop the retry loop.\nAs Alice wrote:\n> It spins.',
  '/hold missing unit tests',
  '/deploy crashes on empty input',
  '@Nullable?',
  '@oompa-acme OK',
  '👎',
])('%j may want an answer', (text) => {
  expect(read(text).says).toBe('more');
});

test('a request is heard whatever asks nothing around it', () => {
  const idle = fc.array(
    fc.constantFrom('Thanks!', 'cc @alice', '/lgtm', '@coderabbitai review', '👍', '', '> said\n'),
  );
  const holds = fc.property(idle, idle, (before, after) => {
    expect(read([...before, ...after].join('\n')).says).not.toBe('more');
    expect(read([...before, 'Rename it.', ...after].join('\n')).says).toBe('more');
  });
  fc.assert(holds, { seed: 1 });
});
