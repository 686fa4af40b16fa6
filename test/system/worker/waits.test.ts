import { describe, expect, test } from '@jest/globals';
import { done, obliging, replying } from '../../support/fake-agent.js';
import { DAY_MS, HOUR_MS, OPEN_PULL, PERMISSION } from '../../support/mishaps.js';
import { LABEL, saidOn, statusesOn, type Stage, type StageOptions } from '../../support/stage.js';
import { useStage } from '../../support/use-stage.js';

const refusing = (route: string, status: number) => (stage: Stage) =>
  stage.github.intercept((request) => (request.route === route ? { status } : undefined));

const hidePermissions = ({ github }: Stage) =>
  github.intercept(({ route }) => (PERMISSION.test(route) ? { status: 404 } : undefined));

describe('a refusal', () => {
  const branchNamedAi = ({ repo }: Stage) => {
    repo.commit('maintainer', { branch: 'ai', files: { 'b.txt': 'b\n' } });
    return () => repo.deleteBranch('maintainer', 'ai');
  };

  test.each([
    ['of the push, with 403,', 'git push', refusing('git push', 403), /403|Forbidden/],
    ['of the pull request, with 403,', OPEN_PULL, refusing(OPEN_PULL, 403), /Forbidden/],
    ['of an unknown kind', OPEN_PULL, refusing(OPEN_PULL, 451), /Legal Reasons/],
    ['because a branch is named `ai`', 'git push', branchNamedAi, /refs\/heads\/ai/],
  ])('%s is told once, and retried ever more slowly', async (_, route, refuse, words) => {
    const stage = await useStage();
    stage.expectErrors(words);
    const relent = refuse(stage);
    const issue = stage.labelledIssue();
    const tries = () => stage.github.requests.filter((request) => request.route === route).length;
    await stage.poll();
    const triesInOnePoll = tries();
    await stage.poll(5);
    expect(saidOn(issue)).toEqual([expect.stringMatching(words)]);
    expect(statusesOn(issue).join()).not.toContain('I am working on this');
    expect(tries()).toBeLessThan(6 * triesInOnePoll);

    relent();
    stage.github.advance(HOUR_MS);
    await stage.poll();
    expect(stage.repo.pulls.map((pull) => pull.read('run-1.txt'))).toEqual(['work\n']);
    expect([stage.runs.length, saidOn(issue).length]).toEqual([1, 1]);
  });

  test('of a push to an open pull request is told there, and the reply follows the push', async () => {
    const stage = await useStage();
    stage.expectErrors(/403|Forbidden/);
    const { pull } = await stage.openPull();
    const relent = refusing('git push', 403)(stage);
    pull.comment('maintainer', 'Rename it.');
    await stage.poll(4);
    expect(saidOn(pull)).toEqual([expect.stringMatching(/403|Forbidden/)]);

    relent();
    stage.github.advance(HOUR_MS);
    await stage.poll();
    expect(saidOn(pull).slice(1)).toEqual([expect.stringContaining(pull.headOid.slice(0, 7))]);
    expect(stage.runs).toHaveLength(1);
  });

  test('that happens only once is not worth a comment', async () => {
    const stage = await useStage();
    stage.expectErrors(/403|Forbidden/);
    const fault = stage.github.failOnce(OPEN_PULL, 403);
    const issue = stage.labelledIssue();
    await stage.poll(2);
    expect([fault.fired, stage.repo.pulls.length, saidOn(issue)]).toEqual([true, 1, []]);
  });
});

describe('a CLI that is killed', () => {
  const CRASH = { ending: { kind: 'unavailable', reason: 'Killed by SIGKILL', crashed: true } };

  async function crashing(crashes: (run) => boolean) {
    const stage = await useStage();
    stage.expectErrors(/SIGKILL/);
    stage.play = (run) => (run.task !== 'probe' && crashes(run) ? CRASH : obliging(run));
    return { stage, issue: stage.labelledIssue({ body: 'It takes all the memory.' }) };
  }

  test('in each run fails that issue after six, and does not blame the model', async () => {
    const { stage, issue } = await crashing(() => true);
    for (let hour = 0; hour < 8; hour++) {
      stage.github.advance(HOUR_MS);
      await stage.poll();
      expect(statusesOn(issue).join()).not.toContain('not answering');
    }
    expect(stage.runs.filter(({ task }) => task !== 'probe')).toHaveLength(6);
    expect([issue.labels, saidOn(issue).length]).toEqual([['ai-failed'], 1]);
  });

  test('on one issue holds up no other', async () => {
    const { stage } = await crashing(({ prompt }) => prompt.includes('all the memory'));
    stage.labelledIssue();
    await stage.poll();
    expect(stage.state().pauses).toEqual({});
    expect(stage.repo.pulls).toMatchObject([{ head: 'ai/issue-2' }]);
  });

  test('only once is started again, and nobody is troubled', async () => {
    const { stage, issue } = await crashing(({ number }) => number === 1);
    await stage.poll(2);
    expect([stage.repo.pulls.length, saidOn(issue)]).toEqual([1, []]);
  });
});

describe('the status comment of an open pull request', () => {
  const overBudget = () => ({ ending: { kind: 'over-budget' } });
  const editingWorkflow = (run) => {
    run.commit({ '.github/workflows/ci.yml': 'on: push\n' });
    return replying(run);
  };

  test.each([
    ['a stop', { comment: '/oompa stop' }, /stop/i],
    ["a run's cap", { play: overBudget }, /budget/],
    ["the issue's cap", { options: { yml: 'issue-budget: 0.25\n' } }, /budget/],
    ["the day's cap", { options: { env: { OOMPA_DAILY_BUDGET: '0.25' } } }, /budget/],
    ['a refused push', { play: editingWorkflow }, /push|refus/],
  ])('says why it waits after %s', async (_, how, why) => {
    const { options, play = obliging, comment = 'Rename it.' } = how;
    const stage = await useStage(options);
    stage.expectErrors(/workflow/i);
    const { issue, pull } = await stage.openPull();
    stage.play = play;
    pull.comment('maintainer', comment);
    await stage.poll();
    expect(statusesOn(issue)).toEqual([expect.stringMatching(why)]);
    expect(statusesOn(issue)[0]).not.toContain('will answer reviews');
  });

  test('is as it was once the wait is over', async () => {
    const stage = await useStage();
    const { issue, pull } = await stage.openPull();
    const words = () => statusesOn(issue).map((body) => body.replace(/^<!--.*-->/, ''));
    const before = words();
    pull.comment('maintainer', '/oompa stop');
    await stage.poll();
    stage.relabel(issue);
    await stage.poll();
    expect(words()).toEqual(before);
  });
});

describe('a settings file that is wrong', () => {
  const WRONG = 'fix-ci: true\nverfy: []\n';
  const write = ({ repo }: Stage, yml: string) =>
    repo.commit('maintainer', { files: { '.github/oompa.yml': yml } });

  async function wrongAfter(yml: string) {
    const stage = await useStage({ yml });
    stage.expectErrors(/verfy|line 2/);
    await stage.poll();
    write(stage, WRONG);
    return stage;
  }

  test('is pointed out once on a labelled issue, which goes on when it is mended', async () => {
    const stage = await wrongAfter('fix-ci: true\n');
    const issue = stage.labelledIssue();
    await stage.poll(2);
    await stage.stop();
    await stage.poll();
    expect(saidOn(issue)).toEqual([expect.stringMatching(/oompa\.yml[^]*line 2/)]);
    expect(stage.runs).toEqual([]);

    write(stage, 'fix-ci: true\n');
    await stage.poll();
    expect(stage.repo.pulls).toHaveLength(1);
  });

  test('is pointed out by a worker that has been restarted since the last good one', async () => {
    const stage = await wrongAfter('fix-ci: true\n');
    await stage.stop();
    const issue = stage.labelledIssue();
    await stage.poll();
    expect(saidOn(issue)).toEqual([expect.stringContaining('line 2')]);
  });

  test.each([
    ['the last good one said handoff', 'publish: handoff\n', 'maintainer'],
    ['no good one is known', WRONG, 'maintainer'],
    ['the labeller is not trusted', 'fix-ci: true\n', 'triager'],
  ])('gets no comment if %s', async (_, yml, labeller) => {
    const stage = await wrongAfter(yml);
    const issue = stage.repo.openIssue({ by: 'stranger' });
    issue.label(labeller, LABEL);
    await stage.poll(2);
    expect(issue.comments).toEqual([]);
    expect(stage.state().pauses['acme/widgets']).toContain('line 2');
  });
});

describe('work that waits for an answer', () => {
  async function asked(options?: StageOptions) {
    const stage = await useStage(options);
    stage.expectErrors(/Not Found|404|reach|permission/i);
    stage.play = (run) => {
      run.write({ 'draft.txt': 'half\n' });
      return done({ outcome: 'question', message: 'Two or three?' });
    };
    const issue = stage.labelledIssue();
    await stage.poll();
    stage.play = obliging;
    return { stage, issue };
  }

  const uninstall = ({ repo }: Stage) => (repo.uninstall(), () => repo.install());

  test.each([
    [
      'a 404 for the repository',
      { tokenOf: 'maintainer' },
      refusing('GET /repos/{owner}/{repo}', 404),
    ],
    ["the repository's absence from the App's list", {}, uninstall],
    ['a plain "Not Found" for the labeller\'s permission', {}, hidePermissions],
  ])('outlasts %s, and so does its spend', async (_, options, hide) => {
    const { stage, issue } = await asked(options);
    const show = hide(stage);
    issue.comment('maintainer', 'Two.');
    await stage.poll();
    expect(stage.items()).toMatchObject([{ spentUsd: 0.25 }]);

    show();
    stage.github.advance(HOUR_MS);
    await stage.poll();
    expect(stage.repo.pulls.map((pull) => pull.read('draft.txt'))).toEqual(['half\n']);
    expect(stage.items()).toMatchObject([{ spentUsd: 0.5 }]);
  });

  test('is deleted once its repository has been missing for a week', async () => {
    const { stage } = await asked();
    uninstall(stage);
    await stage.poll();
    stage.github.advance(6 * DAY_MS);
    await stage.poll();
    expect(stage.items()).toHaveLength(1);

    stage.github.advance(2 * DAY_MS);
    await stage.poll();
    expect([stage.items(), stage.jobs()]).toEqual([[], []]);
  });
});

test('a finished run outlasts a plain "Not Found" for the labeller\'s permission', async () => {
  const stage = await useStage();
  stage.expectErrors(/Not Found|404|permission/i);
  let show;
  stage.play = (run) => {
    show = hidePermissions(stage);
    // By now the worker has forgotten GitHub's earlier answer.
    stage.github.advance(10 * 60_000);
    return obliging(run);
  };
  stage.labelledIssue();
  await stage.poll();
  expect(stage.items()).toMatchObject([{ spentUsd: 0.25 }]);

  show();
  stage.github.advance(HOUR_MS);
  await stage.poll();
  expect([stage.repo.pulls.length, stage.runs.length]).toEqual([1, 1]);
});
