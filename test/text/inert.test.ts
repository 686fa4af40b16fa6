import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { decodeString } from 'micromark-util-decode-string';
import { codeBlock, codeSpan, inertLine, inertText } from '../../src/text/inert.js';
import { nodesOf } from '../../src/text/markdown.js';

const asSeen = (text) => text.replaceAll('\u200b', '');

test.each([
  ['/approve', /\/approve/],
  ['  /LGTM cancel', /\/lgtm/i],
  ['cc @everyone and @acme/team', /@\w/],
  ['&#64;everyone', /&#64;/],
  ['Closes #99', /closes/i],
  ['**fixed:** acme/api#99', /fixed/],
  ['Resolves https://github.com/acme/api/issues/99', /resolves/i],
  ['<!-- oompa attempt -->', /<!--/],
  ['- [x] I have reviewed this', /\[x\]/],
  ['Signed-off-by: Maintainer', /signed-off-by/i],
  ['![chart](https://example.com/a.png)', /!\[/],
  ['<img src="https://example.com/a.png">', /<img/],
])('%j reads the same and triggers nothing', (text, trigger) => {
  expect(inertText(text)).not.toMatch(trigger);
  expect(asSeen(inertText(text))).toBe(text);
  expect(inertLine(text)).not.toMatch(trigger);
});

test.each([
  ['```\n  /LGTM cancel\n```', '  /LGTM cancel', /\/lgtm/i],
  ['```sh\n/healthz\n\ncurl <a> && b', '/healthz\n\ncurl <a> && b', /^\/health/m],
  ['- a\n\n  ```\n  x\n  # fixes #12\n  ```\n- b', 'x\n# fixes #12', /fixes #/],
  ['    Signed-off-by: A <a@example.com>', 'Signed-off-by: A <a@example.com>', /signed-off-by/i],
  ['~~~\n- [x] done\n~~~', '- [x] done', /\[x\]/],
  ['Say `<!-- oompa *a* -->`', '<!-- oompa *a* -->', /<!--/],
  ['Say `Closes GH-9`', 'Closes GH-9', /closes gh-9/i],
])('the code in %j triggers nothing, and is shown and copied exactly', (text, code, trigger) => {
  const inert = inertText(text);
  expect(inert).not.toMatch(trigger);
  expect(inert).not.toContain('\u200b');
  expect(decodeString(/<code>([^<]*)<\/code>/.exec(inert)[1])).toBe(code);
});

test('ordinary text, addresses and code are left alone', () => {
  const text =
    'This **fixes** a leak (#7) when a < b; ask a@example.com.\n\n/usr/bin/env <https://example.com/@scope> [b](https://example.com/@b) `@Override`\n\n```html\n<!-- note --> <b>&nbsp;</b> @media\n```';
  expect(inertText(text)).toBe(text);
});

test('terminal codes and invisible characters cannot disguise a trigger', () => {
  expect(inertText('ok\r\u001b[31m\u2060/approve')).toBe('ok\n/\u200bapprove');
});

test('70,000 characters are cut to fit, and say so outside the fence that was cut', () => {
  const text = inertText(codeBlock('a line of output\n'.repeat(4_200)));
  expect(text.length).toBeGreaterThan(49_000);
  expect(text.length).toBeLessThanOrEqual(50_000);
  expect(text).toMatch(/\n```\n\n_\(Cut to fit\.\)_$/);
});

test('a text that is too intricate to parse is posted as code', () => {
  expect(fromMarkdown(inertText(`${'>'.repeat(500)} @everyone`)).children).toMatchObject([
    { type: 'code' },
  ]);
});

test('no text stays live, outgrows its limit, or swallows what follows it', () => {
  const piece = fc.constantFrom(
    '```',
    '~~~~',
    '`',
    '\n',
    '\n\n',
    '\r',
    '    ',
    '> ',
    '- ',
    '\\',
    '<!--',
    '-->',
    '<pre>',
    '<a b="',
    '!',
    '[',
    '](',
    '<u>',
    ')',
    '@user',
    '/approve',
    ' ',
    'a',
    '😀',
  );
  const holds = fc.property(
    fc.array(piece, { maxLength: 30, size: 'max' }),
    fc.integer({ min: 30, max: 150 }),
    (pieces, limit) => {
      const text = inertText(pieces.join(''), limit);
      const tree = fromMarkdown(`Before\n\n${text}\n\nAfter`);
      expect(text.length).toBeLessThanOrEqual(limit);
      expect(text).not.toMatch(/^\s*\/approve\s*$/m);
      expect(tree.children.at(-1)).toMatchObject({
        type: 'paragraph',
        children: [{ value: 'After' }],
      });
      for (const node of nodesOf(tree)) {
        expect(node.type).not.toBe('image');
        if (node.type === 'html')
          expect(node.value).toMatch(/^(<\/?code>| *<pre><code>[^<>]*<\/code><\/pre>)$/);
        if (node.type === 'code') expect(node.value).not.toContain('\u200b');
        if (node.type === 'text') expect(node.value).not.toMatch(/(^|\W)@user/);
      }
    },
  );
  fc.assert(holds, { seed: 1, numRuns: 1000 });
});

test('a title is one line within its limit', () => {
  expect(inertLine(' Retry\na failed dial ', 12)).toBe('Retry a fai…');
});

test('no content closes a code span or a code block', () => {
  const content = fc.array(fc.constantFrom('`', '```', 'a', ' a', '*'), { minLength: 1 });
  const holds = fc.property(content, (pieces) => {
    const text = pieces.join('');
    expect(fromMarkdown(codeSpan(text.trim())).children[0].children).toMatchObject([
      { type: 'inlineCode', value: text.trim() },
    ]);
    expect(fromMarkdown(codeBlock(text, 'sh')).children).toMatchObject([
      { lang: 'sh', value: text },
    ]);
  });
  fc.assert(holds, { seed: 1 });
});
