// CI, pushes and pull requests as the real GitHub has them: late, stale, cancelled and refused.
import { describe, expect, test } from '@jest/globals';
import { done, obliging, replying } from '../../support/fake-agent.js';
import { CANCELLED, SUPERSEDED, TIMED_OUT } from '../../support/github/checks.js';
import { AWS_KEY } from '../../support/github/push-rules.js';
import { OPEN_PULL } from '../../support/mishaps.js';
import { saidOn, statusesOn } from '../../support/stage.js';
import { useStage } from '../../support/use-stage.js';

const FAILURE = { name: 'unit', conclusion: 'failure', log: 'Error: expected two' };
const PASS = { name: 'unit', conclusion: 'success' };
const unrelated = () => ({ answer: { outcome: 'unrelated', text: 'It waits for a person.' } });

async function openPull(yml = 'fix-ci: true\n') {
  const stage = await useStage({ yml });
  return { stage, ...(await stage.openPull()) };
}

describe('which checks have failed', () => {
  test.each([
    ['one that failed and then passed', [FAILURE, PASS], [], 0],
    ['one that failed and runs again', [FAILURE, { name: 'unit' }], [], 0],
    ['one that passed and then failed', [PASS, FAILURE], [], 1],
    [
      'one whose namesake passed in another workflow',
      [FAILURE, { ...PASS, workflow: 'Docs' }],
      [],
      1,
    ],
    ['one that passed for the push', [FAILURE, { ...PASS, event: 'push' }], [], 1],
    ['one that failed and then passed on the base', [FAILURE], [FAILURE, PASS], 1],
    [
      'one that fails on the base, for the push',
      [FAILURE],
      [PASS, { ...FAILURE, event: 'push' }],
      0,
    ],
    ['one whose namesake fails on the base', [FAILURE], [{ ...FAILURE, workflow: 'Docs' }], 1],
    [
      'one that fails on the base only at night',
      [FAILURE],
      [
        { ...PASS, event: 'push' },
        { ...FAILURE, event: 'schedule' },
      ],
      1,
    ],
    [
      'a test of code that is about attestation',
      [{ ...FAILURE, name: 'test (attestation)' }],
      [],
      1,
    ],
    ['one that ran out of time', [{ ...FAILURE, ...TIMED_OUT }], [], 1],
    [
      'one that does so on the base too',
      [{ ...FAILURE, ...TIMED_OUT }],
      [{ ...FAILURE, ...TIMED_OUT }],
      0,
    ],
    ['one that a person cancelled', [{ ...FAILURE, ...CANCELLED }], [], 0],
    ['one that a newer run cancelled', [{ ...FAILURE, ...SUPERSEDED }], [], 0],
  ])('%s', async (_, onHead, onBase, runs) => {
    const { stage, pull } = await openPull();
    // So that the newest run is on a later page than the one that it replaces.
    stage.github.settings.maxPageSize = 1;
    for (const run of onBase) stage.repo.checks.run(stage.repo.tip(), run);
    for (const run of onHead) pull.check(run);
    await stage.poll();
    expect(stage.runs).toHaveLength(runs);
  });
});

describe("a failure that is not the pull request's doing", () => {
  const gate = (number: number, words = `#2 has no approval after ${number}s`) => ({
    name: 'gate',
    conclusion: 'failure',
    log: `HEAD is now at ${'ab'.repeat(number)}\n##[group]Run gate\n##[endgroup]\n${words}\n##[error]Process completed with exit code 1.`,
  });

  test("is looked at again on a new commit, if an outside CI's words never differ", async () => {
    const { stage, pull } = await openPull();
    stage.play = unrelated;
    for (const content of ['two', 'three']) {
      pull.push('maintainer', { files: { 'a.txt': content } });
      pull.status({ context: 'other-ci', state: 'failure', description: 'Your tests failed' });
      await stage.poll();
    }
    expect(stage.runs).toHaveLength(2);
  });

  test.each([
    ['with another time', (count) => `time=2027-01-04T1${count}:25:13Z no approval`, 1],
    ['in ever new ways', (count) => `no approval${'x'.repeat(count)}`, 6],
  ])('that comes back %s is paid for only so often', async (_, words, runs) => {
    const { stage, pull } = await openPull();
    stage.play = unrelated;
    for (let count = 0; count < 7; count++) {
      pull.check(gate(1, words(count)));
      await stage.poll();
    }
    expect(stage.runs).toHaveLength(runs);
  });

  test('is paid for once, whatever the commit, until it fails in another way or a person asks', async () => {
    const { stage, pull } = await openPull();
    stage.play = unrelated;
    for (let number = 1; number <= 4; number++) {
      if (number !== 2) pull.push('maintainer', { files: { 'a.txt': `${number}\n` } });
      if (number === 4) await stage.loseState();
      pull.check(gate(number));
      await stage.poll(2);
    }
    expect([stage.runs.length, saidOn(pull).length]).toEqual([1, 1]);

    pull.check(gate(5, 'gate.yml is not valid'));
    await stage.poll();
    expect(stage.runs).toHaveLength(2);
    pull.comment('maintainer', '/oompa fix-ci');
    await stage.poll(2);
    expect(stage.runs).toHaveLength(3);
  });

  test('costs none of the three attempts, and is left out of their prompts', async () => {
    const { stage, pull } = await openPull();
    stage.play = unrelated;
    pull.check(gate(1));
    await stage.poll();
    stage.runs.length = 0;
    stage.play = obliging;
    for (let number = 1; number <= 4; number++) {
      pull.check(gate(number));
      pull.check(FAILURE);
      await stage.poll();
    }
    expect(stage.runs).toHaveLength(3);
    expect(stage.prompts()).not.toContain('no approval');
  });
});

describe("a job's log that is not there yet", () => {
  const annotations = [{ path: 'a.txt', line: 7, message: 'It should say two' }];

  test('is waited for', async () => {
    const { stage, pull } = await openPull();
    pull.check({ ...FAILURE, logDelayMs: 200_000 });
    await stage.poll();
    expect(stage.runs).toEqual([]);
    await stage.poll();
    expect(stage.runs).toMatchObject([{ prompt: expect.stringContaining('expected two') }]);
  });

  test('gives way to the annotations if it never comes', async () => {
    const { stage, pull } = await openPull();
    pull.check({ ...FAILURE, log: undefined, annotations });
    await stage.poll(4);
    expect(stage.runs).toMatchObject([
      { prompt: expect.stringContaining('a.txt:7: It should say two') },
    ]);
    expect(saidOn(pull)).toHaveLength(1);
  });
});

test.each(['a fine-grained token', 'an App without the permission'])(
  '%s cannot read checks, which is said once, and the rest goes on',
  async (who) => {
    const stage = await useStage({ yml: 'fix-ci: true\n' });
    stage.repo.private = true;
    if (who.includes('App')) delete stage.github.installation('acme').permissions.checks;
    else {
      stage.github.addUser('robot', 'write');
      const GITHUB_TOKEN = stage.github.personalToken('robot', { fineGrained: true });
      Object.assign(stage.env, {
        GITHUB_TOKEN,
        APP_ID: '',
        PRIVATE_KEY: '',
        OOMPA_REPO: 'acme/widgets',
      });
    }
    const { pull } = await stage.openPull();
    pull.check(FAILURE);
    pull.comment('maintainer', 'Rename it.');
    await stage.poll(2);
    pull.check(FAILURE);
    await stage.poll(2);
    expect(stage.runs).toMatchObject([{ task: 'feedback' }]);
    expect(saidOn(pull).filter((text) => text.includes('not let me read'))).toHaveLength(1);

    pull.merge();
    await stage.poll();
    expect(stage.items()).toEqual([]);
  },
);

describe('in the merge queue', () => {
  test.each(['before the feedback', 'just before the push'])(
    'since %s, the change waits, and is pushed once it has left',
    async (when) => {
      const { stage, issue, pull } = await openPull('');
      const enqueue = () => (pull.inMergeQueue = true);
      if (when.includes('feedback')) enqueue();
      else stage.github.failOnce('git push', { before: enqueue });
      pull.comment('maintainer', 'Rename it.');
      await stage.poll(8);
      expect(pull.commits()).toHaveLength(1);
      expect(saidOn(pull)).toEqual([expect.stringContaining('merge queue')]);
      expect(statusesOn(issue)[0]).toContain('merge queue');

      pull.inMergeQueue = false;
      await stage.poll();
      expect([stage.runs.length, pull.commits().length]).toEqual([1, 2]);
    },
  );
});

test('a conflict that GitHub still shows after the merge gets no comment, and hides no real one', async () => {
  const { stage, issue, pull } = await openPull('resolve-conflicts: true\n');
  stage.play = (run) => (
    run.write({ 'run-1.txt': `both ${run.number}\n` }),
    { answer: { text: 'Both.' } }
  );
  pull.staleMergeable = 'CONFLICTING';
  stage.repo.commit('maintainer', { files: { 'run-1.txt': 'theirs\n' } });
  await stage.poll(3);
  expect([stage.runs.length, saidOn(pull).length]).toEqual([1, 1]);
  expect(statusesOn(issue)[0]).not.toContain('Waiting');

  pull.staleMergeable = undefined;
  stage.repo.commit('maintainer', { files: { 'run-1.txt': 'theirs again\n' } });
  await stage.poll();
  expect([stage.runs.length, pull.mergeable]).toEqual([2, 'MERGEABLE']);
});

describe('push protection', () => {
  test('passes once a secret that a later commit removed is squashed away', async () => {
    const { stage, pull } = await openPull('');
    stage.repo.pushProtection = true;
    const published = pull.headOid;
    stage.play = (run) => {
      run.commit({ 'key.txt': AWS_KEY });
      run.commit({ 'key.txt': 'from the environment' });
      return replying(run);
    };
    pull.comment('maintainer', 'Read the key.');
    await stage.poll();
    expect(pull.commits().map(({ oid }) => oid)).toEqual([published, pull.headOid]);
    expect([stage.runs.length, pull.read('key.txt')]).toEqual([1, 'from the environment']);
  });

  test('of a secret that is still there is told, and the next attempt can remove it', async () => {
    const stage = await useStage();
    stage.repo.pushProtection = true;
    stage.play = (run) => (run.commit({ 'key.txt': run.number === 1 ? AWS_KEY : 'none' }), done());
    const issue = stage.labelledIssue();
    await stage.poll();
    expect(saidOn(issue)).toEqual([expect.stringContaining('Push cannot contain secrets')]);

    issue.label('maintainer', 'good-for-ai');
    await stage.poll();
    expect(stage.repo.pulls[0].commits()).toHaveLength(1);
  });
});

describe("while GitHub's servers catch up", () => {
  test('a new token that git does not know yet costs no poll', async () => {
    const stage = await useStage({ github: { tokenLag: 2 } });
    stage.labelledIssue();
    await stage.poll();
    expect(stage.repo.pulls).toHaveLength(1);
    expect(
      stage.github.requests.filter(({ kind, status }) => kind === 'git' && status === 404),
    ).not.toEqual([]);
  });

  test('nor does a new branch that the API does not know yet', async () => {
    const stage = await useStage({ github: { branchLag: 2 } });
    stage.labelledIssue();
    await stage.poll();
    const sent = stage.github.requests.filter(({ route }) => route === OPEN_PULL);
    expect(sent.map(({ status }) => status)).toEqual([422, 422, 201]);
  });
});
