// The worker's own words about a change: what it ran, and what it saw.
import type { Verdict, WorkAt } from '../core/work.js';
import { codeBlock, codeSpan, inertLine, inertText } from '../text/inert.js';
import { paragraphs } from '../text/paragraphs.js';
import { pullBody, type PullBodyParts } from '../text/pull-body.js';

type Checked = WorkAt<'reporting'>;

const MAX_OUTPUTS = 3;
const MAX_FILES = 20;

export const short = (commit: string) => commit.slice(0, 7);

/** The end of a command's output, fit for a comment. */
export const tail = (output: string) => codeBlock(output.slice(-3000).trim(), 'text');

export const folded = (summary: string, body: string) =>
  `<details><summary>${summary}</summary>\n\n${body}\n\n</details>`;

export const isReady = ({ verdicts }: Checked) =>
  verdicts.every(({ result }) => result === 'passed');

/** The title and body of a new pull request, if the work is one. */
export function describePull(
  work: Checked,
  parts: Pick<PullBodyParts, 'issue' | 'template' | 'author'>,
) {
  const { proposal } = work.result;
  if (!proposal) return undefined;
  const report = paragraphs(
    !isReady(work) && warningOf(work),
    work.verdicts.length === 0 &&
      'Oompa ran no checks. It runs those that `verify` lists in `.github/oompa.yml`.',
    checksReport(work),
    work.tournament?.state === 'over' && work.tournament.report,
  );
  return { title: inertLine(proposal.title), body: pullBody({ ...proposal, ...parts, report }) };
}

function warningOf({ verdicts, head }: Checked): string {
  return verdicts.some(({ result }) => result === 'failed')
    ? `**A check still fails at ${short(head)}, so that commit is not ready to merge.**`
    : '**A check fails without this change too, so it cannot show that the change is sound.** If your own CI passes, mark this ready for review.';
}

export function checksReport({ verdicts, touchedScripts, leftOut }: Checked): string {
  const list = verdicts.map((verdict) => `- ${codeSpan(verdict.command)}: ${resultOf(verdict)}`);
  const names = (files: string[]) =>
    files.slice(0, MAX_FILES).map(codeSpan).join(', ') +
    (files.length > MAX_FILES ? ' and more' : '');
  return paragraphs(
    list.length > 0 &&
      `Oompa ran these in a fresh checkout of the final commit:\n\n${list.join('\n')}`,
    touchedScripts.length > 0 &&
      `This change edits ${names(touchedScripts)}, which those commands run.`,
    leftOut.length > 0 && `Left out, because the agent never added them to git: ${names(leftOut)}.`,
    ...verdicts.map(outputsOf).filter(Boolean).slice(0, MAX_OUTPUTS),
  );
}

function resultOf(verdict: Verdict): string {
  if (verdict.result === 'passed') return 'passed';
  if ('refusedHosts' in verdict && verdict.refusedHosts) {
    return `**failed**, and the sandbox kept it from ${verdict.refusedHosts.map(codeSpan).join(', ')}`;
  }
  if (verdict.result === 'failed') return '**failed**';
  if (verdict.result === 'not-waited-for') {
    return `**not waited for**, since it fails on the base (${short(verdict.baseCommit)}) too, by running out of time`;
  }
  const more = verdict.hasNewFailures ? ', but with other output' : '';
  return `**failed**, and fails on the base (${short(verdict.baseCommit)}) too${more}`;
}

function outputsOf(verdict: Verdict): string {
  if (verdict.result === 'passed') return '';
  const fold = (where: string, output: string) =>
    folded(`Output of ${inertLine(verdict.command)}${where}`, inertText(tail(output)));
  return paragraphs(
    fold('', verdict.output),
    verdict.result === 'fails-on-base' && fold(' on the base', verdict.baseOutput),
  );
}
