import type { Outcome } from '../refine/outcome.js';
import type { Change, Verdict } from '../core/record.js';
import { dollars } from '../text/dollars.js';
import { codeSpan, inertLine, inertText } from '../text/inert.js';
import { tail } from './workbench.js';

const RESULTS: Record<Verdict['result'], string> = {
  passed: 'passed',
  failed: '**failed**',
  unusable: 'not run here: it fails in the sandbox without this change too',
};

export const short = (commit = '') => commit.slice(0, 7);

/** What the worker itself ran and saw. */
export function checksAccount({ verdicts = [], touchedScripts = [] }: Change): string {
  if (verdicts.length === 0) return '';
  const list = verdicts.map(({ command, result }) => `- ${codeSpan(command)}: ${RESULTS[result]}`);
  const outputs = verdicts
    .filter(({ result }) => result === 'failed')
    .slice(0, 3)
    .map(({ command, output }) =>
      folded(`Output of ${inertLine(command)}`, inertText(tail(output))),
    );
  const scripts = touchedScripts.slice(0, 20).map(codeSpan).join(', ');
  return [
    `The worker ran these on the final commit:\n\n${list.join('\n')}`,
    ...(scripts ? [`This change edits ${scripts}, which those commands run.`] : []),
    ...outputs,
  ].join('\n\n');
}

export function roundsAccount({ rounds, winner, ending, costUsd }: Outcome): string {
  const cell = (text: string) => inertLine(text, 300).replaceAll('|', '\\|');
  const rows = rounds.flatMap(({ number, candidates }) =>
    candidates.map(
      ({ name, result, reason }) => `| ${number} | ${name} | ${result} | ${cell(reason)} |`,
    ),
  );
  const notes = [
    winner?.round ? 'A challenger won, so the description above is of an earlier version.' : [],
    ending.kind === 'out-of-budget' ? 'The budget ran out, so this is the best so far.' : [],
  ].flat();
  const table = ['| Round | Candidate | Result | Why |', '| --- | --- | --- | --- |', ...rows];
  const title = `Tournament: ${rounds.length - 1} round(s), ${dollars(costUsd)}`;
  return folded(title, [...notes, table.slice(0, 60).join('\n')].join('\n\n'));
}

const folded = (summary: string, body: string) =>
  `<details><summary>${summary}</summary>\n\n${body}\n\n</details>`;
