import { describe, expect, test } from '@jest/globals';
import { marked } from '../../src/core/marker.js';
import { useClient } from './connect.js';

const LABEL = 'good-for-ai';
const times = (count, make) => Array.from({ length: count }, (_, n) => make(n));

async function scene(options = {}) {
  const { client, widgets, repo, github } = await useClient(options);
  const issue = repo.openIssue({ title: 'Fix a', body: 'It says one.', labels: [LABEL] });
  const snapshot = async () => (await client.readItem(widgets, issue.number)).snapshot;
  const openPull = (head = 'ai/issue-1') =>
    repo.openPull({ by: github.bot, head, files: { 'a.txt': 'two\n' } });
  return { client, widgets, repo, github, issue, snapshot, openPull };
}

describe('reading an item', () => {
  test('gives its text, its attempt and what Oompa has posted', async () => {
    const { issue, github, repo, snapshot } = await scene();
    const posted = { key: '1:question-1', answers: ['IC_1'] };
    issue.comment(github.bot, marked(posted, 'Which?'));
    const status = issue.comment(github.bot, marked({ key: '1:status', answers: [] }, 'Waiting'));
    issue.comment('maintainer', 'The blue one.');
    expect(await snapshot()).toMatchObject({
      trunk: { branch: 'main', commit: repo.tip() },
      subject: {
        text: { title: 'Fix a', body: 'It says one.' },
        comments: [{ author: 'maintainer', body: 'The blue one.' }],
      },
      attempt: { at: Date.parse(issue.createdAt) },
      labelled: true,
      posted: [posted],
      status: { commentId: status.id },
      freeBranch: 'ai/issue-1',
    });
  });

  test('tells one that is gone, and the pull request of an issue', async () => {
    const { client, widgets, openPull } = await scene();
    const { number } = openPull();
    expect(await client.readItem(widgets, number)).toEqual({ kind: 'part-of', number: 1 });
    expect(await client.readItem(widgets, 99)).toEqual({ kind: 'gone' });
  });

  test("finds a free branch name beyond any branch's or closed pull request's", async () => {
    const { repo, snapshot, openPull } = await scene();
    for (const end of ['', '-2', '-3']) repo.push('maintainer', `ai/issue-1${end}`, repo.tip());
    openPull('ai/issue-1-4');
    repo.deleteBranch('maintainer', 'ai/issue-1-4');
    expect((await snapshot()).freeBranch).toBe('ai/issue-1-5');
  });

  test('reads every page of every list', async () => {
    const { issue, snapshot, openPull } = await scene({ maxPageSize: 2 });
    const pull = openPull();
    issue.unlabel('maintainer', LABEL);
    times(5, (n) => {
      issue.label('maintainer', `area-${n}`);
      issue.comment('maintainer', `issue ${n}`);
      pull.comment('maintainer', `talk ${n}`);
      const comments = [{ path: 'a.txt', line: 1, body: `inline ${n}` }];
      pull.review('maintainer', { body: `review ${n}`, comments });
      pull.threads[0].reply('maintainer', `reply ${n}`);
      pull.check({ name: `check ${n}`, conclusion: 'success' });
    });
    issue.label('maintainer', LABEL);
    pull.comment('maintainer', '/oompa fix-ci');
    const read = await snapshot();
    const lists = [
      read.subject.labels,
      read.subject.comments,
      read.pull.comments,
      read.pull.checks,
    ];
    expect(lists.map(({ length }) => length)).toEqual([6, 5, 21, 5]);
    expect(read.attempt.at).toBe(Date.parse(issue.events.at(-1).at));
  });

  test.each([
    [['stranger'], false, undefined],
    [['stranger', 'maintainer'], true, undefined],
    [['maintainer', 'stranger'], false, undefined],
    [['maintainer'], true, 'By maintainer'],
  ])('gives no text while edits by %j are not listed', async (editors, lagging, later) => {
    const { issue, github, snapshot } = await scene();
    github.settings.lagMs = 60_000;
    for (const by of editors) issue.edit(by, { body: `By ${by}` });
    expect(await snapshot()).toMatchObject({ subject: { text: undefined }, lagging });
    github.advance(70_000);
    expect((await snapshot()).subject.text?.body).toBe(later);
  });

  test('says whether the pull request is in the merge queue', async () => {
    const { snapshot, openPull } = await scene();
    const pull = openPull();
    expect((await snapshot()).pull.inMergeQueue).toBe(false);
    pull.inMergeQueue = true;
    expect((await snapshot()).pull.inMergeQueue).toBe(true);
  });

  test('fails, and neither trusts nor distrusts, while a permission is unknown', async () => {
    const { github, snapshot } = await scene();
    const mend = github.intercept(({ route }) =>
      route.endsWith('/permission') ? { status: 500 } : undefined,
    );
    await expect(snapshot()).rejects.toThrow();
    mend();
    expect((await snapshot()).labelled).toBe(true);
  });
});

describe('the poll', () => {
  test('lists every open item with the label, and those that are tracked', async () => {
    const { client, widgets, repo } = await scene({ maxPageSize: 2 });
    times(2, () => repo.openIssue({ labels: [LABEL] }));
    repo.openPull({ head: 'mine', files: { b: 'new' }, labels: [LABEL] });
    const tracked = repo.openIssue();
    repo.openIssue();
    repo.openIssue({ labels: [LABEL] }).close();
    const [{ fingerprints }] = await client.poll([widgets], {
      tracked: () => [tracked],
      mayPost: () => true,
    });
    expect([...fingerprints.keys()].sort()).toEqual([1, 2, 3, 4, 5]);
  });

  test("gives a fingerprint that matches a full read's, and moves with each kind of news", async () => {
    const { client, widgets, repo, issue, snapshot, openPull } = await scene();
    const pull = openPull();
    const tracked = () => [{ number: issue.number, nodeId: issue.nodeId, pull }];
    const settings = { files: { '.github/oompa.yml': 'fix-ci: true\n' } };
    const news = [
      () => {},
      () => pull.comment('maintainer', 'Hm.', { sameSecond: true }),
      () => pull.review('maintainer', { body: 'Hm.', sameSecond: true }),
      () => pull.push('maintainer', { files: { b: 'new' }, sameSecond: true }),
      () => repo.commit('maintainer', settings),
      () => pull.check({ conclusion: 'failure' }),
      () => (pull.inMergeQueue = true),
      () => pull.close('maintainer', { sameSecond: true }),
    ];
    const seen = new Set();
    for (const happen of news) {
      happen();
      const [{ fingerprints }] = await client.poll([widgets], { tracked, mayPost: () => true });
      if (pull.state === 'open') expect((await snapshot()).fingerprint).toBe(fingerprints.get(1));
      seen.add(fingerprints.get(1));
    }
    expect(seen.size).toBe(news.length);
  });
});

test("Oompa's pull requests are known by author and branch", async () => {
  const { client, widgets, repo, openPull } = await scene({ maxPageSize: 1 });
  repo.openPull({ by: 'stranger', head: 'ai/issue-7', files: { b: 'new' } });
  openPull('other-work');
  openPull('ai/issue-1-2');
  expect(await client.issuesWithPulls(widgets)).toEqual([1]);
});

test('the watch gives the latest items first, with a version that moves within a second', async () => {
  const { client, widgets, github, issue, openPull } = await scene();
  openPull();
  github.advance(5000);
  issue.label('maintainer', 'Bug');
  const before = await client.readRecent(widgets);
  expect(before).toMatchObject([
    { number: 1, labels: [LABEL, 'bug'] },
    { number: 2, pullAuthor: github.bot },
  ]);
  issue.comment('maintainer', 'Hm.', { sameSecond: true });
  expect((await client.readRecent(widgets))[0].version).not.toBe(before[0].version);
});

test("a job's log is read from where GitHub points, and one that is gone is no error", async () => {
  const { client, widgets, openPull } = await scene();
  const { id } = openPull().check({ conclusion: 'failure', log: 'Error: expected two' });
  expect(await client.readJobLog(widgets, id)).toMatchObject({ excerpt: 'Error: expected two' });
  expect(await client.readJobLog(widgets, id + 1)).toEqual({ isLate: true });
});
