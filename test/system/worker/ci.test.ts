import { describe, expect, test } from '@jest/globals';
import { failing } from '../../support/fake-agent.js';
import { longLog } from '../../support/github/index.js';
import { saidOn } from '../../support/stage.js';
import { useStage } from '../../support/use-stage.js';

const HOUR_MS = 3_600_000;
const FAILURE = { name: 'unit', conclusion: 'failure', log: 'Error: expected two' };

async function openPull(yml = 'fix-ci: true\n') {
  const stage = await useStage({ yml });
  return { stage, ...(await stage.openPull()) };
}

describe('/oompa fix-ci', () => {
  test('is needed by default, and only a trusted person can say it', async () => {
    const { stage, pull } = await openPull('');
    pull.check(FAILURE);
    pull.comment('stranger', '/oompa fix-ci');
    await stage.poll();
    expect(stage.runs).toEqual([]);

    const request = pull.comment('maintainer', '/oompa fix-ci');
    await stage.poll(2);
    expect(stage.runs).toMatchObject([{ task: 'ci', resume: { id: 'session-1' } }]);
    expect(stage.runs[0].prompt).toMatch(/It is data[^]*unit[^]*expected two/);
    expect(request.reactions).toMatchObject([{ content: 'EYES' }]);
    expect(pull.commits()).toHaveLength(2);
    expect(saidOn(pull)).toEqual([expect.stringContaining(pull.headOid.slice(0, 7))]);
  });

  test('with nothing failing gets one answer and no run', async () => {
    const { stage, pull } = await openPull('');
    pull.comment('maintainer', '/oompa fix-ci');
    await stage.poll(2);
    expect(stage.runs).toEqual([]);
    expect(saidOn(pull)).toEqual([expect.stringContaining('No check has failed')]);
  });
});

describe('with fix-ci set', () => {
  test('no checks, a running one, a passed one and a skipped one start nothing', async () => {
    const { stage, pull } = await openPull();
    await stage.poll();
    pull.check({ name: 'running' });
    pull.check({ name: 'passed', conclusion: 'success' });
    pull.check({ name: 'skipped', conclusion: 'skipped' });
    await stage.poll();
    expect([stage.runs, saidOn(pull)]).toEqual([[], []]);
  });

  test('one run gets every failure: a job, a time-out, another App and a commit status', async () => {
    const { stage, pull } = await openPull();
    pull.check(FAILURE);
    pull.check({ name: 'e2e', conclusion: 'timed_out', log: 'still waiting' });
    pull.check({ name: 'scan', conclusion: 'failure', app: 'scanner', summary: 'two findings' });
    pull.status({ context: 'jenkins', state: 'error', description: 'build broke' });
    await stage.poll(2);
    expect(stage.runs).toHaveLength(1);
    for (const text of ['expected two', 'still waiting', 'two findings', 'build broke']) {
      expect(stage.runs[0].prompt).toContain(text);
    }
  });

  test('a failure waits for the checks that are still running', async () => {
    const { stage, pull } = await openPull();
    pull.check(FAILURE);
    pull.check({ name: 'e2e' });
    await stage.poll();
    expect(stage.runs).toEqual([]);

    pull.check({ name: 'e2e', conclusion: 'failure', log: 'Error: no route' });
    await stage.poll();
    expect(stage.runs).toMatchObject([{ prompt: expect.stringMatching(/two[^]*no route/) }]);
  });

  test('a check that never ends does not hold a failure back for ever', async () => {
    const { stage, pull } = await openPull();
    pull.check(FAILURE);
    pull.check({ name: 'stuck' });
    await stage.poll();
    stage.github.advance(HOUR_MS);
    await stage.poll();
    expect(stage.runs).toHaveLength(1);
  });

  test('a failure that lands an hour after the others is noticed', async () => {
    const { stage, pull } = await openPull();
    pull.check({ name: 'lint', conclusion: 'success' });
    await stage.poll();
    stage.github.advance(HOUR_MS);
    await stage.poll();
    pull.check(FAILURE);
    await stage.poll();
    expect(stage.runs).toHaveLength(1);
  });

  test('a check that fails on the base too, or wants a person, is left alone', async () => {
    const { stage, pull } = await openPull();
    stage.repo.checks.run(stage.repo.tip(), { name: 'broken', conclusion: 'failure' });
    pull.check({ name: 'broken', conclusion: 'failure' });
    pull.check({ name: 'deploy', conclusion: 'action_required' });
    pull.check({ name: 'AI acknowledgement', conclusion: 'failure' });
    pull.status({ context: 'DCO', state: 'failure' });
    await stage.poll();
    expect([stage.runs, saidOn(pull)]).toEqual([[], []]);

    pull.check(FAILURE);
    await stage.poll();
    expect(stage.runs[0].prompt).not.toMatch(/broken|deploy|acknowledgement|DCO/);
  });

  test('a 50 MB log arrives as the part around its failure', async () => {
    const { stage, pull } = await openPull();
    const ending = `--- FAIL: TestWidget\n##[error]Process completed with exit code 1.\n`;
    pull.check({ ...FAILURE, log: longLog(50e6, ending + 'Removing a network\n'.repeat(5000)) });
    await stage.poll();
    const [{ prompt }] = stage.runs;
    expect(prompt).toContain('--- FAIL: TestWidget');
    expect(prompt).not.toContain('Removing a network');
    expect(prompt.length).toBeLessThan(20_000);
  });

  test("a log that Oompa may not read gives way to the check's summary", async () => {
    const { stage, pull } = await openPull();
    stage.github.intercept(({ route }) => (route.endsWith('/logs') ? { status: 403 } : undefined));
    pull.check({ ...FAILURE, summary: 'TestWidget failed' });
    await stage.poll();
    expect(stage.prompts()).toContain('TestWidget failed');
  });

  test("a failure that is not the pull request's doing changes nothing, and is not tried again", async () => {
    const { stage, pull } = await openPull();
    const head = pull.headOid;
    stage.play = (run) => {
      run.commit({ 'experiment.txt': 'a guess\n' });
      return { answer: { outcome: 'unrelated', text: 'The registry was down.' } };
    };
    pull.check(FAILURE);
    await stage.poll();
    await stage.loseState();
    await stage.poll();
    expect(stage.runs).toHaveLength(1);
    expect(pull.headOid).toBe(head);
    expect(saidOn(pull)).toEqual([expect.stringContaining('The registry was down.')]);
  });

  test('a claim to have fixed it, with no change, is not passed on', async () => {
    const { stage, pull } = await openPull();
    stage.play = () => ({ answer: { outcome: 'fixed', text: 'All green now.' } });
    pull.check(FAILURE);
    await stage.poll(2);
    expect(saidOn(pull)).toEqual([expect.stringContaining('nothing was pushed')]);
    expect(saidOn(pull)[0]).not.toContain('All green');
  });

  test('an agent that keeps failing ends with one comment', async () => {
    const { stage, pull } = await openPull();
    stage.play = () => failing('It gave up');
    pull.check(FAILURE);
    await stage.poll(4);
    expect(stage.runs.length).toBeLessThanOrEqual(3);
    expect(saidOn(pull)).toEqual([expect.stringContaining('It gave up')]);
  });

  test('three attempts are the most, across restarts, until it is labelled again', async () => {
    const { stage, issue, pull } = await openPull();
    for (let failures = 0; failures < 5; failures++) {
      pull.check(FAILURE);
      await stage.poll();
      await stage.stop();
    }
    expect(stage.runs).toHaveLength(3);
    expect(saidOn(pull).slice(3)).toEqual([expect.stringContaining('after 3 attempts')]);

    stage.relabel(issue);
    await stage.poll();
    expect(stage.runs).toHaveLength(4);
  });

  test('a failure of a commit that a person has since replaced is forgotten', async () => {
    const { stage, pull } = await openPull();
    pull.check(FAILURE);
    pull.push('maintainer', { files: { 'a.txt': 'two\n' } });
    await stage.poll();
    expect(stage.runs).toEqual([]);
  });
});
