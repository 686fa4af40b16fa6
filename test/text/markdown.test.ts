import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { gfmFromMarkdown } from 'mdast-util-gfm';
import { gfm } from 'micromark-extension-gfm';
import { parseMarkdown } from '../../src/text/markdown.js';

test('counting the work does not change what is parsed', () => {
  const piece = fc.constantFrom(
    '`',
    '```',
    '\\',
    '\n',
    '\n\n',
    '    ',
    '> ',
    '- ',
    '1. ',
    '<!--',
    '-->',
    '<b>',
    '![',
    '[',
    '[^',
    ']',
    ']: ',
    '](',
    ')',
    '|',
    '-|-',
    'a',
  );
  const holds = fc.property(fc.array(piece, { maxLength: 25, size: 'max' }), (pieces) => {
    const text = pieces.join('');
    expect(parseMarkdown(text)).toEqual(
      fromMarkdown(text, { extensions: [gfm()], mdastExtensions: [gfmFromMarkdown()] }),
    );
  });
  fc.assert(holds, { seed: 1, numRuns: 500 });
});

test('17 kB of ordinary Markdown is within the brief limit, and 200 kB within the thorough one', () => {
  const section =
    '## Step\n\nRun `make` as [the guide](https://example.com) says, and wait until the peer is up.\nIt then prints the state of each session that it has opened.\n\n- one\n- two\n\n';
  expect(parseMarkdown(section.repeat(1_200), { effort: 'thorough' })?.children).toHaveLength(
    3_600,
  );
  expect(parseMarkdown(section.repeat(100))?.children).toHaveLength(300);
});

test.each([
  ['www._', ''],
  ['http://a_.', ''],
  ['.', 'www.a'],
  ['a ', '['],
  ['-- \n', ''],
  ['- [ ] a\n', ''],
])('65 kB of %j after %j is given up, whatever the effort', (piece, start) => {
  const text = `${start}${piece.repeat(65_000 / piece.length)}x`;
  expect(parseMarkdown(text, { effort: 'thorough' })).toBeUndefined();
});
