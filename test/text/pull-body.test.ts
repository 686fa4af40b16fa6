import { readFileSync } from 'node:fs';
import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { pullBody, templateKinds } from '../../src/text/pull-body.js';

const template = readFileSync('test/text/pull-template.txt', 'utf8');
const BOX = '- [ ] I have read every line of this change and answer for it.';
const PARTS = {
  issue: 7,
  body: 'Retries the dial.',
  kind: 'bug',
  releaseNote: 'Dials are retried.',
  template,
  report: '<details>Checks passed</details>',
  author: 'bot',
};
const bodyWith = (changes) => pullBody({ ...PARTS, ...changes });

const FILLED = [
  '**Which sort of change is it?**:',
  '/kind bug',
  '**What this changes, and why**:',
  'Retries the dial.',
  '**Notes for reviewers**:',
  '**Release note**:',
  '```release-note\nDials are retried.\n```',
  '**Use of AI**:',
  BOX,
  'Fixes #7',
  'An AI wrote this pull request (Oompa, with Claude Code). Please review it with care.',
  PARTS.report,
].join('\n\n');

function expectWorkersLines(body) {
  expect(body.match(/\/kind \w+/g)).toEqual(['/kind bug']);
  expect(body.match(/\b(?:fixes|closes) #\d+/gi)).toEqual(['Fixes #7']);
  expect(body.match(/```release-note/g)).toHaveLength(1);
  expect(body).toContain(BOX);
  expect(body).not.toMatch(/- \[x\]/i);
  expect(body.length).toBeLessThanOrEqual(60_000);
  const blocks = fromMarkdown(body).children;
  expect(blocks.filter(({ lang }) => lang === 'release-note')).toHaveLength(1);
  expect(blocks.at(-1)).toMatchObject({ type: 'html', value: PARTS.report });
}

test('a plain description is put in its section of the template', () => {
  expect(bodyWith({})).toBe(FILLED);
  expect(bodyWith({ template: template.replaceAll('\n', '\r\n') })).toBe(FILLED);
});

test("a template that the agent filled in gets the worker's lines in place of its own", () => {
  const body = template
    .replace('> /kind feature', '\n/kind feature')
    .replace(
      '**What this changes, and why**:',
      '## What this changes, and why\n\nRetries the dial.\n\nFixes #7',
    )
    .replace('```release-note\n', '```release-note\nAnother note')
    .replace('[ ]', '[x]');
  expect(bodyWith({ body })).toBe(FILLED);
});

test('with no template there is no kind and no release note', () => {
  expect(bodyWith({ template: undefined })).toMatch(/^Retries the dial\.\n\nFixes #7\n/);
});

describe('a line that CI reads', () => {
  const liveIn = (body) => body.match(/^\s*\/[a-z].*/gim)?.map((line) => line.trim()) ?? [];

  test.each([
    ['<!-- For example:\n/area storage\n-->', '/area network', ['/area network']],
    ['> /area network\n> /area storage', '/AREA storage', ['/area storage']],
    ['Name it with `/sig NAME`.', '/sig node\n/area network', ['/sig node']],
    ['/area network', 'Retries the dial.', ['/area network']],
    ['## Why\n\n## Labels\n\n/area network', 'Retries the dial.', ['/area network']],
    ['## Why\n\n## Labels\n\n/area network', '## Labels\n\n/area test', ['/area test']],
    ['## Why\n\n## Labels\n\n/area network\n/area storage', 'Retries the dial.', []],
    ['For example:\n\n/area network\n\n```\n/priority high\n```', 'None applies.', []],
    [
      '`/label NAME`, `/changelog skip`',
      '/label docs-needed\n/changelog skip',
      ['/label docs-needed', '/changelog skip'],
    ],
    ['<!-- /milestone v1 -->', '/milestone v1.2', ['/milestone v1.2']],
    ['/area x', '/area network @everyone', ['/area x']],
  ])('that the template %j offers, given %j, arrives as %j', (template, body, live) => {
    expect(liveIn(bodyWith({ template, body }))).toEqual(live);
  });

  test.each([
    ...['/approve', '/lgtm', '/merge', '/close', '/retest', '/test all', '/ok-to-test', '/e2e'],
    ...['/deploy staging', '/azp run', '/cherry-pick v1', '/label approved', '/triage accepted'],
    ...['/tests all', '/gcbrun full', '/pj-rehearse all', '/label ok-to-test'],
    ...['/override ci', '/assign maintainer', '/oompa stop', '/hold cancel', '/automerge on'],
  ])('is never %s, though the template has it', (line) => {
    expect(liveIn(bodyWith({ template: `## Why\n\n## Then\n\n${line}`, body: line }))).toEqual([]);
  });

  test.each([
    ['```release-notes\n```', 'Done.', '```release-notes\nDials are retried.\n```'],
    [
      '```release-note:bug\n```\n```release-note:new\n```',
      '```release-note:new\nX\n```',
      '```release-note:new\nDials are retried.\n```',
    ],
    ['```other operator\n```', '```bugfix operator\nFixed\n```', '```bugfix operator\nFixed\n```'],
    [
      '<!-- changelog: none -->',
      '<!-- changelog: Retry a dial -->',
      '<!-- changelog: Retry a dial -->',
    ],
    ['```docs\n```', '```docs\nNone\n```', '```docs\nNone\n```'],
    [
      '<!-- notes:start -->\n<!-- notes:end -->',
      '<!-- notes:start -->\nRetries.\n<!-- notes:end -->',
      '<!-- notes:start -->\nRetries.\n<!-- notes:end -->',
    ],
    [
      '## Why\n## More\n<details>\n<summary>Tips</summary>\n\nBe kind.\n</details>',
      'Done.',
      '<details>\n<summary>Tips</summary>\n\nBe kind.\n</details>',
    ],
  ])('may be a block: %j', (template, body, block) => {
    expect(bodyWith({ template, body })).toContain(block);
  });

  test("is no fold that would hide the worker's lines", () => {
    expect(
      bodyWith({ template: '<details>\n</details>', body: '<details>', report: '' }),
    ).not.toContain('<details>');
  });
});

test('a template that asks for neither gets neither, and loses its placeholder', () => {
  expect(
    bodyWith({ template: '## Summary\n\nDescribe it.\n\n## Issue\n\nFixes #(number)\n' }),
  ).toMatch(/^## Summary\n\nRetries the dial\.\n\n## Issue\n\nFixes #7\n\nAn AI/);
});

test('the link to the issue goes where the template asks for it', () => {
  const template = '## Why\n\n**Which issue** *(optional)*:\nFixes #\n\n## More';
  expect(bodyWith({ template })).toContain('*(optional)*:\n\nFixes #7\n\n## More\n\nAn AI');
});

test('the boxes of a template with no headings are restored', () => {
  expect(
    bodyWith({ template: '- [x] Tested\n- [ ] Documented', body: 'Done.\n\n* [X] Tested' }),
  ).toMatch(/^Done\.\n\n\* \[ \] Tested\n\n- \[ \] Documented\n\nFixes #7/);
});

test("a person's pull request says that an AI assisted", () => {
  expect(bodyWith({ author: 'person' })).toContain('An AI assisted');
});

test.each([
  ['/kind Feature', 'feature'],
  ['bug\n/approve', 'cleanup'],
])('the kind %j becomes %s', (kind, chosen) => {
  expect(bodyWith({ kind })).toContain(`\n/kind ${chosen}\n\n**What`);
});

test("the kinds are the template's, or the usual ones", () => {
  expect(templateKinds(template)).toEqual(['bug', 'cleanup', 'feature']);
  expect(templateKinds('## Summary')).toContain('regression');
});

test("a huge answer is cut, and the worker's lines stay", () => {
  const long = 'A sentence that goes on. '.repeat(2_800);
  const body = bodyWith({
    body: `${long}\n\n**Use of AI**:\n\n${long}\n\n${BOX}`,
    releaseNote: long,
  });
  expectWorkersLines(body);
  expect(body).toContain('Cut to fit');
});

test("nothing that the agent writes doubles or disables the worker's lines", () => {
  const piece = fc.constantFrom(
    '\n',
    '\n\n',
    '```',
    '```release-note',
    '/kind feature',
    'see /kind flake ',
    ' Closes #99',
    'Fixes #7',
    '<!--',
    '<pre>',
    '> ',
    '    ',
    '**Release note**:',
    '**Use of AI**:',
    BOX.replace('[ ]', '[x]'),
    'text ',
  );
  const text = fc.array(piece, { maxLength: 15 }).map((pieces) => pieces.join(''));
  const holds = fc.property(text, text, (body, releaseNote) =>
    expectWorkersLines(bodyWith({ body, releaseNote })),
  );
  fc.assert(holds, { seed: 1, numRuns: 200 });
});
