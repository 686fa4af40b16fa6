import { Checkout } from './checkout.js';
import type { CommandResult } from './commands.js';
import { withRunner, type Job } from './job.js';

/** A job that runs a project's checks as a fresh clone would: a new checkout, and a new home. */
export interface CheckJob extends Job {
  commands: string[];
  /** Limits that are shorter than the job's, by command. */
  limitsMs?: Record<string, number>;
  /** The commit is the default branch's own, so what it downloads may be kept for other jobs. */
  fillsCache?: boolean;
  coldCache?: boolean;
  /** Hears that `setup` has ended, and whether it passed. */
  onSetUp?: (passed: boolean) => void;
}

/** A result for each command. If `setup` fails, its failure is the only one. */
export function runCheckJob(job: CheckJob): Promise<CommandResult[]> {
  const { fillsCache, coldCache } = job;
  return withRunner(job, { fillsCache, coldCache }, async (runner) => {
    const checkout = new Checkout(job, runner);
    await checkout.create();
    const setupFailure = await checkout.setUp();
    job.onSetUp?.(!setupFailure);
    if (setupFailure) return [setupFailure];
    const results = [];
    for (const command of job.commands) {
      const result = await checkout.run(command, job.limitsMs?.[command]);
      results.push(result);
      if (result.endedJob) break;
    }
    return results;
  });
}
