import { describe, expect, test } from '@jest/globals';
import { OPEN_PULL } from '../../support/mishaps.js';
import { LABEL, saidOn } from '../../support/stage.js';
import { useStage } from '../../support/use-stage.js';

/** Two installations, each with a labelled issue. */
async function twoAccounts() {
  const stage = await useStage({ env: { OOMPA_OWNER: 'acme,globex' } });
  const other = stage.github.addRepository('globex/gadgets');
  return { stage, other };
}

/** Whether a request names the repository, in its path or in a query's variables. */
const concerns = (repo) => (request) =>
  request.path.includes(repo.fullName) || JSON.stringify(request.input ?? '').includes(repo.nodeId);

describe('a rate limit', () => {
  test.each([
    ['primary, on a query', { rateLimit: 'primary' }, /^Poll$/],
    ['primary, on a read', { rateLimit: 'primary' }, /permission$/],
    ['secondary, on a query', { rateLimit: 'secondary' }, /^Subject$/],
    ['secondary, as a 429', { rateLimit: 'secondary', status: 429 }, /permission$/],
    ['secondary, on a write', { rateLimit: 'secondary' }, /^POST .*pulls$/],
  ])('pauses one installation for as long as GitHub says: %s', async (_, how, route) => {
    const { stage, other } = await twoAccounts();
    stage.expectErrors(/rate limit/i);
    const { github, repo } = stage;
    const issue = stage.labelledIssue();
    const limit = github.failOnce((it) => route.test(it.route) && concerns(repo)(it), {
      ...how,
      retryAfter: 420,
    });
    await stage.poll();
    expect(limit.fired).toBe(true);

    github.requests.length = 0;
    other.openIssue({ labels: [LABEL] });
    await stage.poll(3);
    await (await stage.worker()).watch();
    expect(github.requests.filter(concerns(repo))).toEqual([]);
    expect([repo.pulls.length, other.pulls.length]).toEqual([0, 1]);
    expect(Object.keys(stage.state().pauses)).toEqual(['GitHub for acme']);

    await stage.poll();
    expect([repo.pulls.length, stage.runs.length]).toEqual([1, 2]);
    expect([issue.labels, saidOn(issue), stage.state().pauses]).toEqual([[LABEL], [], {}]);
  });

  test('that the first installation is under at the start does not hold up the second', async () => {
    const { stage, other } = await twoAccounts();
    stage.expectErrors(/rate limit/i);
    const how = { rateLimit: 'primary', retryAfter: 3000 };
    const limit = stage.github.failOnce(({ by }) => by === stage.github.bot, how);
    other.openIssue({ labels: [LABEL] });
    await stage.poll(2);
    expect([limit.fired, other.pulls.length]).toEqual([true, 1]);
  });
});

describe("one repository's trouble does not stop another", () => {
  const breaking = (match) => (stage) =>
    stage.github.intercept((request) =>
      concerns(stage.repo)(request) && match(request) ? { status: 500 } : undefined,
    );

  test.each([
    ['every request about it fails', breaking(() => true)],
    ['its git fails', breaking(({ kind }) => kind === 'git')],
    ['its pull request cannot be opened', breaking(({ route }) => route === OPEN_PULL)],
    [
      'its settings are wrong',
      ({ repo }) => repo.commit('maintainer', { files: { '.github/oompa.yml': 'verfy: [' } }),
    ],
  ])('when %s', async (_, trouble) => {
    const stage = await useStage();
    stage.expectErrors(/Internal Server Error|error: 500|not valid YAML/);
    const other = stage.github.addRepository('acme/gadgets');
    const issue = stage.labelledIssue();
    other.openIssue({ labels: [LABEL] });
    trouble(stage);
    await stage.poll(3);
    expect([stage.repo.pulls.length, other.pulls.length]).toEqual([0, 1]);
    expect([issue.labels, saidOn(issue)]).toEqual([[LABEL], []]);
    expect(stage.runs.length).toBeLessThanOrEqual(2);
  });

  test('when it has no commits', async () => {
    const stage = await useStage();
    stage.github.addRepository('acme/empty', { files: {} }).openIssue({ labels: [LABEL] });
    await stage.openPull();
    expect(stage.items()).toMatchObject([{ repository: { name: 'acme/widgets' } }]);
  });

  test('when its installation is suspended at the start', async () => {
    const { stage, other } = await twoAccounts();
    stage.expectErrors(/suspended/);
    stage.github.installation('acme').suspended = true;
    other.openIssue({ labels: [LABEL] });
    await stage.poll(2);
    expect(other.pulls).toHaveLength(1);
  });

  test('when its installation is suspended for a while, which loses nothing', async () => {
    const { stage, other } = await twoAccounts();
    stage.expectErrors(/suspended/, /GitHub queries for acme/);
    const { pull } = await stage.openPull();
    stage.github.installation('acme').suspended = true;
    pull.comment('maintainer', 'Rename it.');
    other.openIssue({ labels: [LABEL] });
    await stage.poll(2);
    expect([other.pulls.length, saidOn(pull)]).toEqual([1, []]);

    stage.github.installation('acme').suspended = false;
    await stage.poll();
    expect(stage.runs.at(-1)).toMatchObject({ task: 'feedback', resume: { id: 'session-1' } });
  });
});
