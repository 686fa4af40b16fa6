import { describe, expect, test } from '@jest/globals';
import { obliging, replying } from '../../support/fake-agent.js';
import { LABEL, saidOn, statusesOn } from '../../support/stage.js';
import { useStage } from '../../support/use-stage.js';

const inline = (body, more = {}) => ({ comments: [{ path: 'a.txt', body, ...more }] });
const idsOf = ({ runs }) => runs.filter(({ task }) => task === 'feedback').map(({ ids }) => ids);
const ownPull = ({ repo }) => repo.openPull({ head: 'mine', files: { 'b.txt': 'b\n' } });

describe('under the issue', () => {
  test('a comment made once the pull request is open is answered there, once', async () => {
    const stage = await useStage();
    const issue = stage.labelledIssue();
    issue.comment('maintainer', 'Keep the API.');
    await stage.poll();
    const [pull] = stage.repo.pulls;
    const asked = [issue.comment('maintainer', 'Add a test.'), pull.comment('maintainer', 'Why?')];
    await stage.poll();
    await stage.loseState();
    await stage.poll();
    expect(idsOf(stage)).toEqual([asked.map(({ nodeId }) => nodeId)]);
    expect(asked[0].reactions).toHaveLength(1);
    expect(saidOn(issue)).toEqual([expect.stringMatching(`${asked[0].url}[^]*Pushed in`)]);
    expect(saidOn(pull)).toEqual([expect.stringContaining(asked[1].url)]);
  });

  test.each([true, false])(
    'a comment that is listed late is heard (counted: %s)',
    async (countsAhead) => {
      const stage = await useStage({ github: { countsAhead } });
      const { issue } = await stage.openPull();
      stage.github.settings.lagMs = 150_000;
      const comment = issue.comment('maintainer', 'Add a test.');
      stage.github.settings.lagMs = 0;
      await stage.poll(2);
      expect(idsOf(stage)).toEqual([[comment.nodeId]]);
    },
  );

  test.each([
    ['update', /already has all of/],
    ['fix-ci', /About the failing checks/],
    ['stop', /Stopped\./],
  ])('/oompa %s is answered there', async (command, answer) => {
    const stage = await useStage();
    const { issue, pull } = await stage.openPull();
    pull.check({ conclusion: 'failure', log: 'Error: expected two' });
    issue.comment('maintainer', `/oompa ${command}`);
    await stage.poll(2);
    expect([saidOn(issue), saidOn(pull)]).toEqual([[expect.stringMatching(answer)], []]);
  });

  test('a comment made during a tournament is answered after it', async () => {
    const stage = await useStage({ yml: 'evolve: { rounds: 1, challengers: 1 }' });
    const issue = stage.labelledIssue();
    let comment;
    stage.play = (run) => {
      if (run.task === 'challenge') comment ??= issue.comment('maintainer', 'Keep the API.');
      if (run.task === 'judge') stage.github.advance(10_000);
      return obliging(run);
    };
    await stage.poll(2);
    expect(idsOf(stage)).toEqual([[comment.nodeId]]);
    expect(saidOn(issue)).toEqual([expect.stringContaining('Pushed in')]);
  });

  test.each([
    ['declined', 'Thanks!', 1],
    ['declined', 'OK, makes sense. 👍', 1],
    ['declined', 'Please do it anyway.', 2],
    ['question', 'cc @alice', 1],
    ['question', '> Shall I use a map?\n\nThanks', 1],
    ['question', '👍', 2],
  ])('after the outcome %s, %j makes %d run(s) in all', async (outcome, reply, runs) => {
    const stage = await useStage();
    const issue = stage.labelledIssue();
    stage.play = () => ({ answer: { outcome, message: 'Shall I use a map?' } });
    await stage.poll();
    issue.comment('maintainer', reply);
    await stage.poll(2);
    expect(stage.runs).toHaveLength(runs);
  });
});

test('on a pull request, only what asks for something is paid for', async () => {
  const stage = await useStage();
  const { pull } = await stage.openPull();
  for (const text of ['@coderabbitai review', 'cc @alice', 'OK', '/retest']) {
    pull.comment('maintainer', text);
  }
  const request = pull.comment('maintainer', '/healthz should return 404');
  stage.play = (run) => replying(run, 'answered', 'Shall /readyz do so too?');
  await stage.poll();
  stage.play = obliging;
  const consent = pull.comment('maintainer', 'Sounds good.');
  await stage.poll();
  pull.comment('maintainer', 'LGTM');
  await stage.poll();
  expect(idsOf(stage)).toEqual([[request.nodeId], [consent.nodeId]]);
});

describe("a person's pull request", () => {
  test('has the reviews that still stand as its first feedback', async () => {
    const stage = await useStage();
    stage.github.addUser('reviewer', 'write');
    const pull = ownPull(stage);
    pull.review('reviewer', { state: 'CHANGES_REQUESTED', body: 'Since approved.' });
    pull.review('reviewer', { state: 'APPROVED' });
    pull.review('reviewer', { body: 'Since resolved.', ...inline('Resolved.') });
    pull.threads[0].resolve();
    pull.review('reviewer', { body: 'Since dismissed.', ...inline('Dismissed.') }).dismiss();
    pull.review('stranger', { state: 'CHANGES_REQUESTED', body: 'UNHEARD', ...inline('UNHEARD') });
    pull.comment('maintainer', 'An old remark.\n/oompa update');
    const review = pull.review('reviewer', {
      state: 'CHANGES_REQUESTED',
      body: 'Add a test.',
      ...inline('Rename it.'),
    });
    const last = pull.threads.at(-1).reply('reviewer', 'Call it b.');
    pull.label('maintainer', LABEL);
    await stage.poll();
    await stage.loseState();
    await stage.poll();
    expect(stage.runs.map(({ ids }) => ids)).toEqual([[review.nodeId, last.nodeId]]);
    expect(stage.prompts()).toContain('Rename it.');
  });

  test('is left alone once its label is off, and cared for again when it is back', async () => {
    const stage = await useStage();
    const pull = ownPull(stage);
    pull.label('maintainer', LABEL);
    pull.comment('maintainer', 'Rename it.');
    stage.play = (run) => (pull.unlabel('maintainer', LABEL), obliging(run));
    await stage.poll();
    pull.comment('maintainer', '/oompa update');
    await stage.poll();
    expect([pull.commits().length, saidOn(pull), stage.items()]).toEqual([1, [], []]);
    expect(statusesOn(pull)).toEqual([expect.stringContaining('the label was taken off')]);

    stage.play = obliging;
    pull.label('maintainer', LABEL);
    await stage.poll();
    expect(pull.commits()).toHaveLength(2);
  });

  test('keeps its work while its label is off only to be applied again', async () => {
    const stage = await useStage();
    const pull = ownPull(stage);
    pull.label('maintainer', LABEL);
    pull.comment('maintainer', 'Rename it.');
    stage.play = (run) => ({ ending: { kind: 'over-budget' }, costUsd: run.budgetUsd });
    await stage.poll();
    pull.unlabel('maintainer', LABEL);
    await stage.poll();
    stage.play = obliging;
    pull.label('maintainer', LABEL);
    await stage.poll();
    expect(stage.runs[1].resume).toMatchObject({ id: 'session-1' });
  });
});

test('a comment comes with its range, says if it is outdated, and goes with its review', async () => {
  const stage = await useStage({ files: { 'long.txt': 'line\n'.repeat(150) } });
  const { pull } = await stage.openPull();
  const range = { path: 'long.txt', startLine: 137, line: 142 };
  pull.review('maintainer', inline('```suggestion\nshorter\n```', range));
  pull.review('maintainer', inline('Why one?'));
  pull.push('maintainer', { files: { 'a.txt': 'two\n' } });
  pull.review('maintainer', { body: 'UNHEARD', ...inline('UNHEARD') }).dismiss();
  await stage.poll();
  expect(stage.prompts()).toContain('On "long.txt", lines 137 to 142:');
  expect(stage.prompts()).toMatch(
    /On "a.txt", line 1 of an earlier commit. The comment is outdated/,
  );
  expect(stage.prompts()).not.toContain('UNHEARD');
});

describe('a robot with write access that is listed in `bots`', () => {
  async function stageWithRobot(env = {}) {
    const stage = await useStage({ yml: 'bots: [CI-Robot]', env });
    stage.github.addUser('ci-robot', 'write');
    return stage;
  }

  test('starts nothing by a comment, a command or a label', async () => {
    const stage = await stageWithRobot();
    const { pull } = await stage.openPull();
    pull.comment('ci-robot', 'This pull request is NOT APPROVED.');
    pull.comment('ci-robot', '/oompa update');
    stage.repo.openIssue().label('ci-robot', LABEL);
    await stage.poll();
    expect([stage.runs, saidOn(pull)]).toEqual([[], []]);
  });

  test('is answered as any bot is, three times in a row, if the host trusts it', async () => {
    const stage = await stageWithRobot({ OOMPA_TRUST: 'ci-robot' });
    const { pull } = await stage.openPull();
    stage.play = (run) => replying(run, 'answered');
    for (let round = 0; round < 4; round++) {
      pull.comment('ci-robot', `Coverage fell by ${round}%.`);
      await stage.poll();
    }
    expect(stage.runs).toHaveLength(3);
  });
});

test('a request that is taken back before its run reaches the agent with the words that do so', async () => {
  const stage = await useStage();
  const { pull } = await stage.openPull();
  pull.comment('maintainer', 'Delete this file.');
  pull.comment('maintainer', 'Never mind');
  await stage.poll();
  expect([stage.runs[0].ids.length, stage.runs[0].prompt]).toEqual([
    1,
    expect.stringContaining('Never mind'),
  ]);
});

test('consent is heard though another reply has followed the question', async () => {
  const stage = await useStage();
  const { pull } = await stage.openPull();
  const texts = ['Shall I use a map?', 'It is `a ? b : c`.'];
  stage.play = ({ ids }) => ({
    answer: { replies: ids.map((id, at) => ({ id, action: 'answered', text: texts[at] })) },
  });
  for (const text of ['Is it slow?', 'What is it?']) pull.comment('maintainer', text);
  await stage.poll();
  const consent = pull.comment('maintainer', 'Sounds good');
  await stage.poll();
  expect(idsOf(stage).slice(1)).toEqual([[consent.nodeId]]);
});

test('an approval that names Oompa and asks for something is heard', async () => {
  const stage = await useStage();
  const { pull } = await stage.openPull();
  pull.review('maintainer', { state: 'APPROVED', body: '@oompa fix the typo before I merge' });
  await stage.poll();
  expect(stage.runs).toHaveLength(1);
});
