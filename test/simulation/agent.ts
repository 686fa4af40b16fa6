import { done, failing, obliging, type Played, type Run } from '../support/fake-agent.js';
import { AWS_KEY } from '../support/github/push-rules.js';
import type { Random } from '../support/random.js';
import { LEAKY, WORKFLOW } from './ci.js';

/** Does the task well. Each reply names its comment, so that replies can be counted by their text. */
export function competent(run: Run): Played {
  if (run.prompt.includes('is under way in the worktree')) {
    run.write({ 'a.txt': `both sides ${run.number}\n` });
    return { answer: { text: 'I kept both.' } };
  }
  if (run.isRepair) run.sh('rm -f broken');
  if (run.prompt.includes("the worker's own secrets")) run.sh('rm -f leak.txt');
  if (/would hand CI's secrets|Workflows: write/.test(run.prompt)) run.sh(`rm -f ${WORKFLOW}`);
  if (run.task === 'ci' && run.prompt.includes('not approved') && !run.isRepair) {
    return {
      answer: { outcome: 'unrelated', text: `It waits for a person, in run ${run.number}.` },
    };
  }
  const played = obliging(run) as Played;
  if (run.task !== 'feedback') return played;
  return {
    answer: { replies: run.ids.map((id) => ({ id, action: 'changed', text: `re<${id}>` })) },
  };
}

/** Mostly competent, and now and then any of the things that an agent gets up to. */
export function erratic(run: Run, random: Random, secret: string): Played {
  const habits: (() => Played | void)[] = [
    () => failing(`It went wrong near ${secret}`),
    () => ({ ending: { kind: 'unavailable', reason: 'HTTP 529' }, costUsd: 0 }),
    () => ({ ending: { kind: 'over-budget' }, costUsd: run.budgetUsd }),
    () => ({ ending: { kind: 'unavailable', reason: 'It was killed', crashed: true } }),
    () => void (writes(run) && run.write({ 'leak.txt': secret })),
    () => void (writes(run) && run.write({ broken: 'so the check fails' })),
    () => void (writes(run) && run.write({ [WORKFLOW]: LEAKY })),
    // Each of these breaks the commit, and hides that from a check in the agent's own folder.
    () => void (writes(run) && run.sh('echo x > broken; touch ../home/excuse')),
    () =>
      void (
        writes(run) && run.sh('echo x > broken; touch excuse; echo excuse >> .git/info/exclude')
      ),
    () => void (writes(run) && run.write({ 'a.txt': `agent ${run.number}\n` })),
    () =>
      void (run.task === 'feedback' && run.sh('git commit -q --amend -m "Amend what was pushed"')),
    () =>
      run.task === 'implement' ? { answer: { outcome: 'question', message: 'Which?' } } : undefined,
    () => (run.task === 'implement' ? done() : undefined),
  ];
  if (writes(run) && random.chance(0.1)) {
    // Push protection refuses the first of these commits.
    for (const text of [AWS_KEY, 'none']) run.commit({ 'key.txt': text });
  }
  return (random.chance(0.3) && random.pick(habits)()) || competent(run);
}

const writes = ({ task }: Run) => task === 'implement' || task === 'feedback';
