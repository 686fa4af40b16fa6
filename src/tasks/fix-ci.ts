import { hash } from 'node:crypto';
import { z } from 'zod';
import { data } from '../agent/prompts/parts.js';
import type { Check } from '../core/check.js';
import type { Pull } from '../core/snapshot.js';
import { answered, nextTopic, timesPosted } from '../core/view.js';
import { labelAgain } from '../core/waits.js';
import { inertText } from '../text/inert.js';
import { paragraphs } from '../text/paragraphs.js';
import type { Task } from './task.js';

const MAX_RUNS = 3;
const MAX_LOGS = 8;
/** How long a failure waits for the other checks, so that one run can see all that fail. */
const PATIENCE_MS = 20 * 60_000;

const answer = z.object({
  outcome: z.enum(['fixed', 'unrelated']),
  text: z.string().describe('The cause of each failure, and what you did about it'),
});

/** Fixes the checks that a pull request has broken in the repository's own CI. */
export const fixCi: Task<z.infer<typeof answer>> = {
  id: 'fix-ci',
  verb: 'fix CI',
  on: 'pull',
  command: 'fix-ci',
  setting: { key: 'fix-ci', description: 'Fix failing CI without being asked' },
  reads: 'checks',
  needsCurrentHead: true,

  trigger(view, { asked, switchedOn }) {
    const { pull } = view.snapshot;
    if (!pull?.checks || !(switchedOn || asked.length > 0)) return undefined;
    const idOf = ({ name }: Check) => `ci:${hash('sha256', pull.head + name).slice(0, 12)}`;
    const failures = failuresOf(pull);
    const done = answered(view);
    const untried = failures.filter((check) => !done.has(idOf(check)));
    if (asked.length === 0 && untried.length === 0) return undefined;

    if (failures.length === 0) {
      const text =
        'No check has failed that is mine to fix. I leave alone those that are still running, that fail on the base branch too, or that wait for a person.';
      const reply = { topic: nextTopic(view, 'ci-left'), text, answers: asked };
      return { why: 'no check has failed', reply };
    }
    if (timesPosted(view, 'fix-ci') >= MAX_RUNS) {
      if (asked.length === 0 && timesPosted(view, 'ci-limit') > 0) return undefined;
      const text = `CI still fails after ${MAX_RUNS} attempts, so I am leaving it. For more, ${labelAgain(view.label)}.`;
      const reply = { topic: nextTopic(view, 'ci-limit'), text, answers: asked };
      return { why: 'CI keeps failing', reply };
    }
    const running = pull.checks.some(({ state }) => state === 'pending');
    const recent = untried.every(({ at }) => view.now - at < PATIENCE_MS);
    if (asked.length === 0 && running && recent && !view.item.work) {
      return { why: 'a check has failed, and others are still running', recheck: true };
    }
    const run = { topic: nextTopic(view, 'fix-ci'), answers: [...asked, ...failures.map(idOf)] };
    return { why: `${failures.length} check(s) failed`, run };
  },

  async prompt(run) {
    const logs = [];
    for (const [index, { name, summary, jobId }] of failuresOf(run.snapshot.pull).entries()) {
      const log = jobId && index < MAX_LOGS ? await run.readJobLog(jobId) : undefined;
      const text = (log ?? summary).slice(0, index < MAX_LOGS ? 40_000 : 500);
      logs.push(data('A failed check and its log', `${name}\n\n${text}`));
    }
    return paragraphs(
      `CI has failed on the pull request. Fix and commit what this pull request broke. If no failure is
its doing (a flaky test, an outage, a check that waits for a person), change nothing and answer
"unrelated".`,
      ...logs,
    );
  },

  schema: () => answer,

  accept({ outcome, text }, { topic, answers }) {
    const claimsChange = outcome === 'fixed';
    const opening = claimsChange ? 'About the failing checks' : 'I left the failing checks alone';
    const result = {
      message: 'Fix the failing checks\n\nCI failed on the commit before this one.',
      replies: [{ topic, answers, text: `${opening}:\n\n${inertText(text)}`, claimsChange }],
    };
    return { result, take: claimsChange ? 'all' : 'nothing' };
  },
};

function failuresOf(pull: Pull | undefined): Check[] {
  return (pull?.checks ?? []).filter(
    ({ state, failsOnBase }) => state === 'failed' && !failsOnBase,
  );
}
