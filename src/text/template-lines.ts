// A template may ask for lines that the project's CI reads, such as `/area network`. Everything
// else that the agent writes is made inert, so these are set aside first, and put back after.
import { randomBytes } from 'node:crypto';
import { literalsOf } from './sections.js';

const COMMAND = /^\/([a-z][\w-]{0,40})((?: +[\w./:-]{1,60}){0,5})$/i;
/** However the template offers it: as a line, quoted, in a list, in a comment or in code. */
const OFFERED = /(?:^[ \t>*<!-]*|`)\/([a-z][\w-]{0,40})(?![\w/.-])/gim;
/** The commands that describe a change. Any other might approve, merge, close or run something. */
const DESCRIBES = new RegExp(
  '^(?:area|sig|wg|committee|component|module|package|subsystem|service|feature|type|topic|scope|' +
    'category|priority|severity|impact|risk|size|team|group|language|lang|platform|os|arch|provider|' +
    'milestone|version|semver|changelog|docs?|documentation|jira|ticket|issue|label|triage)$',
  'i',
);
/** A label can do those things too. */
const ACTING_LABEL =
  /approv|lgtm|accept|merge|\bok|safe|test|\bci\b|run|deploy|release|trust|tide|override|backport|cherry|hold/i;
const WITHOUT_VALUE = /^(?:release-note-none|no-changelog|skip-changelog)$/;
const INTRODUCES_EXAMPLE = /example|e\.g\.|such as|like this/i;
/** A comment that the template has people fill in: `<!-- changelog: none -->`. */
const FIELD = /^(<!-- ?[a-z][\w-]{1,40}:)(?:(?!--)[\w .,;()'/-]){0,300}-->$/;
/** Some tools read the words after a fence's language, as in ```bugfix operator. */
const WORDY_FENCE = /^```(\w{1,20}(?: \w{1,20}){1,2})$/gm;
const MARKER = /^<!--[\w\s:/-]{0,40}?(?:\b|_)(?:start|begin|end)(?:\b|_)[\w\s:/-]{0,40}-->$/i;
const FOLD = /^(?:<details>|<\/details>|(?:<details>\s*)?<summary>[\w ,?()-]{1,100}<\/summary>)$/;

export class TemplateLines {
  /** The commands that the template itself gives: one line, where there is no choice to make. */
  readonly given: string[];
  private readonly lines: Set<string>;
  private readonly commands = new Map<string, string>();
  private readonly hasWordyFence: boolean;
  private readonly aside: string[] = [];
  private readonly token = `note${randomBytes(6).toString('hex')}`;

  /** `visible` is the template less its comments. */
  constructor(template: string, visible: string) {
    this.lines = new Set(template.split('\n').map((line) => line.trim()));
    for (const [, name = ''] of template.matchAll(OFFERED))
      this.commands.set(name.toLowerCase(), name);
    const inLiteral = literalsOf(visible);
    const shown = [...visible.matchAll(/^\/.*/gm)].flatMap(({ 0: line, index }) => {
      const lead = visible.slice(0, index).trimEnd().split('\n').at(-1) ?? '';
      if (inLiteral(index) || INTRODUCES_EXAMPLE.test(lead)) return [];
      return this.commandIn(line.trimEnd()) ?? [];
    });
    this.hasWordyFence = template.search(WORDY_FENCE) >= 0;
    const nameOf = (line: string) => line.split(' ', 1)[0];
    this.given = shown.filter(
      (line) => shown.filter((other) => nameOf(other) === nameOf(line)).length === 1,
    );
  }

  /** Replaces each line that may stay as it is with a plain word. `commands: false` keeps only those given. */
  setAside(text: string, { commands = true } = {}): string {
    const wordFor = (kept: string) => `${this.token}n${this.aside.push(kept)}x`;
    const fenced = this.hasWordyFence
      ? text.replace(WORDY_FENCE, (_, words: string) => `\`\`\`${wordFor(words)}`)
      : text;
    return fenced.replace(/^[ \t]{0,3}([/<].*?)[ \t]*$/gm, (whole, line: string) => {
      if (this.isMarkup(line)) return wordFor(line);
      const command = this.commandIn(line);
      return command && (commands || this.given.includes(command)) ? wordFor(command) : whole;
    });
  }

  /** A fold that is not closed would hide all that follows, so it is dropped. */
  putBack(text: string): string {
    const token = new RegExp(`${this.token}n(\\d+)x`, 'g');
    const lineOf = (number = '') => this.aside[Number(number) - 1] ?? '';
    let depth = 0;
    for (const [, number] of text.matchAll(token)) {
      if (lineOf(number).startsWith('<details>')) depth++;
      if (lineOf(number) === '</details>') depth--;
      if (depth < 0) break;
    }
    return text.replace(token, (_, number: string) =>
      depth !== 0 && FOLD.test(lineOf(number)) ? '' : lineOf(number),
    );
  }

  private isMarkup(line: string): boolean {
    if (/oompa/i.test(line)) return false;
    const field = FIELD.exec(line)?.[1];
    if (field && [...this.lines].some((each) => each.startsWith(field))) return true;
    return this.lines.has(line) && (FOLD.test(line) || MARKER.test(line));
  }

  /** The line as the template would spell it, if it is a command that the template offers and that is safe. */
  private commandIn(line: string): string | undefined {
    const [, written = '', values = ''] = COMMAND.exec(line) ?? [];
    const name = this.commands.get(written.toLowerCase()) ?? '';
    const acts = /^(?:label|triage)$/i.test(name) && ACTING_LABEL.test(values);
    if (acts || !(values ? DESCRIBES : WITHOUT_VALUE).test(name)) return undefined;
    const spelt = `/${name}${values.replace(/ +/g, ' ')}`;
    return [...this.lines].find((each) => each.toLowerCase() === spelt.toLowerCase()) ?? spelt;
  }
}
