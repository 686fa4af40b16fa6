import { describe, expect, test } from '@jest/globals';
import { done } from '../../support/fake-agent.js';
import { until } from '../../support/until.js';
import { useStage } from '../../support/use-stage.js';

const ONE_ROUND = 'evolve: { rounds: 1 }\n';

/** Each challenger adds a star to a.txt, and the judge likes stars. */
function starry(run) {
  if (run.task === 'implement') return (run.commit({ 'a.txt': 'two ' }), done());
  if (run.task === 'challenge') {
    run.sh('printf "★" >> a.txt');
    return { answer: { subject: 'Give the widget its stars', body: 'It had too few.' } };
  }
  const [a, b] = run.prompt.split('\n<B>\n').map((side) => side.split('★').length);
  return { answer: { worse: a < b ? 'A' : 'B', reason: 'It has fewer stars.' } };
}

async function contest(options) {
  const stage = await useStage(options);
  stage.play = starry;
  return { stage, issue: stage.labelledIssue() };
}

const count = (stage, task) => stage.runs.filter((run) => run.task === task).length;
const tally = (stage) => ['implement', 'challenge', 'judge'].map((task) => count(stage, task));

describe('a tournament on an issue', () => {
  test('by the setting publishes only its winner, with the rounds folded away', async () => {
    const { stage } = await contest({ yml: 'evolve: { rounds: 2, challengers: 2 }\n' });
    await stage.poll(2);
    const [pull] = stage.repo.pulls;
    expect(tally(stage)).toEqual([1, 4, 8]);
    expect(pull.read('a.txt')).toBe('two ★★');
    expect(pull.commits()).toMatchObject([
      { author: stage.github.bot, message: expect.stringContaining('its stars') },
    ]);
    expect(pull.body).toMatch(/<details><summary>Tournament: 2 round[^]*r2c2[^]*<\/details>/);
    expect(pull.body).toMatch(/^Fixes #1$/m);
    expect(stage.repo.branches().sort()).toEqual(['ai/issue-1', 'main']);
    expect(stage.items()).toMatchObject([{ spentUsd: 13 * 0.25 }]);
  });

  test('by the label is for that issue alone, and not for the feedback after it', async () => {
    const { stage, issue } = await contest();
    issue.label('maintainer', 'AI-Evolve');
    stage.labelledIssue();
    await stage.poll();
    const [held, plain] = [1, 2].map((number) =>
      stage.repo.pulls.find(({ head }) => head === `ai/issue-${number}`),
    );
    expect([held.read('a.txt'), plain.read('a.txt')]).toEqual(['two ★★★', 'two ']);
    expect(plain.body).not.toContain('Tournament');

    stage.runs.length = 0;
    stage.play = (run) => (run.commit({ 'b.txt': 'more\n' }), { answer: { replies: [] } });
    held.comment('maintainer', 'Add more.');
    await stage.poll();
    expect(stage.runs).toMatchObject([{ task: 'feedback' }]);
  });

  test("gives challengers the issue and the project's rules, and the judge no way to write", async () => {
    const { stage } = await contest({ yml: `${ONE_ROUND}instructions: Use tabs.\n` });
    await stage.poll();
    const [, challenger, judge] = stage.runs;
    expect(challenger.prompt).toContain('It says one.');
    expect(challenger.appendSystemPrompt).toContain('Use tabs.');
    expect(judge).toMatchObject({ task: 'judge', readOnly: true });
  });

  test('drops, unjudged, a challenger that breaks verify in a worktree that setup prepared', async () => {
    const yml = `${ONE_ROUND}setup: [touch ready]\nverify: [test -e ready, '! grep -q ★ a.txt']\n`;
    const { stage } = await contest({ yml });
    await stage.poll();
    const [pull] = stage.repo.pulls;
    expect(tally(stage)).toEqual([1, 1, 0]);
    expect([pull.read('a.txt'), pull.draft]).toEqual(['two ', false]);
    expect(pull.body).toMatch(/r1c1.*It broke.*grep/);
  });

  test("publishes the best so far when the issue's budget runs out", async () => {
    const { stage } = await contest({ yml: 'evolve: { rounds: 5 }\nissue-budget: 1.2\n' });
    await stage.poll();
    const [pull] = stage.repo.pulls;
    expect(pull.read('a.txt')).toBe('two ★');
    expect(pull.body).toContain('The budget ran out');
    expect(stage.items()[0].spentUsd).toBeLessThanOrEqual(1.2);
  });

  test('gives each of its parallel calls a share of the budget, not all of it', async () => {
    const yml = 'evolve: { rounds: 1, challengers: 3 }\nissue-budget: 4\n';
    const { stage } = await contest({ yml });
    await stage.poll();
    const budgets = stage.runs.filter((run) => run.task === 'challenge').map((it) => it.budgetUsd);
    expect(budgets).toHaveLength(3);
    expect(budgets.reduce((sum, usd) => sum + usd)).toBeLessThanOrEqual(4 - 0.25);
  });

  test('is saved after each call, so a kill repeats only the call that it cut short', async () => {
    const { stage } = await contest({ yml: ONE_ROUND });
    stage.play = (run) => (run.number === 4 ? run.hang() : starry(run));
    await stage.look();
    await until(() => {
      const opinions = stage.items()[0]?.work?.tournament?.progress.matches[0]?.opinions;
      return stage.runs.length === 4 && opinions?.some(({ verdict }) => verdict);
    });
    await stage.kill();
    expect(stage.repo.pulls).toEqual([]);

    await stage.poll();
    expect(tally(stage)).toEqual([1, 1, 3]);
    expect(stage.repo.pulls.map((pull) => pull.read('a.txt'))).toEqual(['two ★']);
  });

  test('waits out an outage of the provider, and then carries on', async () => {
    const { stage, issue } = await contest({ yml: ONE_ROUND });
    stage.expectErrors(/Overloaded/);
    const outage = { ending: { kind: 'unavailable', reason: 'Overloaded' }, costUsd: 0 };
    stage.play = (run) => (run.task === 'implement' ? starry(run) : outage);
    await stage.poll();
    expect([stage.repo.pulls, issue.labels]).toEqual([[], ['good-for-ai']]);

    stage.play = (run) => (run.task === 'probe' ? {} : starry(run));
    await stage.poll(3);
    expect(count(stage, 'implement')).toBe(1);
    expect(stage.repo.pulls[0].read('a.txt')).toBe('two ★');
  });

  test('holds one turn for all its challengers, and ends when the label is taken off', async () => {
    const { stage, issue } = await contest({ yml: 'evolve: { rounds: 1, challengers: 2 }\n' });
    stage.play = (run) => (run.task === 'challenge' ? run.hang() : starry(run));
    await stage.look();
    await until(() => count(stage, 'challenge') === 2);
    stage.labelledIssue();
    await stage.look();
    await until(() => stage.items()[1]?.waiting);
    expect(count(stage, 'implement')).toBe(1);

    stage.play = starry;
    issue.unlabel('maintainer', 'good-for-ai');
    await stage.poll();
    expect(stage.repo.pulls).toMatchObject([{ head: 'ai/issue-2' }]);
    expect(stage.jobs()).toHaveLength(1);
  });
});
