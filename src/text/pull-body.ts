import { plainText } from './characters.js';
import { cut, shorten } from './cut.js';
import { codeBlock, inertLine, inertText } from './inert.js';
import { nodesOf, parseMarkdown, rewrite, spanOf } from './markdown.js';
import { literalsOf, sectionsOf, wordsOf, type Section } from './sections.js';
import { TemplateLines } from './template-lines.js';
import { visibleText } from './visible.js';

export interface PullBodyParts {
  issue: number;
  /** The agent's, like `kind` and `releaseNote`. */
  body: string;
  kind: string;
  releaseNote: string;
  template: string | undefined;
  /** The worker's own Markdown. */
  report: string;
  author: 'bot' | 'person';
}

const LIMIT = 60_000;
const LONGEST_TEMPLATE = 15_000;
const LONGEST_RELEASE_NOTE = 2_000;
const LONGEST_REPORT = 35_000;

const DEFAULT_KINDS =
  'bug cleanup feature design flake failing documentation regression example'.split(' ');
const DISCLOSURE = {
  bot: 'An AI wrote this pull request (Oompa, with Claude Code). Please review it with care.',
  person: 'An AI assisted with this pull request (Oompa, with Claude Code).',
};

/** CI takes the first `/kind` that it finds in the raw body, wherever that is. */
const KIND = /\/kind(?=\s)/gi;
const KIND_OR_NOTE = /\/kind(?=\s)|release-note(?<=[`~]{3}[ \t]*release-note)/gi;
const ASKS_FOR_KIND = /(?<![\w/])\/kind\b/;
const ASKS_FOR_NOTE = /```[ \t]*release-note/;
const ASKS_FOR_LINK = /^(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? #(?!\d)/im;
const BOX = /^[ \t]*(?:[-*+]|\d+[.)])[ \t]+\[ \][ \t]+\S.*(?:\n[ \t]+[^\s*+-].*)*/gm;
const DESCRIBES = /what (?:this|does|changed)|descri|summary|overview|motivation/i;

/** The kinds that a template lists as `/kind` lines, or else the usual ones. */
export function templateKinds(template: string | undefined): string[] {
  const lines = (template ?? '').matchAll(/^[ \t>*`<!-]*\/kind[ \t]+([a-z][\w-]{0,40})/gm);
  const kinds = [...new Set([...lines].flatMap((line) => line[1] ?? []))];
  return kinds.length > 0 ? kinds : [...DEFAULT_KINDS];
}

/** The agent's text in the template's sections, with the lines that must act put in by the worker. */
export function pullBody(parts: PullBodyParts): string {
  const template = cut(plainText(parts.template ?? ''), LONGEST_TEMPLATE);
  const own = new TemplateLines(template, visibleText(template));
  const form = sectionsOf(own.setAside(template, { commands: false }));
  const placeOf = (request: RegExp) => form.findIndex(({ text }) => request.test(text));
  const [kindPlace, notePlace] = [placeOf(ASKS_FOR_KIND), placeOf(ASKS_FOR_NOTE)];

  const kind = `/kind ${chosenKind(parts)}`;
  const note = releaseNoteBlock(parts.releaseNote, noteLanguage(template, parts.body));
  const [link, linkPlace] = [`Fixes #${parts.issue}`, placeOf(ASKS_FOR_LINK)];
  const footer = [linkPlace > 0 ? '' : link, DISCLOSURE[parts.author], fitReport(parts.report)];
  const blank = form.map((section) => ({
    heading: inertText(visibleText(section.heading), 300, KIND_OR_NOTE),
    text: freeText(section.text, parts.issue),
  }));
  const written = own.setAside(cut(plainText(parts.body), 2 * LIMIT));
  const texts = filledIn(blank, freeText(written, parts.issue));

  const assemble = (longest: number) => {
    const inert = texts.map((text) => inertText(text, longest, KIND_OR_NOTE));
    const kept = new Set(inert.flatMap(boxesOf).map(wordsOf));
    const sections = blank.flatMap(({ heading, text }, index) => [
      heading,
      index === kindPlace ? kind : '',
      inert[index],
      boxesOf(text)
        .filter((box) => !kept.has(wordsOf(box)))
        .map((box) => inertLine(box, LONGEST_TEMPLATE))
        .join('\n')
        .replace(KIND_OR_NOTE, ''),
      index === notePlace ? note : '',
      index === linkPlace && index > 0 ? link : '',
    ]);
    const filled = own.putBack(sections.filter(Boolean).join('\n\n'));
    const lacking = own.given.filter(
      (line) => !`\n${filled}`.includes(`\n${line.split(' ', 1)[0]}`),
    );
    return [filled, ...lacking, ...footer].filter(Boolean).join('\n\n');
  };

  // The longest sections give way first.
  for (let longest = LIMIT; ;) {
    const body = assemble(longest);
    if (body.length <= LIMIT || longest === 0) return body;
    longest = Math.floor(longest * Math.min(0.95, LIMIT / body.length));
  }
}

/** The text for each section of the form: the agent's, or the form's own where the agent has none. */
function filledIn(form: Section[], body: string): string[] {
  const headings = form.map(({ heading }) => wordsOf(heading));
  const written: (string | undefined)[] = [];
  const sections = sectionsOf(body, (heading) => headings.includes(wordsOf(heading), 1));
  const description = form.findIndex(({ heading }) => DESCRIBES.test(heading));
  let place = 0;
  for (const { heading, text } of sections) {
    // A form may use one heading twice.
    const next = headings.indexOf(wordsOf(heading), place + 1);
    place = heading && next >= 0 ? next : headings.indexOf(wordsOf(heading));
    if (sections.length === 1) place = Math.max(0, description);
    written[place] = [written[place], trimLines(text)].filter(Boolean).join('\n\n');
  }
  return form.map(({ text }, index) => written[index] ?? text);
}

/** A text less the template's comments and the lines that the worker writes, with no box ticked. */
function freeText(markdown: string, issue: number): string {
  const visible = visibleText(markdown);
  const tree = parseMarkdown(visible);
  const blocks = (tree ? nodesOf(tree) : []).filter((node) => {
    const { start, end } = spanOf(node);
    if (node.type === 'blockquote') return ASKS_FOR_KIND.test(visible.slice(start, end));
    return node.type === 'code' && !!node.lang?.startsWith('release-note');
  });
  const text = rewrite(
    visible,
    blocks.map((node) => ({ ...spanOf(node), text: '' })),
  );

  const inLiteral = literalsOf(text);
  const fixes = `(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? #(?:${issue}\\.?| ?[(<].*[)>])?`;
  const workersLine = new RegExp(`^ {0,3}(?:/kind(?: [\\w-]+)?|${fixes})[ \\t]*$\\n*`, 'gim');
  return trimLines(
    text
      .replace(/\[(?<=[-*+.)][ \t]+\[)x\]/gi, (box, at: number) => (inLiteral(at) ? box : '[ ]'))
      .replace(workersLine, (line, at: number) => (inLiteral(at) ? line : '\n')),
  );
}

function boxesOf(text: string): string[] {
  if (!text.includes('[ ]')) return [];
  const inLiteral = literalsOf(text);
  return [...text.matchAll(BOX)].filter((box) => !inLiteral(box.index)).map((box) => box[0]);
}

function trimLines(text: string): string {
  return text.replace(/^\s*\n/, '').trimEnd();
}

function chosenKind({ kind, template }: PullBodyParts): string {
  const kinds = templateKinds(template);
  const wanted = kind
    .toLowerCase()
    .replace(/^\s*\/?kind[ /]/, '')
    .trim();
  return [wanted, 'cleanup', ...kinds].find((name) => kinds.includes(name)) ?? 'cleanup';
}

/** Some templates have `release-notes`, and some offer a choice, such as `release-note:bug`. */
function noteLanguage(template: string, body: string): string {
  const languagesIn = (text: string): string[] =>
    text.match(/(?<=```[ \t]?)release-note[\w:-]{0,40}/g) ?? [];
  const offered = languagesIn(template);
  return languagesIn(body).find((each) => offered.includes(each)) ?? offered[0] ?? 'release-note';
}

/** Tools that collect release notes know only a fence of three backticks. */
function releaseNoteBlock(releaseNote: string, language: string): string {
  const unfenced = plainText(releaseNote)
    .replace(/```+(?:release-note)?/g, '`')
    .replace(/^`$/gm, '');
  const note = shorten(unfenced.trim(), LONGEST_RELEASE_NOTE) || 'NONE';
  return inertText(codeBlock(note).replace('```', `\`\`\`${language}`), LIMIT, KIND);
}

/** Only a report that would leave no room for the rest is touched. */
function fitReport(report: string): string {
  return report.length <= LONGEST_REPORT ? report : inertText(report, LONGEST_REPORT);
}
