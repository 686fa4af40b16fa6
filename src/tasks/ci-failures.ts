// What is known of each failed check, and the ids under which Oompa's comments remember it.
import { hash } from 'node:crypto';
import type { Check } from '../core/check.js';
import type { Pull } from '../core/snapshot.js';
import { linesOf } from '../core/verdicts.js';
import { answered } from '../core/view.js';
import type { Assigned } from './task.js';

const MAX_LOGS = 8;

/** These are in markers on GitHub, so they never change. */
export const ID = {
  /** An attempt has been made on this check, at this commit. */
  tried: 'ci:',
  /** This run of the check has been looked at. */
  run: 'ci-run:',
  /** The check failed in this way, and the agent was shown that. */
  shown: 'ci-shown:',
  /** The agent has found that failing in this way is not the pull request's doing. */
  unrelated: 'ci-unrelated:',
};

const digest = (text: string) => hash('sha256', text).slice(0, 12);

export const triedId = ({ head }: Pull, { name }: Check) => ID.tried + digest(head + name);
export const runId = ({ head }: Pull, { name, jobId, at }: Check) =>
  ID.run + digest([head, name, jobId ?? at].join());

export function failuresOf(pull: Pull | undefined): Check[] {
  return (pull?.checks ?? []).filter(
    ({ state, failsOnBase }) => state === 'failed' && !failsOnBase,
  );
}

export interface Failure {
  check: Check;
  text: string;
  /** A digest of how it fails, with times, paths and counts aside. Unset if its log was not read. */
  way?: string;
  isLogLate?: boolean;
}

/** The failures for the agent. Unless a person has asked, those known to be unrelated are left out. */
export async function readFailures(run: Assigned): Promise<Failure[]> {
  const isAsked = run.answers.some((id) => !Object.values(ID).some((kind) => id.startsWith(kind)));
  const done = answered(run);
  const failures: Failure[] = [];
  for (const check of failuresOf(run.snapshot.pull)) {
    const { name, workflow, jobId } = check;
    if (failures.length >= MAX_LOGS) {
      failures.push({ check, text: check.summary.slice(0, 500) });
      continue;
    }
    const { excerpt, gist, isLate } = jobId ? await run.readJobLog(jobId) : {};
    const summary = check.summary.slice(0, excerpt ? 4000 : 40_000);
    const lines = new Set(linesOf(gist || summary));
    // An outside CI says "Your tests failed" of every failure, which tells nothing of a later commit's.
    const commit = !gist && /^.*\b(fail|error).*$/i.test(summary) ? run.snapshot.pull?.head : '';
    const way = digest(JSON.stringify([workflow, name, [...lines].sort()]) + commit);
    if (!isAsked && done.has(ID.unrelated + way)) continue;
    const text = [summary, excerpt].filter(Boolean).join('\n\n');
    failures.push({ check, text, way, isLogLate: isLate });
  }
  return failures;
}
