import { nodesOf, parseMarkdown, spanOf, within } from './markdown.js';

/** A heading and the text under it. The text before the first heading has the heading `''`. */
export interface Section {
  heading: string;
  text: string;
}

/** Templates head their sections with `## Title`, with `**Title**:` or with an underlined title. */
const HEADING =
  /^(?:#{1,6} .*|\*\*[^*\n]+\*\*[:? \t]*(?:\*?\(.*\)\*?[: \t]*)?|[^\s>*-].*\n(?:={3,}|-{3,})[ \t]*)$/gm;

/** Splits at each heading that `isWanted` and that is not in code or a comment. */
export function sectionsOf(
  markdown: string,
  isWanted: (heading: string) => boolean = () => true,
): Section[] {
  const inLiteral = literalsOf(markdown);
  const headings = [...markdown.matchAll(HEADING)]
    .filter((match) => !inLiteral(match.index) && isWanted(match[0]))
    .map((match) => ({ heading: match[0], start: match.index }));
  const all = [{ heading: '', start: 0 }, ...headings];
  return all.map(({ heading, start }, index) => ({
    heading,
    text: markdown.slice(start + heading.length, all[index + 1]?.start),
  }));
}

/** Answers whether an offset lies in a block of code or HTML. */
export function literalsOf(markdown: string): (offset: number) => boolean {
  const tree = parseMarkdown(markdown);
  const nodes = tree ? nodesOf(tree) : [];
  const literals = nodes.filter(({ type }) => type === 'code' || type === 'html');
  return within(markdown, literals.map(spanOf));
}

/** The words of a heading or a box, by which it is known however it is marked up. */
export function wordsOf(line: string): string {
  return line.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '');
}
