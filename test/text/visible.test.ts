import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { codeBlock } from '../../src/text/inert.js';
import { visibleText } from '../../src/text/visible.js';

test.each([
  ['a comment', '<!-- hidden -->'],
  ['a comment in a sentence', 'a <!-- hidden --> b'],
  ['a comment around a fence', '<!--\n```\nhidden\n```\n-->'],
  ['a comment left open', '<div><!--\n\nhidden'],
  ['a comment between backticks that make no span', '[a](b "`") <!-- hidden --> `'],
  ['a processing instruction', 'a <?hidden?> b'],
  ['a definition used as a comment', '[//]: # (hidden)'],
  ['a definition in a quote', '> [note]: hidden'],
  ['a second definition', '[a]\n\n[a]: https://example.com\n[a]: hidden'],
  ['an unused footnote', '[^1]: `hidden`'],
  ["a link's title", '[a](https://example.com "hidden")'],
  ["a definition's title", '[a]\n\n[a]: https://example.com "hidden"'],
  ['a link with no text', '[](hidden)'],
  ["an image's description", '![hidden](a.png)'],
  ['an attribute', '<img alt="a > hidden" src="a.png">'],
  ["a fence's first line", '```go hidden\ncode\n```'],
  ['a cell with no column', '| a |\n| - |\n| b | hidden |'],
])('%s is removed', (_, markdown) => {
  const text = visibleText(`Shown\n\n${markdown}`);
  expect(text).toContain('Shown');
  expect(text).not.toContain('hidden');
});

test.each([
  '\u200b',
  '\u202e',
  '\u{e0041}',
  '\u{e0100}',
  '\u001b',
  '&#8203;',
  '&#xE0041;',
  '&zwnj;',
  '&ZeroWidthSpace;',
])('the invisible %j is removed', (character) => {
  expect(visibleText(`a${character}b`)).toBe('ab');
});

test('what a reader sees is left exactly as it was written', () => {
  const markdown =
    '# Title\r\n\r\n* __a__ &amp; [b][c] 👩‍💻 ❤️ List<String>\r\n\r\n<details><summary>Log</summary>\r\n\r\n    <!-- code -->\r\n</details>\r\n\r\n[c]: https://example.com';
  expect(visibleText(markdown)).toBe(markdown);
});

test('a byte order mark does not shift what is removed', () => {
  expect(visibleText('\ufeffa<!-- b -->`c`')).toBe('a`c`');
});

test('code arrives byte for byte', () => {
  const piece = fc.constantFrom(
    '<!-- a -->',
    '[//]: # (b)',
    '\u200b',
    '&#8203;',
    '\n',
    '\r\n',
    '`',
    '```',
    '\t',
    'x',
  );
  const holds = fc.property(fc.array(piece), (pieces) => {
    const code = `\`<!-- \u200b -->\`\n\n${codeBlock(pieces.join(''), 'html')}`;
    expect(visibleText(`<!-- hidden -->\n\n${code}`)).toBe(`\n\n${code}`);
  });
  fc.assert(holds, { seed: 1 });
});

test('200 kB of log in a fence arrives whole', () => {
  const markdown = codeBlock('[INFO] <!-- step --> ](done)\n'.repeat(7_000));
  expect(visibleText(markdown)).toBe(markdown);
});

test.each([']', '> ', '[a](', '- a\n'])(
  'a page of %j is not parsed, and still hides nothing',
  (piece) => {
    const text = visibleText(`${piece.repeat(50_000)}\n\n<!-- hidden -->\n[//]: # (hidden)\nShown`);
    expect(text.slice(-200)).toMatch(/Shown\s+\(This text was too intricate/);
    expect(text.includes('hidden')).toBe(false);
  },
);
