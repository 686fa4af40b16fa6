import type { Verdict } from '../../core/work.js';
import { paragraphs } from '../../text/paragraphs.js';
import { data, failedCommand } from './parts.js';

/** A repair answers as the run that it mends did, so that what is published is of the final commits. */
export function repairPrompt(verdicts: Verdict[]): string {
  return paragraphs(
    `The worker ran the checks in a fresh clone of your commits, and some failed. Fix the cause and
commit. Then give your whole answer again, for all of the work as it then stands.`,
    ...verdicts.flatMap((verdict) => {
      if (verdict.result === 'passed' || verdict.result === 'not-waited-for') return [];
      if (verdict.result === 'failed') return failedCommand(verdict);
      const label = 'It fails without your change too, so fix only what is new. Its output there';
      return [failedCommand(verdict), data(label, verdict.baseOutput)];
    }),
  );
}
