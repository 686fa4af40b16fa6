import { expect, test } from '@jest/globals';
import { done, obliging } from '../../support/fake-agent.js';
import { saidOn, statusesOn } from '../../support/stage.js';
import { useStage } from '../../support/use-stage.js';

const CI = '.github/workflows/ci.yml';
const SETTINGS = '.github/oompa.yml';

const workflow = (on = 'push', more = '') => `on: ${on}
jobs:
  test:
    runs-on: ubuntu-latest
    ${more}
    steps:
      - uses: actions/checkout@v4
      - run: make test
        env:
          KEY: \${{ secrets.DEPLOY_KEY }}
`;
const SAFE = workflow('release');

async function stageWith(text: string, yml?: string) {
  const stage = await useStage({ files: { [CI]: text }, yml });
  stage.github.installation('acme').permissions.workflows = 'write';
  const commit = (files) => stage.repo.commit('maintainer', { files });
  return { stage, commit };
}

test('it stops before any run, says once what would allow it, and goes on when that is added', async () => {
  const { stage, commit } = await stageWith(workflow('push', 'permissions: { contents: write }'));
  const issue = stage.labelledIssue();
  await stage.poll(2);
  await stage.stop();
  await stage.poll();
  expect([stage.runs, stage.repo.branches()]).toEqual([[], ['main']]);
  expect(saidOn(issue)).toEqual([expect.stringMatching(/ci\.yml` gives `DEPLOY_KEY`/)]);
  expect(statusesOn(issue)).toEqual([expect.stringMatching(/Waiting: CI would .*ci\.yml/)]);
  const writes = () =>
    stage.github.requests.filter((request) => request.writes && /comments/.test(request.route));
  const before = writes().length;
  await stage.poll(2);
  expect(writes()).toHaveLength(before);

  const [line] = /^ci-secrets: .*/m.exec(saidOn(issue)[0]);
  expect(line).toBe('ci-secrets: [DEPLOY_KEY, "contents: write"]');
  commit({ [SETTINGS]: line });
  await stage.poll();
  expect([stage.runs.length, stage.repo.pulls.length]).toEqual([1, 1]);
});

test('it goes on when the workflow is corrected', async () => {
  const { stage, commit } = await stageWith(workflow('pull_request'));
  stage.labelledIssue();
  await stage.poll();
  expect(stage.runs).toEqual([]);
  commit({ [CI]: SAFE });
  await stage.poll();
  expect(stage.repo.pulls).toHaveLength(1);
});

test.each([
  ['push', undefined, false],
  ['push', { waitMinutes: 5 }, false],
  ['push', { reviewers: ['maintainer'] }, true],
  ['push', { branches: 'protected' }, true],
  ['push', { branches: ['main', '*'] }, true],
  ['push', { branches: ['ai/*'] }, false],
  ['pull_request', { branches: ['main'] }, true],
  ['pull_request_target', { branches: ['main'] }, false],
])('on %s, an environment with %j guards the job: %s', async (on, rules, guards) => {
  const ref = 'checkout@v4\n        with: { ref: "${{ github.event.pull_request.head.sha }}" }';
  const { stage } = await stageWith(
    workflow(on, 'environment: Live site').replace('checkout@v4', ref),
  );
  if (rules) stage.repo.checks.environments['Live site'] = rules;
  stage.labelledIssue();
  await stage.poll();
  expect(stage.repo.pulls).toHaveLength(guards ? 1 : 0);

  stage.repo.checks.environments['Live site'] = { reviewers: ['maintainer'] };
  await stage.poll();
  expect(stage.repo.pulls).toHaveLength(1);
});

test('a workflow that lands during the run stops the push, and the run is not paid for again', async () => {
  const { stage, commit } = await stageWith(SAFE);
  stage.play = (run) => (commit({ [CI]: workflow('pull_request') }), obliging(run));
  const issue = stage.labelledIssue();
  await stage.poll(2);
  expect([stage.repo.branches(), saidOn(issue).length]).toEqual([['main'], 1]);

  commit({ [CI]: SAFE });
  await stage.poll();
  expect([stage.runs.length, stage.repo.pulls.length]).toEqual([1, 1]);
});

test('kept commits move on to a corrected workflow, since a push runs their own copy', async () => {
  const { stage, commit } = await stageWith(workflow(), 'ci-secrets: DEPLOY_KEY');
  stage.play = (run) => (commit({ [SETTINGS]: null }), obliging(run));
  stage.labelledIssue();
  await stage.poll(2);
  expect(stage.repo.branches()).toEqual(['main']);

  commit({ [CI]: SAFE });
  await stage.poll();
  expect([stage.runs.length, stage.repo.pulls[0].read(CI)]).toEqual([1, SAFE]);
});

test("the agent's own workflow stops the push, and labelling again has it taken out", async () => {
  const stage = await useStage();
  stage.github.installation('acme').permissions.workflows = 'write';
  stage.play = (run) => {
    run.commit({
      [CI]: workflow().replace('uses: actions/checkout@v4', 'run: env'),
      'b.txt': 'two',
    });
    return done();
  };
  const issue = stage.labelledIssue();
  await stage.poll(2);
  expect(stage.repo.branches()).toEqual(['main']);
  expect(saidOn(issue)).toEqual([expect.stringMatching(/DEPLOY_KEY[^]*my own change/)]);

  stage.play = (run) => (run.sh(`git rm -q ${CI} && git commit -qm 'Drop the workflow'`), done());
  issue.unlabel('maintainer', 'good-for-ai');
  await stage.poll();
  issue.label('maintainer', 'good-for-ai');
  await stage.poll();
  expect(stage.runs[1].prompt).toContain('Take that part out');
  const [pull] = stage.repo.pulls;
  expect([pull.read('b.txt'), pull.read(CI)]).toEqual(['two', undefined]);
});

test('feedback on an open pull request waits, and is not lost', async () => {
  const { stage, commit } = await stageWith(SAFE);
  const { pull } = await stage.openPull();
  commit({ [CI]: workflow('pull_request') });
  pull.comment('maintainer', 'Rename it.');
  await stage.poll(2);
  expect([stage.runs, saidOn(pull)]).toEqual([[], [expect.stringContaining('DEPLOY_KEY')]]);

  commit({ [SETTINGS]: 'ci-secrets:\n  - deploy_key\n' });
  await stage.poll();
  expect(pull.commits()).toHaveLength(2);
});

test("a branch's old copy of a workflow does not stop the merge that replaces it", async () => {
  const { stage, commit } = await stageWith(workflow(), 'ci-secrets: DEPLOY_KEY');
  const { pull } = await stage.openPull();
  commit({ [CI]: SAFE, [SETTINGS]: null });
  pull.comment('maintainer', '/oompa update');
  await stage.poll();
  expect(pull.read(CI)).toBe(SAFE);
});

test('a handoff pushes no branch that a workflow would run, and tells the operator', async () => {
  const { stage, commit } = await stageWith(workflow(), 'publish: handoff');
  const issue = stage.labelledIssue();
  await stage.poll(2);
  expect([stage.runs, issue.comments, stage.repo.tip('ai/issue-1')]).toEqual([[], [], undefined]);
  expect(stage.items()[0].waiting).toMatch(/ci\.yml.*ci-secrets: \[DEPLOY_KEY\]/);

  commit({ [CI]: workflow('pull_request') });
  await stage.poll();
  expect(stage.repo.tip('ai/issue-1')).toBeDefined();
});

test("a workflow's names stay text in the comment", async () => {
  const text = workflow().replace('test:', '"`\\n/approve @everyone <img>":');
  const stage = await useStage({ files: { '.github/workflows/@all `x`.yml': text } });
  const issue = stage.labelledIssue();
  await stage.poll();
  expect(saidOn(issue)).toHaveLength(1);
  expect(saidOn(issue)[0]).not.toMatch(/^\/approve/m);
  expect(saidOn(issue)[0]).toMatch(/`` .*all `x`\.yml ?`+|``\.github.*``/);
});
