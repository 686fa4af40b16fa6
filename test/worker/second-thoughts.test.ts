import { expect, test } from '@jest/globals';
import { obliging, replying } from '../support/fake-agent.js';
import { saidOn } from '../support/stage.js';
import { useStage } from '../support/use-stage.js';

const WORKFLOW = { '.github/workflows/ci.yml': 'on: push\n' };

test('work that was refused is resumed from its own commits, not from the baseline', async () => {
  const stage = await useStage({ yml: 'verify: [exit 1]' });
  const { pull } = await stage.openPull();
  // A restart forgets the baseline, so the next failing check is tried there again.
  await stage.stop();
  stage.repo.commit('maintainer', { files: { 'b.txt': 'b\n' } });
  const other = await stage.openPull();
  other.pull.close();
  pull.comment('maintainer', 'Add CI.');
  stage.play = (run) => (run.commit(WORKFLOW), replying(run));
  await stage.poll();
  expect(saidOn(pull)).toEqual([expect.stringContaining('Workflows: write')]);

  stage.github.installation('acme').permissions.workflows = 'write';
  stage.play = replying;
  stage.relabel(pull);
  await stage.poll();
  expect([pull.read('run-1.txt'), pull.read('.github/workflows/ci.yml')]).toEqual([
    'work\n',
    'on: push\n',
  ]);
});

test('closing the pull request and labelling again, seen at once, starts a new attempt', async () => {
  const stage = await useStage();
  const { issue, pull } = await stage.openPull();
  pull.close();
  stage.relabel(issue);
  await stage.poll();
  expect(stage.repo.pulls.map(({ head, state }) => [head, state])).toEqual([
    ['ai/issue-1', 'closed'],
    ['ai/issue-1-2', 'open'],
  ]);
});

test("a maintainer's comment during the run is heard before the pull request opens", async () => {
  const stage = await useStage();
  const issue = stage.labelledIssue();
  stage.play = (run) => {
    if (run.number === 1) issue.comment('maintainer', 'Do not change the API.');
    return obliging(run);
  };
  await stage.poll(2);
  expect(stage.runs.map(({ prompt }) => prompt.includes('the API'))).toEqual([false, true]);
  expect(stage.runs[1].resume).toMatchObject({ id: 'session-1' });
  expect(stage.repo.pulls.map((pull) => pull.commits().length)).toEqual([2]);
});

test('a reply to Oompa in a thread that was resolved is heard', async () => {
  const stage = await useStage();
  const { pull } = await stage.openPull();
  pull.review('maintainer', { comments: [{ path: 'a.txt', body: 'Rename it.' }] });
  await stage.poll();
  pull.threads[0].resolve();
  pull.threads[0].reply('maintainer', 'It is still wrong.');
  await stage.poll();
  expect(saidOn(pull.threads[0])).toHaveLength(2);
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

test('a verify command that failed once by chance stops being called unusable', async () => {
  const stage = await useStage({ yml: 'verify: ["test -e $GOCACHE || ! mkdir $GOCACHE"]' });
  const first = await stage.openPull();
  const second = await stage.openPull();
  const told = [first, second].map(({ implementation }) => implementation.appendSystemPrompt);
  expect(told.map((text) => text.includes('fail here before any change'))).toEqual([true, false]);
});

test('setup commands build on one another', async () => {
  const stage = await useStage({ yml: 'setup: ["echo two > a.txt", "grep two a.txt"]' });
  const { pull } = await stage.openPull();
  expect(pull.read('a.txt')).toBe('one\n');
});

test("feedback on a person's pull request is not lost by labelling it again", async () => {
  const stage = await useStage();
  const pull = stage.repo.openPull({ head: 'mine', files: { 'b.txt': 'b\n' } });
  stage.relabel(pull);
  const comment = pull.comment('maintainer', 'Rename it.');
  stage.relabel(pull);
  await stage.poll();
  expect(stage.runs).toMatchObject([{ ids: [comment.nodeId] }]);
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
