import { hash } from 'node:crypto';
import { ciAnswer } from '../../agent/answers.js';
import { ciPrompt } from '../../agent/prompts/mend.js';
import type { Check } from '../../core/snapshot.js';
import { inertText } from '../../text/inert.js';
import { makeChange } from '../change.js';
import { labelAgain, type Hold } from '../holds.js';
import { Later, step, TURN, type Step, type Task } from '../task.js';
import { answered, commandId, nextTopic, requests, timesSaid, type View } from '../view.js';
import { notify } from './notify.js';

const MAX_ATTEMPTS = 3;
const MAX_LOGS = 8;
/** How long a failure waits for the other checks, so that one run can see all that fail. */
const PATIENCE_MS = 20 * 60_000;

export function fixCiRule(view: View): Step | Hold | undefined {
  const { pull, settings } = view.snapshot;
  const asked = requests(view, 'fix-ci').map((comment) => commandId(comment, 'fix-ci'));
  if (!pull?.checks || !(settings.fixCi || asked.length > 0)) return undefined;
  const idOf = ({ name }: Check) => `ci:${hash('sha256', pull.head + name).slice(0, 12)}`;
  const failures = pull.checks.filter(
    ({ state, failsOnBase }) => state === 'failed' && !failsOnBase,
  );
  const done = answered(view);
  const untried = failures.filter((check) => !done.has(idOf(check)));
  if (asked.length === 0 && untried.length === 0) return undefined;

  const answers = [...asked, ...failures.map(idOf)];
  const decline = (text: string) =>
    step(notify, text, { topic: nextTopic(view, 'ci-left'), text, answers });
  if (failures.length === 0) {
    return decline(
      'No check has failed that is mine to fix. I leave alone those that are still running, that fail on the base branch too, or that wait for a person.',
    );
  }
  if (timesSaid(view, 'fix-ci') >= MAX_ATTEMPTS) {
    if (asked.length === 0 && timesSaid(view, 'ci-limit') > 0) return undefined;
    const text = `CI still fails after ${MAX_ATTEMPTS} attempts, so I am leaving it. For more, ${labelAgain(view.label)}.`;
    return step(notify, text, { topic: nextTopic(view, 'ci-limit'), text, answers: asked });
  }
  const running = pull.checks.some(({ state }) => state === 'pending');
  const recent = untried.every(({ at }) => view.now - at < PATIENCE_MS);
  if (asked.length === 0 && running && recent && !view.item.change) {
    return { why: 'a check has failed, and others are still running', recheck: true };
  }
  return step(fixCi, `${failures.length} check(s) failed`, { failures, answers });
}

const fixCi: Task<{ failures: Check[]; answers: string[] }> = {
  name: 'fix CI',
  turn: TURN.openPull,
  paid: true,
  fresh: true,
  perform(context, { failures, answers }) {
    const { services, repository, snapshot } = context;
    const topic = nextTopic(context, 'fix-ci');
    return makeChange(context, {
      task: fixCi.name,
      topic,
      answers,
      prepare(_, { onto }) {
        if (onto !== snapshot.pull?.head) throw new Later('the checks are of an older commit');
      },
      async ask() {
        const logs = [];
        for (const [index, { name, summary, jobId }] of failures.entries()) {
          const read = jobId && index < MAX_LOGS;
          const log = read ? await services.github.readJobLog(repository, jobId) : undefined;
          logs.push({ name, log: (log ?? summary).slice(0, index < MAX_LOGS ? 40_000 : 500) });
        }
        return { prompt: ciPrompt(logs), schema: ciAnswer };
      },
      async accept({ outcome, text }, bench, { base }) {
        const claimsChange = outcome === 'fixed';
        if (!claimsChange) await bench.workspace.worktree.reset(base);
        const opening = claimsChange
          ? 'About the failing checks'
          : 'I left the failing checks alone';
        return {
          message: 'Fix the failing checks\n\nCI failed on the commit before this one.',
          replies: [{ topic, answers, text: `${opening}:\n\n${inertText(text)}`, claimsChange }],
        };
      },
    });
  },
};
