import picocolors from 'picocolors';
import type { Adopted } from './adopt.js';
import { adoptedBranch } from '../../core/note.js';
import type { Plan, Post } from './plan.js';
import { webAddress, type Publishing } from './publishing.js';
import { commitMark } from './record.js';
import { counted, fit, type Colors } from '../display/layout.js';

export type Entry = { number: number } & ({ plan: Plan } | { problem: string });

const UNSEEN = /[^\P{Cc}\t\n]|[\p{Default_Ignorable_Code_Point}\u2028\u2029\ufff9-\ufffb]/gu;

/** Someone who signs for a text must see all of it, so what would not show is named, not dropped. */
function spelledOut(text: string): string {
  return text.replace(UNSEEN, (character) => {
    const code = character.codePointAt(0)?.toString(16).toUpperCase();
    return `<U+${code?.padStart(4, '0')}>`;
  });
}

const oneLine = (text: string) => fit(text, Infinity);

/** Others' text is indented, so that it cannot pass for Oompa's own advice. */
const quoted = (text: string) =>
  spelledOut(text)
    .trimEnd()
    .replace(/^(?=.)/gm, '  ');

/** What `oompa adopt` prints. */
export class HandoffDisplay {
  private readonly colors: Colors;

  constructor(
    private readonly output: { write(text: string): unknown },
    color: boolean,
  ) {
    this.colors = picocolors.createColors(color);
  }

  list(remote: string, entries: Entry[]): void {
    const rows = entries.flatMap((entry) => {
      const waiting = 'plan' in entry ? waitingIn(entry.plan).join(', ') : oneLine(entry.problem);
      const title = 'plan' in entry ? oneLine(entry.plan.note.title) : '';
      return waiting ? [`${this.colors.bold(`#${entry.number}`)} ${title}\n    ${waiting}`] : [];
    });
    if (rows.length === 0) this.say(`Nothing is waiting on ${remote}.`);
    else this.say(rows.join('\n'), 'See one with `oompa adopt NUMBER`.');
  }

  plan(plan: Plan, commits: { message: string; diff: string }[]): void {
    const { note, steps, proposal, notice, conflict, skipped } = plan;
    const page = `${webAddress(note)}/${note.pull ? `pull/${note.pull.number}` : `issues/${note.number}`}`;
    this.say(`${this.colors.bold(`#${note.number} ${oneLine(note.title)}`)}\n${page}`);
    commits.forEach(({ message, diff }, at) => {
      const merge = steps[at]?.commit.merging ? ', a merge, less what git merges by itself' : '';
      this.section(`Commit ${at + 1} of ${commits.length}${merge}`, message);
      if (diff) this.say(quoted(diff).replace(/^ {2}[-+@].*/gm, this.diffLine));
    });
    if (proposal && steps.length > 0) {
      this.section('The pull request', `${proposal.title}\n\n${proposal.body}`);
    }
    for (const { url, text } of plan.replies) {
      this.section(`Drafted reply to ${url ? oneLine(url) : page}`, text);
    }
    if (notice) this.section(`Oompa left ${kindOf(notice)}`, notice.text);
    if (skipped) this.section('This commit conflicts, and will be left out', skipped.message);
    if (conflict) {
      const files = oneLine(conflict.files.join(', '));
      this.section(`This commit conflicts in ${files}`, conflict.commit.message);
    }
    if (plan.afresh && plan.local) {
      this.say(`This starts afresh. What ${adoptedBranch(note.number)} holds now will be kept.`);
    }
  }

  adopted(plan: Plan, { keptAs }: Adopted): void {
    const branch = adoptedBranch(plan.note.number);
    const count = plan.steps.length;
    if (count > 0) this.say(`Adopted ${counted(count, 'commit')} on ${branch}.`);
    if (keptAs) this.say(`What it held before is now ${keptAs}.`);
  }

  conflict({ note, conflict }: Plan, { toPick }: Adopted): void {
    const redo = toPick ? 'cherry-pick' : 'merge --signoff';
    const commit = commitMark(toPick ?? conflict?.commit.merging ?? '');
    this.say(
      'The conflicting commit still waits, with any after it. To resolve it yourself:',
      `git switch ${adoptedBranch(note.number)}\ngit ${redo} ${commit}`,
      `Then run \`oompa adopt ${note.number}\` again. Or leave it out with \`oompa adopt ${note.number} --skip\`.`,
    );
  }

  publishing({ push, link, bodyFile }: Publishing): void {
    if (push?.replaces) this.say('This push replaces commits that the remote branch has now.');
    if (push && !push.remoteKnown) {
      this.say('None of your remotes has the pull request’s branch. Fill in its fork’s address.');
    }
    if (push) this.say('Push it:', spelledOut(push.command));
    if (link)
      this.say('Open the pull request if you have not yet, and tick its boxes yourself:', link);
    if (bodyFile) this.say(`The body is too long for a link. Paste it from ${bodyFile}`);
  }

  say(...paragraphs: string[]): void {
    for (const paragraph of paragraphs) this.output.write(`${paragraph}\n\n`);
  }

  private section(heading: string, text: string): void {
    this.say(this.colors.bold(`${heading}:`), quoted(text));
  }

  private readonly diffLine = (line: string): string => {
    const { green, red, cyan } = this.colors;
    return (line[2] === '+' ? green : line[2] === '-' ? red : cyan)(line);
  };
}

function waitingIn({ steps, conflict, replies, notice, start, published }: Plan): string[] {
  return [
    steps.length > 0 && `${counted(steps.length, 'commit')} to adopt`,
    steps.length === 0 && start !== published && 'adopted, but not pushed',
    conflict && 'a commit that conflicts',
    replies.length > 0 && `${replies.length} drafted ${replies.length > 1 ? 'replies' : 'reply'}`,
    notice && kindOf(notice),
  ].filter((part) => typeof part === 'string');
}

function kindOf({ key }: Post): string {
  if (/:question-\d+$/.test(key)) return 'a question';
  return key.endsWith(':failed') ? 'a failure report' : 'a notice';
}
