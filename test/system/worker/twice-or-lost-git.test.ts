import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { done, obliging, replying } from '../../support/fake-agent.js';
import { killAt } from '../../support/mishaps.js';
import { saidOn } from '../../support/stage.js';
import { useStage } from '../../support/use-stage.js';

const forcedBy = ({ github }) =>
  github.refUpdates.filter(({ forced }) => forced).map(({ by }) => by);

/** Does `act` during the next run, and otherwise obliges. */
function duringRun(stage, act) {
  stage.play = (run) => {
    stage.play = obliging;
    act();
    return obliging(run);
  };
}

describe("a person's work", () => {
  test.each([
    ['before the label', (_, act) => act()],
    ['during the run', duringRun],
  ])('on a branch named ai/issue-1 %s is untouched', async (_, when) => {
    const stage = await useStage();
    let theirs;
    when(stage, () => {
      theirs = stage.repo.commit('maintainer', { branch: 'ai/issue-1', files: { b: 'b' } });
    });
    stage.labelledIssue();
    await stage.poll(2);
    expect(stage.repo.pulls).toMatchObject([{ head: 'ai/issue-1-2' }]);
    expect([stage.repo.tip('ai/issue-1'), stage.runs.length]).toEqual([theirs, 1]);
  });

  test('that is pushed during a run survives, with ours on top', async () => {
    const stage = await useStage();
    const { pull } = await stage.openPull();
    const first = pull.headOid;
    let theirs;
    duringRun(stage, () => (theirs = pull.push('maintainer', { files: { b: 'b' } })));
    pull.comment('maintainer', 'Rename it.');
    await stage.poll(2);
    expect(pull.commits().map(({ oid }) => oid)).toEqual([first, theirs, pull.headOid]);
    expect([pull.read('b'), pull.read('run-2.txt')]).toEqual(['b', 'work\n']);
    expect(saidOn(pull)).toEqual([expect.stringContaining(pull.headOid.slice(0, 7))]);
    expect([stage.runs.length, forcedBy(stage)]).toEqual([1, []]);
  });

  test('that clashes with a run survives, and the feedback is worked on again from there', async () => {
    const stage = await useStage();
    const { pull } = await stage.openPull();
    duringRun(stage, () => pull.push('maintainer', { files: { 'run-2.txt': 'mine\n' } }));
    pull.comment('maintainer', 'Rename it.');
    await stage.poll(2);
    expect([pull.read('run-2.txt'), pull.read('run-3.txt')]).toEqual(['mine\n', 'work\n']);
    expect([saidOn(pull).length, forcedBy(stage)]).toEqual([1, []]);
  });

  test.each([
    ['between runs', (_, act) => act()],
    ['during a run', duringRun],
  ])('that is force-pushed %s is the new base', async (_, when) => {
    const stage = await useStage();
    const { pull } = await stage.openPull();
    let theirs;
    when(stage, () => (theirs = pull.push('maintainer', { onto: 'main', files: { b: 'b' } })));
    pull.comment('maintainer', 'Rename it.');
    await stage.poll(2);
    expect(pull.commits().map(({ oid }) => oid)).toEqual([theirs, pull.headOid]);
    expect([pull.read('run-1.txt'), pull.read('run-2.txt')]).toEqual([undefined, 'work\n']);
    expect(forcedBy(stage)).toEqual(['maintainer']);
  });

  test('of only dropping the last commit, during a run, is not undone', async () => {
    const stage = await useStage();
    const { pull } = await stage.openPull();
    const first = pull.headOid;
    pull.push('maintainer', { files: { 'mistake.txt': 'oops\n' } });
    duringRun(stage, () => stage.repo.push('maintainer', pull.head, first));
    pull.comment('maintainer', 'Rename it.');
    await stage.poll(2);
    expect([pull.read('mistake.txt'), pull.read('run-2.txt')]).toEqual([undefined, 'work\n']);
  });

  test('of signing off a commit that a killed worker had pushed does not make the reply untrue', async () => {
    const stage = await useStage();
    const { pull } = await stage.openPull();
    const first = pull.headOid;
    pull.comment('maintainer', 'Rename it.');
    await killAt(stage, 'git push');
    const signed = pull.push('maintainer', { onto: first, files: { 'run-2.txt': 'work\n' } });
    await stage.poll(2);
    expect([pull.headOid, stage.runs.length]).toEqual([signed, 1]);
    expect(saidOn(pull)).toEqual([expect.not.stringContaining('made no change')]);
  });

  test("on the pull request's title, body and boxes is never overwritten", async () => {
    const stage = await useStage();
    const { pull } = await stage.openPull();
    const edited = { title: 'My title', body: 'My words.\n\n- [x] I have reviewed this' };
    pull.edit('maintainer', edited);
    pull.comment('maintainer', 'Rename it.');
    await stage.poll();
    await stage.loseState();
    pull.comment('maintainer', 'And move it.');
    await stage.poll(2);
    expect(stage.repo.pulls).toMatchObject([edited]);
    expect(saidOn(pull)).toHaveLength(2);
  });
});

test.each([
  ['amends', 'git commit -qa --amend -m "Make it two"'],
  ['rebases', 'git commit -qam "Make it two" && git rebase -q --force-rebase --signoff HEAD~2'],
  ['squashes', 'git reset -q --soft HEAD~1 && git commit -qam "Make it two"'],
])('when the agent %s a pushed commit, its change goes up as a new one', async (_, script) => {
  const stage = await useStage();
  const { pull } = await stage.openPull();
  const first = pull.headOid;
  stage.play = (run) => {
    run.write({ 'a.txt': 'two\n' });
    run.sh(script);
    return replying(run);
  };
  pull.comment('maintainer', 'Make it two.');
  await stage.poll();
  expect(pull.commits().map(({ oid }) => oid)).toEqual([first, pull.headOid]);
  expect([pull.read('a.txt'), forcedBy(stage)]).toEqual(['two\n', []]);
});

describe('a worktree', () => {
  const remove = (path) => rmSync(path, { recursive: true });

  test.each([
    ['is deleted', (job) => remove(job)],
    ['is half made', (job) => remove(join(job, 'worktree/.git'))],
    ['has lost its objects', (job) => remove(join(job, 'worktree/.git/objects'))],
    ['has lost its mirror', (job) => remove(join(job, '../../mirrors'))],
    ['is corrupt', (job) => writeFileSync(join(job, 'worktree/.git/index'), 'x')],
    ['is locked', (job) => writeFileSync(join(job, 'worktree/.git/index.lock'), '')],
  ])('that %s is rebuilt, and one run is paid for', async (_, damage) => {
    const stage = await useStage();
    const { pull } = await stage.openPull();
    damage(stage.jobs()[0]);
    pull.comment('maintainer', 'Rename it.');
    await stage.poll(2);
    expect([stage.runs.length, pull.commits().length]).toEqual([1, 2]);
    expect(saidOn(pull)).toEqual([expect.stringContaining('Pushed in')]);
  });

  test('that every run wrecks ends in one comment, not in a loop', async () => {
    const stage = await useStage();
    const issue = stage.labelledIssue();
    stage.play = (run) => {
      remove(join(run.cwd, '.git'));
      return done();
    };
    await stage.poll(4);
    expect([stage.runs.length, saidOn(issue).length, issue.labels]).toEqual([2, 1, ['ai-failed']]);
  });
});

test('a commit that a person drops while the worker is down does not come back', async () => {
  const stage = await useStage();
  const { pull } = await stage.openPull();
  const onto = pull.headOid;
  pull.comment('maintainer', 'Rename it.');
  stage.github.failOnce('git push', {
    after: () => void stage.kill(),
    afterEffect: true,
    drop: true,
  });
  await stage.poll();
  await stage.stop();
  expect(pull.read('run-2.txt')).toBe('work\n');
  pull.push('maintainer', { files: { 'b.txt': 'b\n' }, onto });
  await stage.poll();
  expect([pull.read('run-2.txt'), stage.runs.length]).toEqual([undefined, 1]);
});
