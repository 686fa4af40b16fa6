import { plainText } from './characters.js';
import { shorten } from './cut.js';
import { ATTESTATION, CLOSING_KEYWORD, MENTION, SKIP_CI } from './triggers.js';

const SHORTEST_SUBJECT = 10;
const WIDTH = 72;
const DEFAULT_SUBJECT = 'Update the code';

const ATTESTATION_LINE = new RegExp(`^[ \\t>*-]*(?:${ATTESTATION.source})[ \\t]*:.*\\n?`, 'gim');
const SKIP_CHECKS = /(skip)-(checks\s*:)/gi;
const TRAILER = /^[A-Z][a-z]*(?:-[A-Za-z]+)*: \S/;

/** A message that keeps the rules of `tidyMessage`, from its two parts. */
export function commitMessage({ subject, body = '' }: { subject: string; body?: string }): string {
  return tidyMessage(`${subject.replace(/\s+/g, ' ')}\n\n${body}`, DEFAULT_SUBJECT);
}

export const mergeMessage = (branch: string) =>
  `Merge ${branch} into this branch\n\nThis brings the pull request up to date.`;

/**
 * Makes a message fit to push: a subject of 10 to 72 characters with no trailing period, a blank
 * line, and a body wrapped at 72 that speaks for nobody and triggers nothing. A message that is
 * fit already comes back unchanged, but for a final newline: the result has none.
 */
export function tidyMessage(message: string, fallbackSubject: string): string {
  // Reshaping can join the halves of a trigger, which the second pass then finds.
  return tidyOnce(tidyOnce(message, fallbackSubject), fallbackSubject);
}

function tidyOnce(message: string, fallbackSubject: string): string {
  const [firstLine = '', ...rest] = defusedLines(message);
  const written = asSubject(firstLine) || asSubject(defusedLines(fallbackSubject)[0] ?? '');
  const subject = fitSubject(written);
  const overflow = written.length > WIDTH ? [firstLine, ''] : [];
  const body = [...overflow, ...withoutBlankStart(rest)].flatMap(wrap);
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
    .replace(CLOSING_KEYWORD, (keyword) => (/^[A-Z]/.test(keyword) ? 'Refs' : 'refs'))
    .replace(SKIP_CI, (directive) => `(${directive.slice(1, -1)})`)
    .replace(SKIP_CHECKS, '$1 $2')
    .replace(MENTION, (mention, at: number, text: string) =>
      text[at - 1] === '`' ? mention : `\`${mention}\``,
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

function fitSubject(written: string): string {
  if (written === '') return DEFAULT_SUBJECT;
  if ([...written].length < SHORTEST_SUBJECT) return `Changes: ${written}`;
  if (written.length <= WIDTH) return written;
  const lastSpace = written.lastIndexOf(' ', WIDTH - 1);
  return lastSpace < WIDTH / 2 ? shorten(written, WIDTH) : `${written.slice(0, lastSpace)}…`;
}

/** Breaks a long line between words, under its own indent. A long word, such as a URL, stays whole. */
function wrap(line: string): string[] {
  if (line.length <= WIDTH) return [line];
  const lead = /^\s{0,24}(?:(?:[-*+]|\d{1,3}[.)]) )?/.exec(line)?.[0] ?? '';
  const [first = '', ...words] = line.slice(lead.length).trim().split(/\s+/);
  const lines: string[] = [];
  let current = lead + first;
  for (const word of words) {
    if (current.length + 1 + word.length <= WIDTH) {
      current += ` ${word}`;
    } else {
      lines.push(current);
      current = ' '.repeat(lead.length) + word;
    }
  }
  return [...lines, current];
}
