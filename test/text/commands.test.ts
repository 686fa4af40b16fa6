import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { readCommands } from '../../src/text/commands.js';
import { codeBlock } from '../../src/text/inert.js';

const read = (text: string) => readCommands(text, ['stop', 'update', 'fix-ci']);

test('commands on their own lines are read once each, in any letter case', () => {
  expect(read('Please:\r\n/Oompa  FIX-CI \r\n/oompa update\r\n/oompa update')).toEqual({
    commands: ['fix-ci', 'update'],
    hasProse: true,
  });
});

test.each([
  '`/oompa stop`',
  '    /oompa stop',
  '> /oompa stop',
  '> said\n/oompa stop',
  '<!--\n/oompa stop\n-->',
  '<pre>\n/oompa stop\n</pre>',
  'say /oompa stop',
  '/oompa stop that',
  '/oompa merge',
])('%j is no command', (text) => {
  expect(read(text).commands).toEqual([]);
});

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
  '👍🏽 :tada:',
  'LGTM, thanks!',
  '+1',
  '> Fixed in abc123\n\nThank you',
])('%j wants no answer', (text) => {
  expect(read(text).hasProse).toBe(false);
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
])('%j may want an answer', (text) => {
  expect(read(text).hasProse).toBe(true);
});
