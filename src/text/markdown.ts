import type { Nodes, Root } from 'mdast';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { gfmFromMarkdown } from 'mdast-util-gfm';
import { gfm } from 'micromark-extension-gfm';
import { workLimit, type Effort } from './work-limit.js';

/** A stretch of the source, by offsets. */
export interface Span {
  start: number;
  end: number;
}

/** Emphasis hides nothing and triggers nothing, and it is the slowest thing to parse. */
const EMPHASIS = ['attention', 'strikethrough'];
const HTML = ['htmlFlow', 'htmlText'];

/**
 * Parses as GitHub does, or gives `undefined` for a text that is too intricate to parse quickly.
 * With `html: false`, tags are ordinary text.
 */
export function parseMarkdown(
  text: string,
  { html = true, effort = 'brief' }: { html?: boolean; effort?: Effort } = {},
): Root | undefined {
  const isKnown =
    last?.text === text && last.html === html && (last.tree ?? last.effort === effort);
  if (!isKnown) last = { text, html, effort, tree: parse(text, html, effort) };
  return last?.tree;
}

/** A text is often asked for twice in a row: for what it shows, and then for what it says. */
let last: { text: string; html: boolean; effort: Effort; tree: Root | undefined } | undefined;

function parse(text: string, html: boolean, effort: Effort): Root | undefined {
  // The parser would skip a byte order mark, and every offset would be one short.
  const source = text.replace(/^\ufeff/, '\n');
  const disable = { null: html ? EMPHASIS : [...EMPHASIS, ...HTML] };
  try {
    return fromMarkdown(source, {
      extensions: [gfm(), { disable }, workLimit(source, effort)],
      // The transforms make nodes that have no offsets.
      mdastExtensions: gfmFromMarkdown().map((extension) => ({ ...extension, transforms: [] })),
    });
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}

/** A node and all below it, in the order of the source. */
export function nodesOf(node: Nodes, found: Nodes[] = []): Nodes[] {
  found.push(node);
  if ('children' in node) for (const child of node.children) nodesOf(child, found);
  return found;
}

export function spanOf(node: Nodes): Span {
  return { start: node.position?.start.offset ?? 0, end: node.position?.end.offset ?? 0 };
}

export function isCode(node: Nodes): boolean {
  return node.type === 'code' || node.type === 'inlineCode';
}

/** Answers whether an offset of `text` lies in any of the spans. */
export function within(text: string, spans: Span[]): (offset: number) => boolean {
  const covered = new Uint8Array(text.length);
  for (const { start, end } of spans) covered.fill(1, start, end);
  return (offset) => covered[offset] === 1;
}

/** Replaces spans, and passes the rest through `between`. Of spans that overlap, the first counts. */
export function rewrite(
  source: string,
  edits: (Span & { text: string })[],
  between = (text: string) => text,
): string {
  let result = '';
  let offset = 0;
  for (const edit of edits.toSorted((a, b) => a.start - b.start)) {
    if (edit.start < offset) continue;
    result += between(source.slice(offset, edit.start)) + edit.text;
    offset = edit.end;
  }
  return result + between(source.slice(offset));
}
