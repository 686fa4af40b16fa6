import { plainText } from './characters.js';
import { ANY_STYLE, type CommitStyle } from './commit-style.js';
import { shorten } from './cut.js';
import { ATTESTATION, CLOSING_KEYWORD, MENTION, SKIP_CI } from './triggers.js';

/** What is too long is brought to git's usual width. */
const WIDTH = 72;
const DEFAULT_SUBJECT = 'Update the code';

const ATTESTATION_LINE = new RegExp(`^[ \\t>*-]*(?:${ATTESTATION.source})[ \\t]*:.*\\n?`, 'gim');
const SKIP_CHECKS = /(skip)-(checks\s*:)/gi;
/** The start of a subject, up to a place inside its scope. `fix(@acme/core):` names a package. */
const IN_SCOPE = /^\w+\([^()\n]*$/;
const TRAILER = /^[A-Z][a-z]*(?:-[A-Za-z]+)*: \S/;

/** A message from its two parts. It is made fit to push when its commit is rebuilt. */
export function commitMessage({ subject, body = '' }: { subject: string; body?: string }): string {
  return `${subject.replace(/\s+/g, ' ').trim() || DEFAULT_SUBJECT}\n\n${body}`.trimEnd();
}

export const mergeMessage = (branch: string) =>
  `Merge ${branch} into this branch\n\nThis brings the pull request up to date.`;

/**
 * Makes a message fit to push: a subject with no trailing period, a blank line, and a body, all within
 * the project's lengths, that speak for nobody and trigger nothing. A message that is fit already
 * comes back unchanged, but for a final newline: the result has none.
 */
export function tidyMessage(message: string, fallbackSubject: string, style = ANY_STYLE): string {
  // Reshaping can join the halves of a trigger, which the second pass then finds.
  return tidyOnce(tidyOnce(message, fallbackSubject, style), fallbackSubject, style);
}

function tidyOnce(message: string, fallbackSubject: string, style: CommitStyle): string {
  const [firstLine = '', ...rest] = defusedLines(message);
  const written = asSubject(firstLine) || asSubject(defusedLines(fallbackSubject)[0] ?? '');
  const subject = fitSubject(written, style);
  const overflow = written.length > style.longestSubject ? [firstLine, ''] : [];
  const body = [...overflow, ...withoutBlankStart(rest)].flatMap((line) =>
    wrap(line, style.longestLine),
  );
  const tidied = [subject, '', ...body].join('\n').trimEnd();

  // Wrapping can bring a trailer's name to the start of a line, where it would count.
  return tidied.replace(ATTESTATION_LINE, (line) => line.replace(':', ''));
}

/** Adds the trailers that the message lacks, in the one last paragraph where git looks for them. */
export function withTrailers(message: string, trailers: string[]): string {
  const text = message.trimEnd();
  const paragraphs = text.split('\n\n');
  const last = paragraphs.slice(1).at(-1)?.split('\n') ?? [''];
  const present = last.every((line) => TRAILER.test(line)) ? last : [];
  const missing = [...new Set(trailers.map((line) => line.replace(/\s+/g, ' ').trim()))].filter(
    (line) => !present.includes(line),
  );
  if (missing.length === 0) return text;
  return text + (present.length > 0 ? '\n' : '\n\n') + missing.join('\n');
}

function defusedLines(message: string): string[] {
  const lines = plainText(message)
    .replace(/[^\S\n\t]/g, ' ')
    .replace(ATTESTATION_LINE, '')
    // The type in `fix: #12` and `fix(#12):` has to stay, so the word is put between the two.
    .replace(/(?<=^fix(?:: |\())(?=#\d)/, 'issue ')
    .replace(CLOSING_KEYWORD, (keyword) => (/^[A-Z]/.test(keyword) ? 'Refs' : 'refs'))
    .replace(SKIP_CI, (directive) => `(${directive.slice(1, -1)})`)
    .replace(SKIP_CHECKS, '$1 $2')
    .replace(MENTION, (mention, at: number, text: string) =>
      text[at - 1] === '`' || (mention.includes('/') && IN_SCOPE.test(text.slice(0, at)))
        ? mention
        : `\`${mention}\``,
    )
    .split('\n');
  return withoutBlankStart(lines.map((line) => line.trimEnd()));
}

function withoutBlankStart(lines: string[]): string[] {
  const start = lines.findIndex((line) => line !== '');
  return start < 0 ? [] : lines.slice(start);
}

function asSubject(line: string): string {
  return line
    .trim()
    .replace(/\s+/g, ' ')
    .replace(/(?<![. ])[. ]+$/, '');
}

function fitSubject(written: string, { shortestSubject, longestSubject }: CommitStyle): string {
  if (written === '') return DEFAULT_SUBJECT;
  // At the end, so that a prefix stays where it is.
  if ([...written].length < shortestSubject) return `${written} (see the diff)`;
  if (written.length <= longestSubject) return written;
  const width = Math.min(WIDTH, longestSubject);
  const lastSpace = written.lastIndexOf(' ', width - 1);
  return lastSpace < width / 2 ? shorten(written, width) : `${written.slice(0, lastSpace)}…`;
}

/** Breaks a long line between words, under its own indent. A long word, such as a URL, stays whole. */
function wrap(line: string, longest: number): string[] {
  if (line.length <= longest) return [line];
  const lead = /^\s{0,24}(?:(?:[-*+]|\d{1,3}[.)]) )?/.exec(line)?.[0] ?? '';
  const [first = '', ...words] = line.slice(lead.length).trim().split(/\s+/);
  const lines: string[] = [];
  let current = lead + first;
  for (const word of words) {
    if (current.length + 1 + word.length <= Math.min(WIDTH, longest)) {
      current += ` ${word}`;
    } else {
      lines.push(current);
      current = ' '.repeat(lead.length) + word;
    }
  }
  return [...lines, current];
}
