import type { ZodType } from 'zod';
import type { Brief } from '../agent/prompts/parts.js';
import type { JobLog } from '../core/check.js';
import type { TaskRule } from '../core/decision.js';
import type { Snapshot } from '../core/snapshot.js';
import type { Known } from '../core/view.js';
import type { Result, Take } from '../core/work.js';

export const MAX_PROMPT_CHARACTERS = 500_000;

/** What a task is told of the run that its trigger asked for. */
export interface Assigned extends Known {
  topic: string;
  answers: string[];
  readJobLog(jobId: number): Promise<JobLog>;
}

/** Run, and deal with `answers`; note that these ids need no run; or look again at the next poll. */
export type Prepared = { answers: string[] } | { needless: string[] } | { wait: string };

/** The same, once the run is about to start. */
export interface Run extends Assigned {
  /** The repository's template for pull requests. */
  template: string | undefined;
  /** The files in conflict, if the base branch is being merged in. */
  conflicts: string[];
  /** In a repair, the result of the run that it mends. */
  previous?: Result;
}

/** What an answer comes to: something to publish, or a question that the work then waits on. */
export type Outcome = { result: Result; take: Take } | { question: string };

/**
 * Something that Oompa can be asked to do. It only says when, what to ask and what to reply. The
 * worker gives it the checkout, the budget, the checks, repairs, the push and recovery from a crash.
 */
export interface Task<Answer = unknown> extends TaskRule {
  /** Its trigger goes by facts about the pull request's head, so it must start from that commit. */
  needsCurrentHead?: boolean;
  /** Makes it merge the base branch first. The agent is called only for conflicts. */
  mergesBase?(run: Run, found: 'nothing-to-merge' | 'no-conflicts'): Result;
  /** Reads what a snapshot does not hold, before anything is paid for. Waits are kept short. */
  prepare?(run: Assigned & { mayWait: boolean }): Promise<Prepared>;
  prompt(run: Run): string | Promise<string>;
  schema(run: Run): ZodType<Answer>;
  accept(answer: Answer, run: Run): Outcome;
}

export function briefOf({ subject }: Snapshot): Brief {
  const { kind, number, text, comments } = subject;
  return { kind, number, text, comments };
}
