// A template may ask for lines that the project's CI reads, such as `/area network`. Everything
// else that the agent writes is made inert, so these are set aside first, and put back after.
import { randomBytes } from 'node:crypto';

const COMMAND = /^\/([a-z][\w-]{0,40})((?: +[\w./:-]{1,60}){0,5})$/i;
/** However the template offers it: as a line, quoted, in a list, in a comment or in code. */
const OFFERED = /(?:^[ \t>*<!-]*|`)\/([a-z][\w-]{0,40})(?![\w/.-])/gim;
/** Words of commands that approve, merge, close or run things, or that call on people. */
const ACTS = new RegExp(
  '(?:^|[^a-z])(?:un|re|re-|auto|auto-)?(?:approved?|lgtm|accept(?:ed)?|ack|merge|land|ship|submit|queue|' +
    'close|open|lock|hold|ok|test|run|trigger|retry|try|build|deploy|release|publish|promote|apply|' +
    'plan|start|stop|cancel|skip|override|allow|verify|verified|check|bench(?:mark)?|preview|e2e|ci|' +
    'rebase|squash|update|revert|cherry-?pick|backport|assign|cc|review|request|sign|transfer|delete|' +
    'remove|label|lifecycle|oompa)(?![a-z])',
  'i',
);
/** These only describe a change, whatever follows them: `/area test` runs nothing. */
const DESCRIBES = /^(?:area|sig|wg|component|type|topic|scope|category|priority|team|language)$/i;
const MARKER = /^<!--[\w\s:/-]{0,40}?(?:\b|_)(?:start|begin|end)(?:\b|_)[\w\s:/-]{0,40}-->$/i;
const FOLD = /^(?:<details>|<\/details>|(?:<details>\s*)?<summary>[\w ,?()-]{1,100}<\/summary>)$/;

export class TemplateLines {
  /** The commands that the template itself gives: one line, where there is no choice to make. */
  readonly given: string[];
  private readonly lines: Set<string>;
  private readonly commands = new Map<string, string>();
  private readonly aside: string[] = [];
  private readonly token = `x${randomBytes(8).toString('hex')}`;

  /** `visible` is the template less its comments. */
  constructor(template: string, visible: string) {
    this.lines = new Set(template.split('\n').map((line) => line.trim()));
    for (const [, name = ''] of template.matchAll(OFFERED))
      this.commands.set(name.toLowerCase(), name);
    const shown = visible.split('\n').flatMap((line) => this.commandIn(line.trimEnd()) ?? []);
    const nameOf = (line: string) => line.split(' ', 1)[0];
    this.given = shown.filter(
      (line) => shown.filter((other) => nameOf(other) === nameOf(line)).length === 1,
    );
  }

  /** Replaces each line that may stay as it is with a plain word. */
  setAside(text: string, { commands = true } = {}): string {
    return text.replace(/^[ \t]{0,3}([/<].*?)[ \t]*$/gm, (whole, line: string) => {
      const isMarkup =
        this.lines.has(line) && (FOLD.test(line) || (MARKER.test(line) && !/oompa/i.test(line)));
      const command = this.commandIn(line);
      const kept = isMarkup
        ? line
        : commands || (command && this.given.includes(command))
          ? command
          : undefined;
      return kept ? `${this.token}n${this.aside.push(kept)}x` : whole;
    });
  }

  /** A fold that is not closed would hide all that follows, so it is dropped. */
  putBack(text: string): string {
    const token = new RegExp(`${this.token}n(\\d+)x`, 'g');
    const lineOf = (number = '') => this.aside[Number(number) - 1] ?? '';
    let depth = 0;
    for (const [, number] of text.matchAll(token)) {
      depth += lineOf(number).startsWith('<details>')
        ? 1
        : lineOf(number) === '</details>'
          ? -1
          : 0;
      if (depth < 0) break;
    }
    return text.replace(token, (_, number: string) =>
      depth !== 0 && FOLD.test(lineOf(number)) ? '' : lineOf(number),
    );
  }

  /** The line as the template would spell it, if it is a command that the template offers and that is safe. */
  private commandIn(line: string): string | undefined {
    const [, written = '', values = ''] = COMMAND.exec(line) ?? [];
    const name = this.commands.get(written.toLowerCase());
    // The worker writes the one `/kind` line itself.
    if (!name || /^kind$/i.test(name)) return undefined;
    const isSafe = values
      ? DESCRIBES.test(name) || !ACTS.test(line)
      : /^(?:release-note-none|no-changelog|skip-changelog)$/.test(name);
    const spelt = `/${name}${values.replace(/ +/g, ' ')}`;
    const same = [...this.lines].find((each) => each.toLowerCase() === spelt.toLowerCase());
    return isSafe ? (same ?? spelt) : undefined;
  }
}
