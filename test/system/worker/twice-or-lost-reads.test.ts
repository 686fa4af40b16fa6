import { describe, expect, test } from '@jest/globals';
import { obliging } from '../../support/fake-agent.js';
import { COMMENT, DAY_MS, HOUR_MS, OPEN_PULL, PERMISSION } from '../../support/mishaps.js';
import { LABEL, saidOn, statusesOn } from '../../support/stage.js';
import { useStage } from '../../support/use-stage.js';

const five = [1, 2, 3, 4, 5];

describe('a list that is longer than a page is read to its end', () => {
  test('for repositories, issues, labels, events and comments', async () => {
    const stage = await useStage({ github: { maxPageSize: 2 } });
    const last = five.map((n) => stage.github.addRepository(`acme/more-${n}`)).at(-1);
    for (const n of five) last.openIssue({ by: `stranger-${n}`, labels: [LABEL] });
    const issue = last.openIssue({ labels: five.map((n) => `area-${n}`) });
    for (const n of five) issue.comment('maintainer', `Hint ${n}.`);
    issue.label('maintainer', LABEL);
    await stage.poll();
    expect(last.pulls).toHaveLength(1);
    expect(stage.prompts().match(/Hint \d/g)).toHaveLength(5);
  });

  test('for comments, reviews, threads and replies', async () => {
    const stage = await useStage({ github: { maxPageSize: 2 } });
    const { pull } = await stage.openPull();
    const posts = five.flatMap((n) => {
      const comments = [{ path: 'a.txt', body: `Inline ${n}.` }];
      const review = pull.review('maintainer', { body: `Review ${n}.`, comments });
      const reply = pull.threads[0].reply('maintainer', `Reply ${n}.`);
      return [review, ...review.comments, reply, pull.comment('maintainer', `Comment ${n}.`)];
    });
    await stage.poll();
    await stage.loseState();
    await stage.poll();
    expect(stage.runs.map(({ ids }) => ids.toSorted())).toEqual([
      posts.map(({ nodeId }) => nodeId).sort(),
    ]);
  });

  test("for an issue's edits", async () => {
    const stage = await useStage({ github: { maxPageSize: 2 } });
    const issue = stage.labelledIssue();
    for (const n of five) issue.edit(n === 3 ? 'stranger' : 'maintainer', { body: `Take ${n}.` });
    await stage.poll();
    expect([stage.runs, saidOn(issue)]).toEqual([[], [expect.stringContaining('edited')]]);
  });
});

describe('a list that lags behind writes', () => {
  const lagMs = 200_000;

  test('delays a label and a comment, and loses neither', async () => {
    const stage = await useStage({ github: { lagMs } });
    const issue = stage.labelledIssue();
    await stage.poll(4);
    const [pull] = stage.repo.pulls;
    pull.comment('maintainer', 'Rename it.');
    pull.review('maintainer', { comments: [{ path: 'a.txt', body: 'Why one?' }] });
    await stage.poll(5);
    const all = [stage.repo.pulls, statusesOn(issue), saidOn(pull), saidOn(pull.threads[0])];
    expect([stage.runs.length, ...all.map((it) => it.length)]).toEqual([2, 1, 1, 1, 1]);
  });

  test('does not lose a comment that even the count leaves out', async () => {
    const stage = await useStage({ github: { countsAhead: false } });
    const { pull } = await stage.openPull();
    stage.github.settings.lagMs = lagMs;
    pull.comment('maintainer', 'Rename it.');
    await stage.poll(4);
    expect(saidOn(pull)).toHaveLength(1);
  });

  test('does not double a write that was answered with 502', async () => {
    const stage = await useStage();
    stage.expectErrors(/Bad Gateway/);
    const issue = stage.labelledIssue();
    stage.github.settings.lagMs = 50_000;
    const how = { status: 502, afterEffect: true };
    const faults = [OPEN_PULL, COMMENT].map((route) => stage.github.failOnce(route, how));
    await stage.poll();
    const worker = await stage.worker();
    await worker.poll();
    await worker.idle();
    await stage.poll(2);
    expect(faults).toEqual([{ fired: true }, { fired: true }]);
    expect([stage.repo.pulls.length, statusesOn(issue).length]).toEqual([1, 1]);
  });
});

describe('a read that fails is unknown, not gone or empty', () => {
  const routes = [
    'GET /installation/repositories',
    'Poll',
    'Tracked',
    'Subject',
    'Pull',
    PERMISSION,
  ];

  test.each([
    ['a 500', { status: 500 }],
    ['a 200 that is cut off', { cut: true }],
  ])('after %s', async (_, how) => {
    const stage = await useStage();
    stage.expectErrors(/Could not (list|poll|look at)/, /GitHub queries for acme/);
    const { pull, issue } = await stage.openPull();
    const before = [stage.jobs(), statusesOn(issue)];
    pull.comment('maintainer', 'Rename it.');
    for (const route of routes.slice(1)) {
      let struck = 0;
      const mend = stage.github.intercept((request) => {
        const listing = request.route === routes[0];
        const match =
          typeof route === 'string' ? request.route === route : route.test(request.route);
        if (match) struck++;
        return match || listing ? how : undefined;
      });
      stage.github.advance(HOUR_MS);
      await stage.poll();
      mend();
      expect([route, struck > 0, stage.runs]).toEqual([route, true, []]);
      expect([stage.jobs(), statusesOn(issue)]).toEqual(before);
    }
    stage.github.advance(HOUR_MS);
    await stage.poll();
    expect(stage.runs).toMatchObject([{ resume: { id: 'session-1' } }]);
    expect(saidOn(pull)).toHaveLength(1);
  });
});

describe('what moves or goes away', () => {
  test.each([
    ['every repository is served', {}],
    ['it is served by its old name', { OOMPA_REPO: 'acme/widgets' }],
  ])('a renamed repository is followed, when %s', async (_, env) => {
    const stage = await useStage({ env });
    const { pull } = await stage.openPull();
    stage.repo.rename('sprockets');
    pull.comment('maintainer', 'Rename it.');
    await stage.poll(2);
    expect([saidOn(pull).length, pull.commits().length]).toEqual([1, 2]);
    expect(stage.items()).toMatchObject([{ repository: { name: 'acme/sprockets' } }]);
  });

  test.each([
    ['an archived repository', ({ repo }) => repo.archive()],
    ['a repository that is taken from the installation', ({ repo }) => repo.uninstall()],
    ['a deleted issue', ({ issue }) => issue.delete()],
    ['a moved issue', ({ issue, other }) => issue.transfer(other)],
  ])('%s is dropped after a week, and other repositories go on', async (_, act) => {
    const stage = await useStage();
    const other = stage.github.addRepository('acme/gadgets');
    const { issue } = await stage.openPull();
    act({ repo: stage.repo, issue, other });
    other.openIssue({ labels: [LABEL] });
    await stage.poll(2);
    expect([stage.items().length, other.pulls.length]).toEqual([2, 1]);
    stage.github.advance(7 * DAY_MS);
    await stage.poll();
    expect(stage.items()).toMatchObject([{ repository: { name: 'acme/gadgets' } }]);
    expect([stage.jobs().length, other.pulls.length]).toEqual([1, 1]);
    stage.logs.length = 0;
    await stage.poll();
    expect(stage.logs.join('')).not.toMatch(/error|Dropping/);
  });

  test('an issue that is deleted during its run is not pushed', async () => {
    const stage = await useStage();
    const issue = stage.labelledIssue();
    stage.play = (run) => {
      issue.delete();
      return obliging(run);
    };
    await stage.poll(2);
    stage.github.advance(7 * DAY_MS);
    await stage.poll();
    expect([stage.repo.branches(), stage.items(), stage.jobs()]).toEqual([['main'], [], []]);
  });
});
