import { describe, expect, test } from '@jest/globals';
import { failing, obliging, replying } from '../../support/fake-agent.js';
import { killInRun, nextDay, spent } from '../../support/mishaps.js';
import { LABEL, saidOn } from '../../support/stage.js';
import { until } from '../../support/until.js';
import { useStage } from '../../support/use-stage.js';

/** Leaves work behind, and uses all the money that it was given. */
const spendthrift = (run) => {
  run.write({ 'half.txt': 'half\n' });
  return { ending: { kind: 'over-budget' }, costUsd: run.budgetUsd };
};

const budgets = ({ runs }) => runs.map(({ budgetUsd }) => budgetUsd);
const keptWork = ({ repo }) => repo.pulls.map((pull) => pull.read('half.txt'));

describe('feedback', () => {
  test('that the agent always fails on is tried twice, and gets one comment', async () => {
    const stage = await useStage();
    const { pull } = await stage.openPull();
    stage.play = () => failing();
    pull.comment('maintainer', 'Rename it.');
    await stage.poll(3);
    await stage.loseState();
    await stage.poll();
    expect([stage.runs.length, saidOn(pull)]).toEqual([2, [expect.stringContaining('went wrong')]]);

    stage.play = obliging;
    const again = pull.comment('maintainer', 'Try once more.');
    await stage.poll();
    expect(stage.runs[2].ids).toEqual([again.nodeId]);
  });

  test('whose run always kills the worker is counted beforehand, and gets one comment', async () => {
    const stage = await useStage({ env: { OOMPA_RUN_BUDGET: '1' } });
    const { pull } = await stage.openPull();
    pull.comment('maintainer', 'Rename it.');
    for (let kills = 0; kills < 6; kills++) await killInRun(stage);
    await stage.poll(2);
    expect([stage.runs.length, saidOn(pull)]).toEqual([6, [expect.stringContaining('6 runs')]]);
  });

  test('from a trusted bot that answers each reply ends, until a person speaks', async () => {
    const stage = await useStage({ env: { OOMPA_TRUST: 'critic[bot]' } });
    const { pull } = await stage.openPull();
    stage.play = (run) => replying(run, 'answered');
    for (let round = 0; round < 6; round++) {
      pull.comment('critic[bot]', 'I am not convinced.');
      await stage.poll();
      await stage.stop();
    }
    expect([stage.runs.length, saidOn(pull).length]).toEqual([3, 3]);

    const comment = pull.comment('maintainer', 'Do as the bot says.');
    await stage.poll();
    expect(stage.runs[3].ids).toContain(comment.nodeId);
  });

  test('of ten comments in one review makes one run', async () => {
    const stage = await useStage();
    const { pull } = await stage.openPull();
    const comments = Array.from({ length: 10 }, (_, n) => ({ path: 'a.txt', body: `Nit ${n}.` }));
    pull.review('maintainer', { comments });
    await stage.poll(2);
    expect(stage.runs).toHaveLength(1);
    expect(pull.threads.map((thread) => saidOn(thread).length)).toEqual(Array(10).fill(1));
  });

  test('that is an approval or /lgtm makes none', async () => {
    const stage = await useStage();
    const { pull } = await stage.openPull();
    pull.review('maintainer', { state: 'APPROVED' });
    pull.review('maintainer', { state: 'APPROVED', body: 'Looks good, thanks.' });
    pull.review('maintainer', { body: '/lgtm' });
    pull.comment('maintainer', '/lgtm\r\n/approve');
    await stage.poll(2);
    expect([stage.runs, saidOn(pull)]).toEqual([[], []]);
  });
});

describe('the ledger', () => {
  test('counts what a failed run cost', async () => {
    const stage = await useStage();
    stage.labelledIssue();
    stage.play = () => ({ ...failing(), costUsd: 1.5 });
    await stage.poll();
    expect([spent(stage), stage.items()[0].spentUsd]).toEqual([1.5, 1.5]);
  });

  test('counts a killed run in full, and adds only the cost of its resumption', async () => {
    const stage = await useStage();
    stage.labelledIssue();
    await killInRun(stage);
    expect(spent(stage)).toBe(5);
    await stage.poll(2);
    expect([spent(stage), stage.items()[0].spentUsd]).toEqual([5.25, 5.25]);
  });

  test('counts only what was used by a run that a shutdown stops', async () => {
    const stage = await useStage();
    stage.labelledIssue();
    stage.play = (run) => run.hang();
    await stage.look();
    await until(() => stage.runs.length > 0);
    await stage.stop();
    expect(spent(stage)).toBe(0.25);
  });
});

describe('the provider', () => {
  test.each([
    ['is unavailable', 'unavailable'],
    ['rejects every request', 'rejected'],
  ])('that %s pauses twenty issues and fails none', async (_, kind) => {
    const stage = await useStage();
    stage.expectErrors(/The API said no/);
    const issues = Array.from({ length: 20 }, () => stage.labelledIssue());
    stage.play = () => ({ ending: { kind, reason: 'The API said no' }, costUsd: 0 });
    await stage.poll(2);
    await stage.stop();
    await stage.poll();
    const tasks = stage.runs.map(({ task }) => task);
    expect(tasks.join(' ')).toMatch(/^implement( probe){2,4}$/);
    expect(issues.map(({ labels }) => labels)).toEqual(Array(20).fill([LABEL]));
    expect(issues.flatMap(saidOn)).toEqual([]);
    expect(stage.logs.filter((line) => /paused.*The API said no/.test(line))).toHaveLength(1);

    for (const issue of issues.slice(2)) issue.close();
    stage.play = obliging;
    await stage.poll(2);
    expect([stage.repo.pulls.length, stage.state().pauses]).toEqual([2, {}]);
  });

  test('that is unavailable for one issue only, time after time, serves the next', async () => {
    const stage = await useStage();
    stage.expectErrors(/Over the quota/);
    stage.labelledIssue({ body: 'Something huge.' });
    // Each author costs a look-up, so this issue is always the slower to read.
    const next = stage.labelledIssue();
    for (let n = 0; n < 5; n++) next.comment(`stranger-${n}`, 'Me too.');
    const outage = { ending: { kind: 'unavailable', reason: 'Over the quota' }, costUsd: 0 };
    stage.play = (run) => (/huge/.test(run.prompt) ? outage : obliging(run));
    await stage.poll(6);
    expect(stage.repo.pulls).toMatchObject([{ head: 'ai/issue-2' }]);
  });

  test.each(['failed', 'rejected'])('that has %s one issue serves the next', async (kind) => {
    const stage = await useStage();
    const refused = stage.labelledIssue({ body: 'Something forbidden.' });
    stage.labelledIssue();
    stage.play = (run) =>
      /forbidden/.test(run.prompt) ? { ending: { kind, reason: 'It refused' } } : obliging(run);
    await stage.poll(2);
    expect(refused.labels).toEqual(['ai-failed']);
    expect(saidOn(refused)).toEqual([expect.stringContaining('It refused')]);
    expect(stage.repo.pulls).toMatchObject([{ head: 'ai/issue-2' }]);
  });
});

describe.each([
  ["a run's", { OOMPA_RUN_BUDGET: '2' }, 2],
  ["an issue's", { OOMPA_ISSUE_BUDGET: '3' }, 3],
])('%s cap', (_, env, cap) => {
  async function reachCap() {
    const stage = await useStage({ env });
    const issue = stage.labelledIssue();
    stage.play = spendthrift;
    await stage.poll();
    stage.play = obliging;
    return { stage, issue };
  }

  test('holds across a restart, says once how to go on, and goes on from the work', async () => {
    const { stage, issue } = await reachCap();
    await stage.kill();
    await stage.poll(2);
    expect([budgets(stage), issue.labels]).toEqual([[cap], [LABEL]]);
    expect(saidOn(issue)).toEqual([expect.stringMatching(`\\$${cap}.00.*kept.*apply it again`)]);

    stage.relabel(issue);
    await stage.poll();
    expect([budgets(stage), keptWork(stage)]).toEqual([[cap, cap], ['half\n']]);
  });

  test('keeps the work when the worker looks between taking the label off and applying it', async () => {
    const { stage, issue } = await reachCap();
    issue.unlabel('maintainer', LABEL);
    const worker = await stage.worker();
    await worker.watch();
    await worker.idle();
    issue.label('maintainer', LABEL);
    await stage.poll();
    expect(keptWork(stage)).toEqual(['half\n']);
  });
});

describe("an issue's cap", () => {
  test('holds across kills', async () => {
    const stage = await useStage({ env: { OOMPA_ISSUE_BUDGET: '8' } });
    const issue = stage.labelledIssue();
    await killInRun(stage);
    await killInRun(stage);
    await stage.poll(2);
    expect([budgets(stage), saidOn(issue)]).toEqual([[5, 3], [expect.stringContaining('$8.00')]]);
  });

  test('covers its feedback, which is answered once it is labelled again', async () => {
    const stage = await useStage({ yml: 'issue-budget: 0.25\n' });
    const { pull, issue } = await stage.openPull();
    const comment = pull.comment('maintainer', 'Rename it.');
    await stage.poll(2);
    expect([stage.runs, saidOn(pull)]).toEqual([[], [expect.stringContaining('$0.25')]]);

    stage.relabel(issue);
    await stage.poll();
    expect(stage.runs).toMatchObject([{ ids: [comment.nodeId], budgetUsd: 0.25 }]);
  });
});

describe("the day's cap", () => {
  test.each([
    ['the next day', nextDay],
    ['it is raised', (stage) => (stage.env.OOMPA_DAILY_BUDGET = '10')],
  ])('holds across a restart and a new label, until %s', async (_, release) => {
    const stage = await useStage({ env: { OOMPA_DAILY_BUDGET: '3' } });
    nextDay(stage);
    const issue = stage.labelledIssue();
    stage.play = spendthrift;
    await stage.poll();
    await stage.kill();
    stage.play = obliging;
    await stage.poll(2);
    expect(saidOn(issue)).toEqual([expect.stringMatching(/kept.*midnight.*--daily-budget/)]);
    stage.relabel(issue);
    await stage.poll();
    expect(budgets(stage)).toEqual([3]);

    await stage.stop();
    release(stage);
    await stage.poll();
    expect(keptWork(stage)).toEqual(['half\n']);
  });

  test('is shared by parallel runs, and holds when they are killed', async () => {
    const stage = await useStage({ env: { OOMPA_DAILY_BUDGET: '7', OOMPA_MAX_AGENTS: '3' } });
    nextDay(stage);
    const issues = [1, 2, 3].map(() => stage.labelledIssue());
    stage.play = (run) => run.hang();
    await stage.look();
    await until(() => stage.items().some(({ waiting }) => /day's budget/.test(waiting)));
    await until(() => stage.runs.length >= 2);
    await stage.kill();
    stage.play = obliging;
    await stage.poll(2);
    expect([budgets(stage).sort(), spent(stage)]).toEqual([[2, 5], 7]);
    expect(issues.map((issue) => saidOn(issue).length)).toEqual([1, 1, 1]);

    nextDay(stage);
    await stage.poll(2);
    expect(stage.repo.pulls).toHaveLength(3);
  });

  test('that another run only holds in reserve is waited for in silence', async () => {
    const stage = await useStage({ env: { OOMPA_DAILY_BUDGET: '5', OOMPA_MAX_AGENTS: '2' } });
    nextDay(stage);
    const issues = [1, 2].map(() => stage.labelledIssue());
    stage.play = async (run) => {
      stage.play = obliging;
      await until(() => stage.items().some(({ waiting }) => /day's budget/.test(waiting)));
      return obliging(run);
    };
    await stage.poll(2);
    expect([stage.repo.pulls.length, issues.flatMap(saidOn)]).toEqual([2, []]);
  });
});
