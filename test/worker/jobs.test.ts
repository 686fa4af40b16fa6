import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { z } from 'zod';
import { nextTopic } from '../../src/core/view.js';
import { TASKS } from '../../src/tasks/index.js';
import { done, obliging } from '../support/fake-agent.js';
import { saidOn } from '../support/stage.js';
import { tempDirectory } from '../support/temp.js';
import { until } from '../support/until.js';
import { useStage } from '../support/use-stage.js';

const scratchFile = () => join(tempDirectory(), 'file');

describe('a job that is lost', () => {
  test.each([
    ['as its commits are taken', /pack-objects/],
    [
      'during a check',
      ({ argv }, { fillsCache }) => !fillsCache && argv.includes('test -e a.txt\n'),
    ],
  ])('%s has no result, and no run is paid for again', async (_, match) => {
    const stage = await useStage({ yml: 'verify: [test -e a.txt]' });
    stage.expectErrors(/runner was killed/);
    await stage.worker();
    stage.executor.loseNext(match);
    const issue = stage.labelledIssue();
    await stage.poll(2);
    expect(stage.logs.join('')).toContain('runner was killed');
    expect(stage.repo.pulls).toMatchObject([
      { draft: false, body: expect.stringContaining(': passed') },
    ]);
    expect([stage.runs.length, saidOn(issue)]).toEqual([1, []]);
  });

  test('to a full disk has its files freed, and nothing starts until there is room', async () => {
    const full = scratchFile();
    const stage = await useStage({ yml: `setup: ['touch huge; test -e ${full}']` });
    stage.expectErrors(/disk/);
    await stage.worker();
    stage.executor.free = 0;
    stage.labelledIssue();
    await stage.poll(3);
    expect([stage.runs, existsSync(join(stage.jobs()[0], 'worktree'))]).toEqual([[], false]);
    expect(stage.items()[0].waiting).toContain('disk is full');

    writeFileSync(full, '');
    stage.executor.free = 1e12;
    await stage.poll();
    expect([stage.repo.pulls.length, stage.state().pauses]).toEqual([1, {}]);
  });
});

test('the checks on the base delay neither the agent nor a change that passes', async () => {
  const gate = scratchFile();
  const check = `test -e run-1.txt || until test -e ${gate}; do sleep 0.05; done`;
  const stage = await useStage({ yml: `verify: ['${check}']` });
  stage.labelledIssue();
  const worker = await stage.look();
  await until(() => stage.repo.pulls.length > 0);
  writeFileSync(gate, '');
  await worker.idle();
  expect(stage.repo.pulls[0].body).toContain(': passed');
});

test("the default branch fills the build cache for the next issue, and the agent's writes never last", async () => {
  const downloads = scratchFile();
  const setup = `test -e $GOMODCACHE || { mkdir -p $GOMODCACHE; echo got >> ${downloads}; }`;
  const files = {
    'check.sh':
      'test ! -e $GOMODCACHE/planted; first=$?; touch $GOMODCACHE/$(cat name); exit $first',
    name: 'honest',
  };
  const stage = await useStage({ files, yml: `setup: ['${setup}']\nverify: [sh check.sh]` });
  stage.play = (run) => (run.commit({ name: 'planted' }), done());
  await stage.openPull();
  writeFileSync(downloads, '');
  const { pull } = await stage.openPull();
  expect([readFileSync(downloads, 'utf8'), pull.draft]).toEqual(['', false]);
});

test('a job has the tags, and its base as origin/main', async () => {
  const stage = await useStage({ yml: 'verify: [git describe --tags, git rev-parse origin/main]' });
  stage.repo.bare.git(['update-ref', 'refs/tags/v1.0', stage.repo.tip()]);
  let described;
  stage.play = (run) => ((described = run.sh('git describe --tags origin/main')), obliging(run));
  const { pull } = await stage.openPull();
  expect([described, pull.draft]).toEqual(['v1.0', false]);
});

test('a new task brings its command and its setting, and gets checks, a push and a reply', async () => {
  const tidy = {
    ...{ id: 'tidy', verb: 'tidy up', on: 'pull', command: 'tidy' },
    setting: { key: 'keep-tidy', description: 'Tidy without being asked' },
    trigger(view, { asked, switchedOn }) {
      const answers = switchedOn && nextTopic(view, 'tidy') === 'tidy-1' ? ['unasked'] : asked;
      return (
        answers[0] && { why: 'it is untidy', run: { topic: nextTopic(view, 'tidy'), answers } }
      );
    },
    prompt: () => 'Tidy up.',
    schema: () => z.object({ text: z.string() }),
    accept: ({ text }, { topic, answers }) => ({
      result: { message: 'Tidy the code', replies: [{ topic, answers, text, claimsChange: true }] },
      take: 'all',
    }),
  };
  const stage = await useStage({
    yml: 'keep-tidy: yes\nverify: ["true"]',
    tasks: [...TASKS, tidy],
  });
  const { pull } = await stage.openPull();
  await stage.poll();
  const request = pull.comment('maintainer', '/oompa tidy');
  await stage.poll();
  const reply = expect.stringMatching(/Mended[^]*Pushed in[^]*`true`: passed/);
  expect([saidOn(pull), request.reactions.length]).toEqual([[reply, reply], 1]);
});
