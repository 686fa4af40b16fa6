import type { Nodes, Root } from 'mdast';
import { plainText } from './characters.js';
import { cut, shorten } from './cut.js';
import { htmlBlock, htmlSpan } from './html-code.js';
import { isCode, nodesOf, parseMarkdown, rewrite, spanOf, within, type Span } from './markdown.js';
import { ATTESTATION, CLOSING_KEYWORD, SKIP_CI } from './triggers.js';

/** A zero-width space. After a trigger's first character, it leaves the look and ends the effect. */
const BREAK = '\u200b';
const CUT_NOTICE = '\n\n_(Cut to fit.)_';

const anyOf = (...patterns: RegExp[]) =>
  new RegExp(patterns.map(({ source }) => source).join('|'), 'gim');

const SLASH_COMMAND = /\/(?<=^[^\S\n]*\/)[a-z][\w-]*(?![\w/.-])/;
const MARKER = /<!--(?=\s*oompa)/;
const TICKED_BOX = /\[(?<=[-*+.)]\s+\[)x\]/;
const SIGNATURE = new RegExp(`(?:${ATTESTATION.source})(?=[ \\t]*:)`);
const TAG = /<(?=[!?/]|[a-z][a-z\d-]*(?:[\s/>]|$))/;
const IMAGE = /!(?=\[)/;
const AT_SIGN = /(?<![a-z\d])@(?=[a-z\d])/;
/** An entity can spell any other trigger. */
const ENTITY = /&(?!(?:lt|gt|amp|quot);)(?=#?\w{1,32};)/;

/** Bots read these from the raw text, so a fence is no shelter. */
const LIVE_IN_CODE = anyOf(SLASH_COMMAND, MARKER, TICKED_BOX, SIGNATURE, CLOSING_KEYWORD);
/** Such a block is read from the raw text, so it must stay a fence. */
const READ_BY_BOTS = /release|note|change-?log/i;
const MARKUP = anyOf(TAG, IMAGE);
const LIVE_IN_PROSE = anyOf(AT_SIGN, ENTITY);
const LIVE_IN_A_SPAN = anyOf(MARKER, CLOSING_KEYWORD);
const LIVE_IN_A_LINE = anyOf(LIVE_IN_CODE, MARKUP, LIVE_IN_PROSE, SKIP_CI, /^(?:```|~~~)/);

/**
 * Makes others' Markdown safe to post between blank lines: it reads the same, triggers nothing and
 * leaves nothing open. HTML shows as text, and an image as a link. `moreTriggers`, a global
 * pattern with no groups, names what else is live where the text is going.
 */
export function inertText(markdown: string, limit = 50_000, moreTriggers?: RegExp): string {
  const whole = plainText(markdown).trimEnd();
  const live = moreTriggers ? anyOf(moreTriggers, LIVE_IN_CODE) : LIVE_IN_CODE;
  let kept = cut(whole, limit);
  for (;;) {
    const text = inertMarkup(kept, live) + (kept === whole ? '' : CUT_NOTICE);
    if (text.length <= limit) return text;
    if (kept === '') return shorten(text.trim(), limit);
    kept = cut(kept, Math.floor((kept.length * (limit - CUT_NOTICE.length)) / text.length));
  }
}

/** Others' text as one line that triggers nothing, for a title or a part of a sentence. */
export function inertLine(text: string, limit = 256): string {
  return shorten(defuse(oneLine(text), LIVE_IN_A_LINE), limit);
}

/** `text` on one line, between backticks that it cannot close. */
export function codeSpan(text: string): string {
  const content = defuse(plainText(text).replaceAll('\n', ' '), LIVE_IN_A_SPAN) || ' ';
  const fence = fenceFor(content, 1);
  const padding = /^`|`$/.test(content) ? ' ' : '';
  return fence + padding + content + padding + fence;
}

/** `text`, unchanged, in a fence that it cannot close. To post it, pass the result to `inertText`. */
export function codeBlock(text: string, language = ''): string {
  const fence = fenceFor(text, 3);
  const lines = text.endsWith('\n') ? text : `${text}\n`;
  return `${fence}${language.replace(/[^\w+#.-]/g, '')}\n${lines}${fence}`;
}

function oneLine(text: string): string {
  return plainText(text).replace(/\s+/g, ' ').trim();
}

function fenceFor(text: string, shortest: number): string {
  const runs = text.match(/`+/g) ?? [];
  return '`'.repeat(runs.reduce((length, run) => Math.max(length, run.length + 1), shortest));
}

function defuse(text: string, triggers: RegExp, isSheltered?: (at: number) => boolean): string {
  return text.replace(triggers, (trigger, at: number) =>
    isSheltered?.(at) ? trigger : trigger.charAt(0) + BREAK + trigger.slice(1),
  );
}

/** Defusing can change which parts are code, so it is repeated until nothing is left. */
function inertMarkup(markdown: string, live: RegExp): string {
  const liveOrMarkup = anyOf(live, MARKUP);
  let text = markdown;
  for (let pass = 0; pass < 4; pass++) {
    // The added paragraph stands for whatever the worker appends.
    const tree = parseMarkdown(`${text}\n\nend`, { html: false });
    if (!tree) break;
    const inCode = within(
      text,
      nodesOf(tree).flatMap((node) => sureCodeOf(node, text)),
    );
    const defused = defuse(text, liveOrMarkup, inCode) + missingFence(tree, text);
    if (defused === text) return finish(text, tree, live, inCode);
    text = defused;
  }
  return markdown.search(live) < 0 ? codeBlock(markdown) : htmlBlock(markdown, live);
}

/** Defuses mentions outside code and addresses, and writes code that holds a trigger as HTML. */
function finish(text: string, tree: Root, live: RegExp, inCode: (at: number) => boolean): string {
  const nodes = nodesOf(tree);
  const inAddress = within(
    text,
    nodes.flatMap((node) => addressOf(node, text)),
  );
  const breakAt = (at: number) => ({ start: at + 1, end: at + 1, text: BREAK });
  const offsetsOf = (triggers: RegExp) => [...text.matchAll(triggers)].map(({ index }) => index);
  const inProse = offsetsOf(LIVE_IN_PROSE).filter((at) => !inCode(at) && !inAddress(at));
  const triggers = offsetsOf(live);
  const isTrigger = within(
    text,
    triggers.map((start) => ({ start, end: start + 1 })),
  );
  const asHtml = nodes.flatMap((node) => {
    if (node.type !== 'code' && node.type !== 'inlineCode') return [];
    const { start, end } = spanOf(node);
    let at = start;
    while (at < end && !isTrigger(at)) at++;
    if (at === end) return [];
    if (node.type === 'inlineCode') return { start, end, text: htmlSpan(node.value) };
    if (READ_BY_BOTS.test(node.lang ?? '')) return [];
    return { start, end, text: htmlBlock(node.value, live, tree.children.includes(node)) };
  });
  return rewrite(text, [...asHtml, ...[...inProse, ...triggers].map(breakAt)]);
}

/** A tag that starts a line opens a block, even in the middle of what looks like a code span. */
function sureCodeOf(node: Nodes, text: string): Span[] {
  if (!isCode(node)) return [];
  const { start, end } = spanOf(node);
  const lineEnd = node.type === 'inlineCode' ? text.slice(start, end).indexOf('\n') : -1;
  return [{ start, end: lineEnd < 0 ? end : start + lineEnd }];
}

/** Where a link holds its address, which a break would spoil. */
function addressOf(node: Nodes, text: string): Span[] {
  if (node.type !== 'link') return [];
  const { start, end } = spanOf(node);
  const label = text[start] === '[' ? node.children.at(-1) : undefined;
  return [{ start: label ? spanOf(label).end : start, end }];
}

function missingFence(tree: Root, text: string): string {
  const last = tree.children.at(-1);
  if (last?.type !== 'code') return '';
  return `\n${/`+|~+/.exec(text.slice(spanOf(last).start))?.[0]}`;
}
