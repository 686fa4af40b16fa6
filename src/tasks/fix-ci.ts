import { z } from 'zod';
import { data } from '../agent/prompts/parts.js';
import type { Check } from '../core/check.js';
import { answered, nextTopic, timesPosted } from '../core/view.js';
import { labelAgain } from '../core/waits.js';
import { inertText } from '../text/inert.js';
import { paragraphs } from '../text/paragraphs.js';
import { failuresOf, ID, readFailures, runId, triedId } from './ci-failures.js';
import type { Task } from './task.js';

const MAX_RUNS = 3;
/** Runs that nobody asked for, and that found nothing of ours to fix. */
const MAX_UNRELATED = 6;
/** How long a failure waits for the other checks, so that one run can see all that fail. */
const PATIENCE_MS = 20 * 60_000;

const HIDDEN =
  "GitHub does not let me read this repository's checks, so I cannot fix them. A fine-grained token never can: that takes the App, with **Checks: read** and **Commit statuses: read**, or a classic token. All else goes on as usual.";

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
    const failures = failuresOf(pull);
    const idsOf = (check: Check) => [triedId(pull, check), runId(pull, check)];
    const done = answered(view);
    const untried = failures.filter((check) => !idsOf(check).some((id) => done.has(id)));
    const isHidden = pull.checks.some(({ state }) => state === 'hidden');
    const hasNothing = failures.length === 0 && asked.length > 0;
    if (isHidden && (hasNothing || timesPosted(view, 'ci-hidden') === 0)) {
      const reply = {
        topic: nextTopic(view, 'ci-hidden'),
        text: HIDDEN,
        answers: hasNothing ? asked : [],
      };
      return { why: 'its checks cannot be read', reply };
    }
    if (asked.length === 0 && untried.length === 0) return undefined;

    if (hasNothing) {
      const text =
        'No check has failed that is mine to fix. I leave alone those that are still running, that were cancelled, that fail on the base branch too, or that wait for a person.';
      const reply = { topic: nextTopic(view, 'ci-left'), text, answers: asked };
      return { why: 'no check has failed', reply };
    }
    if (timesPosted(view, 'fix-ci') >= MAX_RUNS) {
      if (asked.length === 0 && timesPosted(view, 'ci-limit') > 0) return undefined;
      const text = `CI still fails after ${MAX_RUNS} attempts, so I am leaving it. For more, ${labelAgain(view.label)}.`;
      const reply = { topic: nextTopic(view, 'ci-limit'), text, answers: asked };
      return { why: 'CI keeps failing', reply };
    }
    if (asked.length === 0 && timesPosted(view, 'ci-unrelated') >= MAX_UNRELATED) {
      if (timesPosted(view, 'ci-noisy') > 0) return undefined;
      const text = `CI has failed ${MAX_UNRELATED} times for reasons outside this pull request, so I will look again only if you say \`/oompa fix-ci\`.`;
      return {
        why: 'CI keeps failing',
        reply: { topic: nextTopic(view, 'ci-noisy'), text, answers: [] },
      };
    }
    const running = pull.checks.some(({ state }) => state === 'pending');
    const recent = untried.every(({ at }) => view.now - at < PATIENCE_MS);
    if (asked.length === 0 && running && recent && !view.item.work) {
      return { why: 'a check has failed, and others are still running', recheck: true };
    }
    const run = {
      topic: nextTopic(view, 'fix-ci'),
      answers: [...asked, ...failures.flatMap(idsOf)],
    };
    return { why: `${failures.length} check(s) failed`, run };
  },

  async prepare(run) {
    const failures = await readFailures(run);
    if (failures.length === 0)
      return { needless: run.answers.filter((id) => id.startsWith(ID.run)) };
    if (run.mayWait && failures.some(({ isLogLate }) => isLogLate)) {
      return { wait: "a failed job's log is not there yet" };
    }
    return {
      answers: [...run.answers, ...failures.flatMap(({ way }) => (way ? ID.shown + way : []))],
    };
  },

  async prompt(run) {
    const logs = (await readFailures(run)).map(({ check: { workflow, name }, text }) =>
      data('A failed check and its log', `${workflow ? `${workflow} / ` : ''}${name}\n\n${text}`),
    );
    return paragraphs(
      `CI has failed on the pull request. Fix and commit what this pull request broke. If no failure is
its doing (a flaky test, an outage, a check that waits for a person), change nothing and answer
"unrelated".`,
      ...logs,
    );
  },

  schema: () => answer,

  accept({ outcome, text }, run) {
    const claimsChange = outcome === 'fixed';
    const opening = claimsChange ? 'About the failing checks' : 'I left the failing checks alone';
    // Attempts are counted by their topic, so "unrelated" has one of its own.
    const topic = claimsChange ? run.topic : nextTopic(run, 'ci-unrelated');
    const answers = claimsChange
      ? run.answers.filter((id) => !id.startsWith(ID.shown))
      : run.answers
          .filter((id) => !id.startsWith(ID.tried))
          .map((id) => id.replace(ID.shown, ID.unrelated));
    const result = {
      message: 'Fix the failing checks\n\nCI failed on the commit before this one.',
      replies: [{ topic, answers, text: `${opening}:\n\n${inertText(text)}`, claimsChange }],
    };
    return { result, take: claimsChange ? 'all' : 'nothing' };
  },
};
