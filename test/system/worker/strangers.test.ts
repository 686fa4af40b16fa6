import { describe, expect, test } from '@jest/globals';
import { MAX_LIST_ENTRIES } from '../../../src/core/snapshot.js';
import { replying } from '../../support/fake-agent.js';
import { HOUR_MS, PERMISSION } from '../../support/mishaps.js';
import { saidOn, statusesOn } from '../../support/stage.js';
import { useStage } from '../../support/use-stage.js';

const SHARE = 5000 / 20;
const times = (count, make) => Array.from({ length: count }, (_, n) => make(n));
const remark = (body = 'Hm.') => ({ path: 'a.txt', body });
const addThreads = (pull, count, by = 'stranger') =>
  pull.review(by, { comments: times(count, () => remark()) });

/** The points of the queries that read an item, since the last call. */
function pointsSpent({ github }) {
  const reads = github.requests.splice(0).filter(({ route }) => !/^(Poll|Tracked)$/.test(route));
  return reads.reduce((sum, { points }) => sum + points, 0);
}

async function crowdedPull(crowd) {
  const stage = await useStage();
  const opened = await stage.openPull();
  stage.play = (run) => replying(run, 'answered');
  crowd(opened.pull, opened.issue);
  await stage.poll();
  pointsSpent(stage);
  return { stage, ...opened };
}

async function watch(stage) {
  const worker = await stage.worker();
  await worker.watch();
  await worker.idle();
}

describe('a pull request that says it fixes the issue', () => {
  test.each(['stranger', 'triager', 'helper[bot]'])('holds nothing if it is by %s', async (by) => {
    const stage = await useStage();
    const issues = times(2, () => stage.labelledIssue());
    stage.repo.openPull({ by, head: 'theirs', body: 'Fixes #1, fixes #2', files: { b: 'b' } });
    await stage.poll();
    expect(stage.repo.pulls).toHaveLength(3);
    for (const issue of issues) {
      expect([saidOn(issue), statusesOn(issue)]).toEqual([[], [expect.stringContaining(': #3.')]]);
    }
  });

  test("takes no branch name from us if it is a fork's", async () => {
    const stage = await useStage();
    stage.labelledIssue();
    const from = stage.repo.fork('stranger');
    stage.repo.openPull({ by: 'stranger', from, head: 'ai/issue-1', files: { b: 'b' } });
    await stage.poll();
    expect(stage.repo.pulls[1]).toMatchObject({ head: 'ai/issue-1', author: stage.github.bot });
  });
});

describe('in a long discussion', () => {
  test("a stranger's comment costs what it would in a short one, wherever it is", async () => {
    const { stage, pull, issue } = await crowdedPull((pull, issue) => {
      addThreads(pull, 2000);
      times(300, () => [pull, issue].forEach((place) => place.comment('stranger', 'Hm.')));
      times(300, () => pull.threads.at(-1).reply('stranger', 'Hm.'));
    });
    for (const write of [
      () => pull.comment('stranger', 'Again.'),
      () => issue.comment('stranger', 'Again.'),
      () => addThreads(pull, 1),
      () => pull.threads[3].reply('stranger', 'Again.'),
    ]) {
      write();
      await stage.poll();
      expect(pointsSpent(stage)).toBe(2);
    }
  });

  test('a maintainer is heard in an old thread, and behind a page of others', async () => {
    const { stage, pull } = await crowdedPull((pull) => {
      addThreads(pull, 300);
      times(150, () => pull.comment('stranger', 'Hm.'));
    });
    pull.threads[3].comments[0].edit('stranger', 'It is off by one.');
    const asked = [
      pull.threads[3].reply('maintainer', 'Do that.'),
      pull.comment('maintainer', 'Why?'),
    ];
    times(150, () => pull.comment('stranger', 'Hm.'));
    await stage.poll(2);
    expect(stage.runs.map(({ ids }) => ids)).toEqual([asked.map(({ nodeId }) => nodeId)]);
    expect(stage.prompts()).toContain('off by one');
    expect([saidOn(pull).length, saidOn(pull.threads[3]).length]).toEqual([1, 1]);
  });

  test('old feedback is answered as it stands now', async () => {
    let comments;
    const { stage, pull, issue } = await crowdedPull((pull) => {
      pull.comment('maintainer', '/oompa stop');
      addThreads(pull, 1, 'maintainer');
      addThreads(pull, 1, 'maintainer');
      comments = times(2, () => pull.comment('maintainer', 'First thoughts.'));
      addThreads(pull, 120);
      times(120, () => pull.comment('stranger', 'Hm.'));
    });
    pull.threads[0].resolve();
    pull.reviews[1].dismiss();
    comments[0].edit('maintainer', 'Second thoughts.');
    comments[1].delete();
    stage.relabel(issue);
    await stage.poll();
    expect(stage.runs).toMatchObject([
      { ids: [comments[0].nodeId], prompt: expect.stringContaining('Second thoughts.') },
    ]);

    pull.threads[0].unresolve();
    pull.comment('stranger', 'Hm.');
    await stage.poll();
    expect(stage.runs[1].ids).toEqual([pull.threads[0].comments[0].nodeId]);
  });

  test('a draft from long ago is heard once it is submitted', async () => {
    let draft;
    const { stage } = await crowdedPull((pull) => {
      draft = pull.review('maintainer', { comments: [remark('Why?')], pending: true });
      times(120, () => addThreads(pull, 1));
    });
    draft.submit();
    await stage.poll();
    expect(stage.runs).toMatchObject([{ ids: [draft.comments[0].nodeId] }]);
  });
});

describe("an item stays within a twentieth of the hour's limits", () => {
  test.each([
    ['comments', (pull) => pull.comment('stranger', 'Again.')],
    [
      'deletes old comments',
      (pull) => (pull.comments[0].delete(), pull.comment('stranger', 'So.')),
    ],
  ])('while a stranger %s without pause, and a stop is still seen', async (_, write) => {
    const { stage, pull } = await crowdedPull((pull) =>
      times(600, () => pull.comment('stranger', 'Hm.')),
    );
    const end = stage.github.now() + HOUR_MS;
    while (stage.github.now() < end) {
      write(pull);
      stage.github.advance(15_000);
      await watch(stage);
    }
    expect(pointsSpent(stage)).toBeLessThanOrEqual(SHARE);

    pull.comment('maintainer', '/oompa stop');
    await stage.poll();
    expect(saidOn(pull)).toEqual([expect.stringContaining('Stopped.')]);
  });

  test('when hundreds of strangers have commented', async () => {
    const stage = await useStage();
    const { pull } = await stage.openPull();
    times(300, (n) => pull.comment(`stranger-${n}`, 'Me too.'));
    stage.github.addUser('reviewer', 'write');
    const comment = pull.comment('reviewer', 'Rename it.');
    await stage.poll(3);
    const lookups = stage.github.requests.filter(({ route }) => PERMISSION.test(route));
    expect(lookups.length).toBeLessThanOrEqual(SHARE);
    expect(stage.runs).toMatchObject([{ ids: [comment.nodeId] }]);
  });
});

test.each([
  ['threads', (pull) => addThreads(pull, MAX_LIST_ENTRIES + 1)],
  ['comments', (pull) => times(MAX_LIST_ENTRIES + 1, () => pull.comment('stranger', 'Hm.'))],
  ['characters', (pull) => times(320, () => pull.comment('stranger', 'x'.repeat(65_000)))],
])('past the limit on %s it says so once, and sees a stop and the merge', async (_, crowd) => {
  const { stage, pull, issue } = await crowdedPull(crowd);
  pull.comment('maintainer', 'Rename it.');
  await stage.poll(2);
  expect([stage.runs, saidOn(pull)]).toEqual([[], [expect.stringContaining('5,000')]]);
  expect(statusesOn(issue)).toEqual([expect.stringContaining('more comments than I read')]);

  pull.comment('maintainer', '/oompa stop');
  times(110, () => pull.comment('stranger', 'Hm.'));
  addThreads(pull, 30);
  await stage.poll();
  expect(saidOn(pull)[1]).toContain('Stopped.');

  pull.merge();
  await stage.poll();
  expect(stage.items()).toEqual([]);
  expect(pointsSpent(stage)).toBeLessThan(30);
});
