import { isCode, nodesOf, parseMarkdown, rewrite, spanOf } from './markdown.js';
import { visibleText } from './visible.js';

const OUR_COMMAND = /^\/oompa\s+([\w-]+)[.!]?$/;
/** Another bot's command has a few plain arguments. A sentence that starts with a path has more. */
const OTHER_COMMAND = /^\/(?!oompa\b)[a-z][\w-]*(?:\s+[\w/=.-]+){0,3}(?:\s+@[\w/-]+)*$/;
const EMOJI = /:[\w+-]{1,40}:|\p{Extended_Pictographic}/gu;
const COURTESY =
  /\b(?:lgtm|sgtm|looks good(?: to me)?|thanks(?: a lot)?|thank you|thx|ty|nice(?: work)?|great(?: work)?|approved|ship it)\b|\+1\b/g;

/**
 * Finds the `known` commands to `/oompa` that stand on a line of their own, outside code and quotes, and
 * whether the comment says anything else that could want an answer.
 */
export function readCommands(
  markdown: string,
  known: string[],
): { commands: string[]; hasProse: boolean } {
  const text = visibleText(markdown);
  const tree = parseMarkdown(text);
  if (!tree) return { commands: [], hasProse: true };

  // What is quoted was said before. Code is something said, but never a command.
  const edits = nodesOf(tree).flatMap((node) => {
    if (node.type === 'blockquote') return [{ ...spanOf(node), text: '' }];
    const isLiteral = isCode(node) || (node.type === 'html' && node.value.includes('\n'));
    return isLiteral ? [{ ...spanOf(node), text: 'code' }] : [];
  });
  const lines = rewrite(text, edits)
    .toLowerCase()
    .split(/[\r\n]/)
    .map((line) => line.trim());

  const commandOn = (line: string) => known.find((name) => name === OUR_COMMAND.exec(line)?.[1]);
  return {
    commands: [...new Set(lines.flatMap((line) => commandOn(line) ?? []))],
    hasProse: lines.some((line) => !commandOn(line) && isProse(line)),
  };
}

function isProse(line: string): boolean {
  const words = line.replace(EMOJI, '').trim();
  return !OTHER_COMMAND.test(words) && /[\p{L}\p{N}?？]/u.test(words.replace(COURTESY, ''));
}
