import { isCode, nodesOf, parseMarkdown, rewrite, spanOf } from './markdown.js';
import { meaningOf, type Meaning } from './own-words.js';
import type { Effort } from './work-limit.js';

const OUR_COMMAND = /^\/oompa\s+([\w-]+)[.!]?$/;
/** Whoever gives a reason with it, or spells it as a mention, still wants the work to stop. */
const STOPPING =
  /^\/oompa\s+stop(?![\w-])|^@oompa[,:]?\s+(?:please )?stop(?: please| now)?(?:[.,!]|$)/;
/** GitHub shows a quote that begins like this as a coloured box, of the writer's own words. */
const ALERT = /^>\s*\[![a-z]+]/i;
/** What a mail program puts above the message that it quotes, on one line or wrapped to two. */
const ATTRIBUTION =
  /^on [^\n]{0,200}(?:\b20\d\d\b|\d:\d\d)[^\n]{0,200}(?:\n[^\n]{0,200})?wrote:[ \t]*$/gm;
const MAIL_SIGNATURE = /^(?:-- \n(?:.*\n){0,6}|sent from my [\w ]{1,30}$)/gm;

export interface Names {
  /** The words that may follow `/oompa`. */
  commands: string[];
  /** The App's login, without `[bot]`. */
  self?: string;
}

export interface Said {
  commands: string[];
  /** What the writer's own words come to, apart from the commands. */
  says: Meaning;
}

/**
 * Reads a comment's visible text. A command to `/oompa` stands on a line of its own, outside code
 * and quotes.
 */
export function readCommands(
  text: string,
  { commands: known, self }: Names,
  effort?: Effort,
): Said {
  const tree = parseMarkdown(text, { effort });
  if (!tree) return { commands: [], says: 'more' };

  // What is quoted was said before. Code is something said, but never a command.
  const edits = nodesOf(tree).flatMap((node) => {
    if (node.type === 'blockquote') {
      const { start, end } = spanOf(node);
      const quote = text.slice(start, end);
      // Markdown takes a line that follows a quote for a part of it, though it has no `>`.
      return [
        { start, end, text: ALERT.test(quote) ? 'alert' : quote.replace(/^[ \t]*>.*/gm, '') },
      ];
    }
    const isLiteral = isCode(node) || (node.type === 'html' && node.value.includes('\n'));
    return isLiteral ? [{ ...spanOf(node), text: '`code`' }] : [];
  });
  const lines = `${rewrite(text, edits)}\n`
    .toLowerCase()
    .replace(/\r\n?/g, '\n')
    .replace(ATTRIBUTION, '')
    .replace(MAIL_SIGNATURE, '')
    .split('\n')
    .map((line) => line.trim())
    .filter(Boolean);

  const commandOn = (line: string) =>
    known.find((name) => name === (STOPPING.test(line) ? 'stop' : OUR_COMMAND.exec(line)?.[1]));
  const rest = lines.filter((line) => !commandOn(line));
  return {
    commands: [...new Set(lines.flatMap((line) => commandOn(line) ?? []))],
    says: meaningOf(rest, self?.toLowerCase()),
  };
}
