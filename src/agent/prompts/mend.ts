import { codeSpan } from '../../text/inert.js';
import { data, paragraphs } from './parts.js';

export function repairPrompt(failures: { command: string; output: string }[]): string {
  return paragraphs(
    'The worker ran the checks on your commits, and some failed. Fix the cause and commit.',
    ...failures.map(({ command, output }) => data(`The output of ${codeSpan(command)}`, output)),
  );
}

export function ciPrompt(failures: { name: string; log: string }[]): string {
  return paragraphs(
    `CI has failed on the pull request. Fix and commit what this pull request broke. If no failure is
its doing (a flaky test, an outage, a check that waits for a person), change nothing and answer
"unrelated".`,
    ...failures.map(({ name, log }) => data('A failed check and its log', `${name}\n\n${log}`)),
  );
}

export function conflictPrompt(baseBranch: string, conflicts: string[]): string {
  return paragraphs(
    `A merge of ${codeSpan(baseBranch)} into the pull request is under way in the worktree. Resolve its
conflicts so that the intent of both sides survives, and undo nothing that came from the base. Do
not abort the merge or rebase.`,
    data('The files in conflict', conflicts.join('\n')),
  );
}
