import { describe, expect, test } from '@jest/globals';
import { done, failing, obliging, replying } from '../support/fake-agent.js';
import { LABEL, saidOn, statusesOn } from '../support/stage.js';
import { until } from '../support/until.js';
import { useStage } from '../support/use-stage.js';

describe('a labelled issue', () => {
  test('becomes a pull request by the App, with one status comment', async () => {
    const stage = await useStage();
    const issue = stage.labelledIssue({ title: 'The widget is wrong' });
    issue.comment('maintainer', 'Keep it short.');
    await stage.poll();

    const [pull] = stage.repo.pulls;
    expect(pull).toMatchObject({
      head: 'ai/issue-1',
      base: 'main',
      title: 'Fix the widget',
      draft: false,
    });
    expect(pull.body).toMatch(/^Fixes #1$/m);
    expect(pull.body).not.toMatch(/\/kind|release-note/);
    expect(pull.body).toMatch(/\bAI\b/);
    expect(pull.commits()).toMatchObject([{ author: stage.github.bot }]);
    expect(stage.runs[0].prompt).toMatch(/The widget is wrong[^]*It says one[^]*Keep it short/);
    expect(statusesOn(issue)).toEqual([expect.stringContaining('#2')]);
    expect(saidOn(issue)).toEqual([]);
  });

  test('that is already tracked is not read or worked on again', async () => {
    const stage = await useStage();
    await stage.openPull();
    await stage.poll();
    stage.github.requests.length = 0;
    await stage.poll(2);

    expect(stage.runs).toEqual([]);
    expect(stage.repo.pulls).toHaveLength(1);
    expect(stage.github.requests.filter(({ route }) => /Subject|Pull/.test(route))).toEqual([]);
    expect(stage.items()).toMatchObject([{ phase: 'pr-open' }]);
  });

  test('is found by the watch, with no poll', async () => {
    const stage = await useStage();
    await stage.poll();
    stage.labelledIssue();
    const worker = await stage.worker();
    await worker.watch();
    await worker.idle();
    expect(stage.repo.pulls).toHaveLength(1);
  });

  test('in a repository that was added later needs no restart', async () => {
    const stage = await useStage();
    await stage.poll();
    const other = stage.github.addRepository('acme/gadgets');
    other.openIssue({ labels: [LABEL] });
    await stage.poll();
    expect(other.pulls).toHaveLength(1);
  });

  test('in an account that does not own the App is left alone', async () => {
    const stage = await useStage();
    const theirs = stage.github.addRepository('elsewhere/gadgets');
    theirs.openIssue({ labels: [LABEL] });
    stage.labelledIssue();
    await stage.poll();
    expect([stage.repo.pulls.length, theirs.pulls.length]).toEqual([1, 0]);
  });

  test.each(['question', 'declined'])(
    'waits after the outcome %s, until a maintainer replies',
    async (outcome) => {
      const stage = await useStage();
      const issue = stage.labelledIssue();
      stage.play = () => ({ answer: { outcome, message: 'Which widget?' } });
      await stage.poll();
      issue.comment('stranger', 'The red one.');
      await stage.poll();
      expect(saidOn(issue)).toEqual([expect.stringContaining('Which widget?')]);
      expect(stage.runs).toHaveLength(1);

      stage.play = obliging;
      issue.comment('maintainer', 'The blue one.');
      await stage.poll();
      expect(stage.runs[1]).toMatchObject({
        resume: { id: 'session-1' },
        prompt: expect.stringContaining('blue'),
      });
      expect(stage.repo.pulls).toHaveLength(1);
    },
  );

  test('that fails gets ai-failed and a comment, and labelling again retries', async () => {
    const stage = await useStage();
    const issue = stage.labelledIssue();
    stage.play = () => failing('The model refused');
    await stage.poll(2);
    expect(issue.labels).toEqual(['ai-failed']);
    expect(saidOn(issue)).toEqual([expect.stringMatching(/The model refused[^]*label again/)]);
    expect(stage.runs).toHaveLength(1);

    stage.play = obliging;
    issue.label('maintainer', LABEL);
    await stage.poll();
    expect(issue.labels).toEqual([LABEL]);
    expect(stage.repo.pulls).toHaveLength(1);
    expect(statusesOn(issue)).toHaveLength(1);
  });

  test('that is labelled anew while its run fails keeps the label', async () => {
    const stage = await useStage();
    const issue = stage.labelledIssue();
    stage.play = () => {
      stage.relabel(issue);
      stage.play = obliging;
      return failing();
    };
    await stage.poll(2);
    expect(issue.labels).toEqual([LABEL]);
    expect(stage.repo.pulls).toHaveLength(1);
  });

  test.each([
    ['loses its label', (issue) => issue.unlabel('maintainer', LABEL)],
    ['is closed', (issue) => issue.close()],
  ])('that %s during the run is stopped and cleaned up', async (_, act) => {
    const stage = await useStage();
    const issue = stage.labelledIssue();
    stage.play = (run) => run.hang();
    await stage.look();
    await until(() => stage.runs.length > 0);
    act(issue);
    await stage.poll();
    expect([stage.repo.pulls, stage.jobs(), stage.items()]).toEqual([[], [], []]);
    expect(statusesOn(issue)).toEqual([expect.stringContaining('Stopped')]);
  });

  test('that loses its label as the run ends is not pushed', async () => {
    const stage = await useStage();
    const issue = stage.labelledIssue();
    stage.play = (run) => {
      issue.unlabel('maintainer', LABEL);
      return obliging(run);
    };
    await stage.poll();
    expect(stage.repo.branches()).toEqual(['main']);
  });

  test('is only talked about in a dry run', async () => {
    const stage = await useStage({ env: { OOMPA_DRY_RUN: '1' } });
    stage.labelledIssue();
    await stage.poll();
    expect(stage.logs.join('')).toContain('Would implement, because it is labelled');
    expect([stage.runs, stage.jobs()]).toEqual([[], []]);
    expect(
      stage.github.requests.filter(({ writes, route }) => writes && !/access_tokens/.test(route)),
    ).toEqual([]);
    expect(() => stage.state()).toThrow('ENOENT');
  });
});

describe('feedback', () => {
  test('from all three sources makes one run in the same session, and a reply to each', async () => {
    const stage = await useStage();
    const { pull, implementation } = await stage.openPull();
    const first = pull.headOid;
    const comment = pull.comment('maintainer', 'Add a test.');
    const review = pull.review('maintainer', {
      state: 'CHANGES_REQUESTED',
      body: 'Nearly there.',
      comments: [
        { path: 'a.txt', line: 1, body: 'Why one?' },
        { path: 'README.md', body: 'Say more.' },
      ],
    });
    await stage.poll(2);

    expect(stage.runs).toMatchObject([{ resume: { id: `session-${implementation.number}` } }]);
    expect(stage.runs[0].prompt).toMatch(/"a.txt", line 1[^]*@@[^]*Why one\?/);
    expect(pull.commits().map(({ oid }) => oid)).toEqual([first, pull.headOid]);
    const pushed = expect.stringContaining(`Pushed in ${pull.headOid.slice(0, 7)}`);
    expect(pull.threads.map(saidOn)).toEqual([[pushed], [pushed]]);
    expect(saidOn(pull)).toEqual([
      expect.stringContaining(comment.url),
      expect.stringContaining(review.url),
    ]);
    const eyes = [comment, review, ...review.comments].map(({ reactions }) => reactions.length);
    expect(eyes).toEqual([1, 1, 0, 0]);
  });

  test('in a thread arrives with what was said before', async () => {
    const stage = await useStage();
    const { pull } = await stage.openPull();
    pull.review('maintainer', { comments: [{ path: 'a.txt', body: 'Why one?' }] });
    stage.play = (run) => replying(run, 'answered', 'Because it is first.');
    await stage.poll();
    const reply = pull.threads[0].reply('maintainer', 'Make it two anyway.');
    await stage.poll();
    expect(stage.runs[1].ids).toEqual([reply.nodeId]);
    expect(stage.runs[1].prompt).toMatch(/Why one[^]*Because it is first[^]*two anyway/);
    expect(reply.reactions).toHaveLength(1);
    expect(saidOn(pull.threads[0])).toHaveLength(2);
  });

  test('that is talk between people gets no reply, and no second run', async () => {
    const stage = await useStage();
    const { pull } = await stage.openPull();
    pull.comment('maintainer', 'Can you look at this after lunch?');
    stage.play = (run) => replying(run, 'none', '');
    await stage.poll(2);
    expect([stage.runs.length, saidOn(pull)]).toEqual([1, []]);
  });

  test('from a bot, or in a resolved thread, starts nothing', async () => {
    const stage = await useStage();
    const { pull } = await stage.openPull();
    pull.comment('coverage[bot]', 'Coverage fell by 2%.');
    pull.review('maintainer', { comments: [{ path: 'a.txt', body: 'Never mind.' }] });
    pull.threads[0].resolve();
    await stage.poll();
    expect(stage.runs).toEqual([]);
  });

  test('is acknowledged while the agent is busy, and goes ahead of a waiting issue', async () => {
    const stage = await useStage();
    const { pull } = await stage.openPull();
    let release;
    stage.play = (run) => new Promise((resolve) => (release = () => resolve(obliging(run))));
    stage.labelledIssue();
    stage.labelledIssue();
    const worker = await stage.look();
    await until(() => release && stage.items().length === 3);
    const comment = pull.comment('maintainer', 'Rename it.');
    await worker.watch();
    await until(() => comment.reactions.length > 0);
    stage.play = obliging;
    release();
    await worker.idle();
    expect(stage.runs.map(({ task }) => task)).toEqual(['implement', 'feedback', 'implement']);
  });
});

describe('a pull request', () => {
  test.each(['merge', 'close'])('is cleaned up after a person chooses to %s it', async (act) => {
    const stage = await useStage();
    const { pull, issue } = await stage.openPull();
    expect(stage.jobs()).toHaveLength(1);
    pull[act]('maintainer');
    await stage.poll();
    expect([stage.jobs(), stage.items()]).toEqual([[], []]);
    expect(statusesOn(issue)).toEqual([expect.stringContaining(`#2 was ${act}d`)]);
  });

  test('is looked after even once its issue has lost the label, or it has been reopened', async () => {
    const stage = await useStage();
    const { pull, issue } = await stage.openPull();
    issue.unlabel('maintainer', LABEL);
    pull.close();
    await stage.poll();
    pull.reopen();
    pull.comment('maintainer', 'Rename it.');
    const worker = await stage.worker();
    await worker.watch();
    await worker.idle();
    expect(saidOn(pull)).toHaveLength(1);
  });

  test('is left alone after /oompa stop, until it is labelled again', async () => {
    const stage = await useStage();
    const { pull } = await stage.openPull();
    pull.comment('maintainer', 'Rename it.');
    stage.play = (run) => run.hang();
    await stage.look();
    await until(() => stage.runs.length > 0);
    pull.comment('stranger', '/oompa stop');
    pull.comment('maintainer', '/oompa stop');
    await stage.poll();
    stage.play = obliging;
    pull.comment('maintainer', 'And move it.');
    await stage.poll(2);
    expect([stage.runs.length, saidOn(pull)]).toEqual([1, [expect.stringContaining('Stopped')]]);

    pull.label('maintainer', LABEL);
    await stage.poll();
    expect(stage.runs[1].ids).toHaveLength(2);
    expect(stage.items()).toHaveLength(1);
  });

  test("of a person's own is cared for from the moment it is labelled", async () => {
    const stage = await useStage();
    const pull = stage.repo.openPull({
      head: 'mine',
      title: 'My change',
      files: { 'b.txt': 'b\n' },
    });
    pull.comment('maintainer', 'An old remark.');
    pull.label('maintainer', LABEL);
    const comment = pull.comment('maintainer', 'Rename it.');
    await stage.poll();
    expect(stage.runs).toMatchObject([
      { ids: [comment.nodeId], prompt: expect.stringContaining('My change') },
    ]);
    expect(pull.commits().map(({ author }) => author)).toEqual(['maintainer', stage.github.bot]);

    pull.merge();
    await stage.poll();
    expect([stage.items(), stage.repo.branches().sort()]).toEqual([[], ['main', 'mine']]);
  });

  test('follows the template, and leaves its boxes unticked', async () => {
    const template = '## What\n\n## Checks\n\n- [ ] I have reviewed this myself\n';
    const stage = await useStage({ files: { '.github/pull_request_template.md': template } });
    stage.play = (run) => {
      obliging(run);
      return done({
        body: '## What\n\nA fix.\n\n## Checks\n\n- [x] I have reviewed this myself\n',
      });
    };
    const { pull, implementation } = await stage.openPull();
    expect(implementation.prompt).toContain(template);
    expect(pull.body).toContain('- [ ] I have reviewed this myself');
    expect(pull.body).not.toMatch(/\[x\]|\/kind|release-note/);
  });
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

test("feedback on a person's pull request is not lost by labelling it again", async () => {
  const stage = await useStage();
  const pull = stage.repo.openPull({ head: 'mine', files: { 'b.txt': 'b\n' } });
  stage.relabel(pull);
  const comment = pull.comment('maintainer', 'Rename it.');
  stage.relabel(pull);
  await stage.poll();
  expect(stage.runs).toMatchObject([{ ids: [comment.nodeId] }]);
});
