import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { failing, obliging } from '../../support/fake-agent.js';
import { COMMENT, killAt, killInRun, OPEN_PULL, REPLY } from '../../support/mishaps.js';
import { LABEL, saidOn, statusesOn } from '../../support/stage.js';
import { useStage } from '../../support/use-stage.js';

const inline = (body) => ({ comments: [{ path: 'a.txt', body }] });

describe.each([
  ['after it took effect', { status: 502, afterEffect: true }],
  ['with no effect', { status: 502 }],
])('when GitHub answers a write with 502 %s', (_, how) => {
  test('there is one pull request and one status comment', async () => {
    const stage = await useStage();
    stage.expectErrors(/Bad Gateway/);
    const issue = stage.labelledIssue();
    const faults = [OPEN_PULL, COMMENT].map((route) => stage.github.failOnce(route, how));
    await stage.poll(4);
    expect(faults).toEqual([{ fired: true }, { fired: true }]);
    expect([stage.runs.length, stage.repo.pulls.length]).toEqual([1, 1]);
    expect(statusesOn(issue)).toEqual([expect.stringContaining('#2')]);
  });

  test('there is one comment and one reply', async () => {
    const stage = await useStage();
    stage.expectErrors(/Bad Gateway/);
    const { pull } = await stage.openPull();
    pull.comment('maintainer', 'Rename it.');
    pull.review('maintainer', inline('Why one?'));
    const faults = [COMMENT, REPLY].map((route) => stage.github.failOnce(route, how));
    await stage.poll(4);
    expect(faults).toEqual([{ fired: true }, { fired: true }]);
    expect([stage.runs, saidOn(pull), saidOn(pull.threads[0])].map((it) => it.length)).toEqual([
      1, 1, 1,
    ]);
  });
});

describe('a worker that is killed', () => {
  test('during a run resumes its session, with the files that it had written', async () => {
    const stage = await useStage();
    stage.labelledIssue();
    await killInRun(stage, (run) => run.write({ 'half.txt': 'half\n' }));
    await stage.poll();
    expect(stage.runs[1].resume).toMatchObject({ id: 'session-1' });
    expect(stage.repo.pulls.map((pull) => pull.read('half.txt'))).toEqual(['half\n']);
  });

  test.each([
    ['after the run', 'git push', false],
    ['after the push', 'git push', true],
    ['as it opens the pull request', OPEN_PULL, false],
    ['after it opened the pull request', OPEN_PULL, true],
  ])('%s carries on, with no second run', async (_, route, afterEffect) => {
    const stage = await useStage();
    const issue = stage.labelledIssue();
    await killAt(stage, route, { afterEffect });
    await stage.poll(2);
    expect(stage.runs).toHaveLength(1);
    expect(stage.repo.pulls.map((pull) => pull.commits().length)).toEqual([1]);
    expect(stage.repo.branches().sort()).toEqual(['ai/issue-1', 'main']);
    expect(statusesOn(issue)).toHaveLength(1);
  });

  test.each([
    ['after a run for feedback', 'git push', false],
    ['after pushing for feedback', 'git push', true],
    ['after the first of two replies', REPLY, true],
  ])('%s answers each comment once', async (_, route, afterEffect) => {
    const stage = await useStage();
    const { pull } = await stage.openPull();
    pull.review('maintainer', inline('Why one?'));
    pull.review('maintainer', inline('Why not two?'));
    await killAt(stage, route, { afterEffect });
    await stage.poll(2);
    const pushed = expect.stringContaining(`Pushed in ${pull.headOid.slice(0, 7)}`);
    expect(pull.threads.map(saidOn)).toEqual([[pushed], [pushed]]);
    expect([stage.runs.length, pull.commits().length]).toEqual([1, 2]);
  });

  test('after it explained a failure does not explain or try again', async () => {
    const stage = await useStage();
    const issue = stage.labelledIssue();
    stage.play = () => failing();
    await killAt(stage, ({ input }) => /It went wrong/.test(input?.body));
    await stage.poll(2);
    expect([stage.runs.length, saidOn(issue).length, issue.labels]).toEqual([1, 1, ['ai-failed']]);
  });
});

describe.each([
  ['missing', (path) => rmSync(path), 0],
  ['empty', (path) => writeFileSync(path, ''), 1],
  ['cut short', (path) => writeFileSync(path, readFileSync(path).subarray(0, 200)), 1],
])('a state file that is %s', (_, damage, setAside) => {
  test.each([
    ['its backup', [''], 0.5],
    ['GitHub, if the backup is too', ['', '.backup'], 0],
  ])('is recovered from %s, and nothing is repeated', async (_, endings, totalUsd) => {
    const stage = await useStage();
    stage.expectErrors(/is damaged/);
    const { pull, issue } = await stage.openPull();
    pull.comment('maintainer', 'Rename it.');
    await stage.poll();
    await stage.kill();
    for (const ending of endings) damage(stage.statePath + ending);
    await stage.poll();
    expect(stage.items()).toMatchObject([{ phase: 'pr-open', totalUsd }]);
    const aside = readdirSync(dirname(stage.statePath)).filter((name) => /damaged/.test(name));
    expect(aside).toHaveLength(setAside * endings.length);

    const later = pull.comment('maintainer', 'And move it.');
    await stage.poll();
    expect(stage.runs.slice(1)).toMatchObject([{ ids: [later.nodeId] }]);
    expect([stage.repo.pulls, saidOn(pull), statusesOn(issue)].map((it) => it.length)).toEqual([
      1, 2, 1,
    ]);
  });
});

describe('feedback is handled once', () => {
  test('when it arrives while the worker is down', async () => {
    const stage = await useStage();
    const { pull } = await stage.openPull();
    await stage.stop();
    const comment = pull.comment('maintainer', 'Rename it.');
    await stage.poll(3);
    expect(stage.runs).toMatchObject([{ ids: [comment.nodeId] }]);
    expect(saidOn(pull)).toHaveLength(1);
  });

  test('when it arrives during a run', async () => {
    const stage = await useStage();
    const { pull } = await stage.openPull();
    const first = pull.comment('maintainer', 'Rename it.');
    let second;
    stage.play = (run) => {
      second ??= pull.comment('maintainer', 'And move it.');
      return obliging(run);
    };
    await stage.poll(3);
    expect(stage.runs.map(({ ids }) => ids)).toEqual([[first.nodeId], [second.nodeId]]);
    expect(saidOn(pull)).toHaveLength(2);
  });

  test('when its review was drafted before others that are already handled', async () => {
    const stage = await useStage();
    const { pull } = await stage.openPull();
    const drafted = pull.review('maintainer', { ...inline('Drafted first.'), pending: true });
    const sent = pull.review('maintainer', inline('Sent first.'));
    await stage.poll();
    drafted.submit();
    await stage.poll(2);
    expect(stage.runs.map(({ ids }) => ids)).toEqual(
      [sent, drafted].map(({ comments }) => [comments[0].nodeId]),
    );
    expect(pull.threads.map((thread) => saidOn(thread).length)).toEqual([1, 1]);
  });
});

describe('an issue', () => {
  test('whose pull request a person closed gets no new attempt, even with the state lost', async () => {
    const stage = await useStage();
    const { pull, issue } = await stage.openPull();
    pull.close();
    await stage.poll(2);
    await stage.loseState();
    await stage.poll(2);
    expect([stage.runs, issue.labels]).toEqual([[], [LABEL]]);

    stage.relabel(issue);
    await stage.poll();
    expect(stage.repo.pulls.map(({ head }) => head)).toEqual(['ai/issue-1', 'ai/issue-1-2']);
  });

  test("that someone else's pull request will close waits for that, and says so once", async () => {
    const stage = await useStage();
    const issue = stage.labelledIssue();
    const rival = stage.repo.openPull({ head: 'mine', body: 'Fixes #1', files: { b: 'b' } });
    await stage.poll(3);
    expect([stage.runs, saidOn(issue)]).toEqual([[], [expect.stringContaining('#2')]]);

    rival.close();
    await stage.poll();
    expect(stage.repo.pulls[1].head).toBe('ai/issue-1');
  });

  test('that a pull request merely mentions is worked on', async () => {
    const stage = await useStage();
    const issue = stage.labelledIssue();
    stage.repo.openPull({ head: 'mine', body: 'See also #1', files: { b: 'b' } });
    await stage.poll();
    expect([stage.repo.pulls[1].head, saidOn(issue)]).toEqual(['ai/issue-1', []]);
  });
});

test("a person's pull request from Oompa's branch ends the attempt with one comment", async () => {
  const stage = await useStage();
  const issue = stage.labelledIssue();
  stage.github.failOnce('POST /repos/{owner}/{repo}/pulls', {
    before: () => stage.repo.openPull({ head: 'ai/issue-1' }),
  });
  await stage.poll(3);
  expect(saidOn(issue)).toEqual([expect.stringContaining('already exists')]);
});
