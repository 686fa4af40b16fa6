import { describe, expect, test } from '@jest/globals';
import { adoptedPull, BRANCH, cloneOf, handedOff, ME } from '../../handoff/desk.js';
import { done, failing, obliging, replying } from '../../support/fake-agent.js';
import { AWS_KEY } from '../../support/github/push-rules.js';
import { LABEL } from '../../support/stage.js';
import { useStage } from '../../support/use-stage.js';

const NOTE = 'ai/notes/issue-1';

/** The App's writes through the API, other than to labels. */
const postsBy = ({ github }) =>
  github.requests
    .filter(({ by, writes }) => by === github.bot && writes)
    .map(({ route }) => route)
    .filter((route) => route !== 'git push' && !route.includes('/labels'));
const noteOf = (stage) => JSON.parse(stage.repo.read('note.json', NOTE));

describe('with publish: handoff', () => {
  test('an issue goes from label to merge, and the App posts nothing', async () => {
    const files = { '.github/pull_request_template.md': '## Summary\n\n- [ ] I reviewed it\n' };
    const play = (run) => (obliging(run), done({ body: 'Mended.\n\n- [x] I reviewed it' }));
    const { stage, clone, pull, issue } = await adoptedPull({ yml: 'sign-off: true', files, play });
    expect(stage.repo.branches().sort()).toEqual(['ai/issue-1', NOTE, 'main']);
    expect(stage.repo.bare.log('main..ai/issue-1')[0].message).toContain('Signed-off-by');
    expect(pull.title).toBe('Fix the widget');
    expect(pull.body).toContain('- [ ] I reviewed it');
    expect(pull.body).not.toContain('[x]');
    const [{ author, message }] = pull.commits();
    expect(author).toBe('maintainer');
    expect(message.match(/^Signed-off-by: .*/gm)).toEqual([`Signed-off-by: ${ME}`]);
    expect(message).toMatch(/^Assisted-by: /m);
    expect(stage.items()).toMatchObject([{ phase: 'pr-open', pull: { number: pull.number } }]);

    pull.review('maintainer', { comments: [{ path: 'run-1.txt', line: 1, body: 'Add more.' }] });
    await stage.poll();
    expect((await clone.adopt()).said).toContain('1 commit to adopt, 1 drafted reply');
    const { said } = await clone.adoptAndPush();
    const [thread] = pull.threads;
    const [, url, draft] = /^Drafted reply to (.*):\n\n([^]*?)\n\nAdopted/m.exec(said);
    expect(url).toBe(thread.comments[0].url);
    expect(pull.commits().map((commit) => commit.author)).toEqual(['maintainer', 'maintainer']);

    thread.reply('maintainer', draft);
    await stage.poll(2);
    expect(stage.runs.map(({ task }) => task)).toEqual(['implement', 'feedback']);
    expect((await clone.adopt()).said).toContain('Nothing is waiting');

    pull.merge();
    await stage.poll(2);
    expect(issue.state).toBe('closed');
    expect(stage.repo.branches()).toEqual(['main']);
    expect(stage.items()).toEqual([]);
    expect(postsBy(stage)).toEqual([]);
  });

  test('the same watch on posts does see those of the usual mode', async () => {
    const stage = await useStage();
    const { pull } = await stage.openPull();
    pull.comment('maintainer', 'Rename it.');
    await stage.poll();
    expect(postsBy(stage).join()).toMatch(/pulls/);
    expect(postsBy(stage).join()).toMatch(/comments/);
    expect(postsBy(stage).join()).toMatch(/Acknowledge/);
  });

  test('a question waits in the note, and an answer on the issue resumes the work', async () => {
    const play = () => done({ outcome: 'question', message: 'Which widget?' });
    const { stage, clone, issue } = await handedOff({ play });
    expect((await clone.adopt()).said).toMatch(/#1 The widget is wrong\n +a question/);
    expect(await clone.adopt('1')).toMatchObject({
      code: 0,
      said: expect.stringContaining('Which widget?'),
    });

    issue.comment('maintainer', 'The blue one.');
    await stage.poll();
    expect(stage.runs[1].prompt).toContain('The blue one.');
    expect((await clone.adopt()).said).toMatch(/ 1 commit to adopt\n/);
    expect(postsBy(stage)).toEqual([]);
  });

  test('a failure waits in the note until another attempt succeeds', async () => {
    const { stage, clone, issue } = await handedOff({ play: () => failing('The moon was wrong') });
    expect((await clone.adopt()).said).toContain('a failure report');
    expect((await clone.adopt('1')).said).toContain('The moon was wrong');

    stage.relabel(issue);
    await stage.poll();
    expect((await clone.adopt()).said).toMatch(/ 1 commit to adopt\n/);
    expect(postsBy(stage)).toEqual([]);
  });

  test('two rounds of feedback stack up, and are adopted together', async () => {
    const { stage, clone, pull, feedback } = await adoptedPull();
    const comments = [await feedback('One thing.'), await feedback('Another thing.')];
    const [, first, second] = noteOf(stage).changes;
    expect(second.base).toBe(first.head);

    const { said } = await clone.adoptAndPush();
    for (const { url } of comments) expect(said).toContain(`Drafted reply to ${url}:`);
    expect(pull.commits()).toHaveLength(3);
    expect([pull.read('run-2.txt'), pull.read('run-3.txt')]).toEqual(['work\n', 'work\n']);
  });

  test('/oompa update is adopted as a merge, with the conflict resolved', async () => {
    const { stage, clone, pull, feedback } = await adoptedPull();
    const files = { 'run-1.txt': 'theirs\n', 'other.txt': 'unrelated\n' };
    const trunk = stage.repo.commit('maintainer', { files });
    stage.play = (run) => (
      run.write({ 'run-1.txt': 'theirs\nwork\n' }),
      { answer: { text: 'Both.' } }
    );
    await feedback('/oompa update');

    const { said } = await clone.adoptAndPush();
    expect(said).toMatch(/a merge[^]*run-1\.txt/);
    expect(said).not.toContain('unrelated');
    expect(await clone.sh(`git log -1 --format='%an %P' ${BRANCH}`)).toMatch(
      new RegExp(`^maintainer \\w+ ${trunk}$`),
    );
    expect([pull.mergeable, pull.read('run-1.txt')]).toEqual(['MERGEABLE', 'theirs\nwork\n']);
    expect((await clone.adopt('1')).said).toContain('nothing new');
    expect(postsBy(stage)).toEqual([]);
  });

  test('a lost state repeats nothing, before the adoption or after it', async () => {
    const { stage, clone, fork } = await handedOff();
    const repeatsNothing = async () => {
      const before = [stage.runs.length, stage.repo.tip(NOTE)];
      await stage.loseState();
      await stage.poll(2);
      expect([stage.runs.length, stage.repo.tip(NOTE)]).toEqual(before);
    };
    await repeatsNothing();
    await clone.adoptAndPush();
    const pull = stage.repo.openPull({ from: fork, head: BRANCH });
    pull.comment('maintainer', 'Change it.');
    await stage.poll(2);
    expect(stage.runs).toHaveLength(2);
    await repeatsNothing();

    pull.close('maintainer');
    await stage.poll(2);
    expect(stage.repo.branches()).toEqual(['main']);
    expect(postsBy(stage)).toEqual([]);
  });

  test.each([1, 2, 3, 4])('a kill just after push %i repeats nothing', async (fatal) => {
    const stage = await useStage({ yml: 'publish: handoff' });
    let pushes = 0;
    let killed;
    stage.github.intercept(({ route, by }) => {
      if (route !== 'git push' || by !== stage.github.bot || ++pushes !== fatal) return undefined;
      return { after: () => void (killed = stage.kill()) };
    });
    const settle = async () => {
      await stage.poll();
      await killed;
      await stage.poll(2);
    };
    stage.labelledIssue();
    await settle();
    await (await cloneOf(stage)).adoptAndPush();
    const pull = stage.repo.openPull({ head: BRANCH });
    pull.comment('maintainer', 'Change it.');
    await settle();
    stage.play = (run) => replying(run, 'answered');
    pull.comment('maintainer', 'Why?');
    await settle();

    expect(killed).toBeDefined();
    expect(stage.runs).toHaveLength(3);
    expect([noteOf(stage).changes.length, noteOf(stage).posts.length]).toEqual([2, 2]);
    expect(stage.repo.branches().sort()).toEqual(['ai/issue-1', NOTE, 'main', BRANCH]);
    expect(postsBy(stage)).toEqual([]);
  });

  test('closing the issue removes both branches', async () => {
    const { stage, issue } = await handedOff();
    issue.close('maintainer');
    await stage.poll(2);
    expect([stage.repo.branches(), stage.items(), postsBy(stage)]).toEqual([['main'], [], []]);
  });

  test('closing the pull request removes both branches, and not the person’s', async () => {
    const { stage, pull, fork, feedback } = await adoptedPull();
    await feedback();
    pull.close('maintainer');
    await stage.poll(3);
    expect([stage.repo.branches(), stage.items(), postsBy(stage)]).toEqual([['main'], [], []]);
    expect(fork.branches()).toContain(BRANCH);
    expect(stage.runs).toHaveLength(2);
  });

  test('a stranger’s pull request from a branch of that name is not followed', async () => {
    const { stage } = await handedOff();
    const from = stage.repo.fork('stranger');
    const pull = stage.repo.openPull({ by: 'stranger', from, head: BRANCH, files: { x: 'x' } });
    pull.comment('maintainer', 'What is this?');
    await stage.poll(2);
    expect(stage.items()).toMatchObject([{ phase: 'handed-off' }]);
    expect(stage.runs).toHaveLength(1);
  });
});

describe.each(['handoff', 'pull-request'])(
  'a pull request from a fork, with publish: %s',
  (mode) => {
    test('gets its changes through oompa adopt, and keeps its branch', async () => {
      const stage = await useStage({ yml: `publish: ${mode}` });
      const fork = stage.repo.fork('maintainer');
      const pull = stage.repo.openPull({ from: fork, head: 'feature', files: { 'b.txt': 'b\n' } });
      pull.label('maintainer', LABEL);
      await stage.poll();
      const comment = pull.comment('maintainer', 'Add a file.');
      await stage.poll();
      expect(pull.commits()).toHaveLength(1);
      expect(stage.repo.branches().sort()).toEqual([NOTE, 'main']);

      const { said, push, link } = await (await cloneOf(stage, fork)).adoptAndPush();
      expect([push, link]).toEqual([`git push origin ${BRANCH}:refs/heads/feature`, undefined]);
      expect(said).toContain(comment.url);
      expect([pull.read('b.txt'), pull.read('run-1.txt')]).toEqual(['b\n', 'work\n']);
      expect(postsBy(stage).length > 0).toBe(mode === 'pull-request');

      pull.merge();
      await stage.poll(2);
      expect(stage.runs).toHaveLength(1);
      expect(stage.repo.branches()).toEqual(['main']);
      expect(fork.branches()).toContain('feature');
    });
  },
);

test.each([
  ['that a later commit removed is squashed out', [AWS_KEY, 'none'], /Done as asked/, 2],
  ['that is still there is told of', ['none', AWS_KEY], /Push cannot contain secrets/, 1],
])("a secret in a handoff's feedback %s", async (_, texts, words, changes) => {
  const { stage, pull } = await adoptedPull();
  stage.repo.pushProtection = true;
  stage.play = (run) => (texts.forEach((text) => run.commit({ 'key.txt': text })), replying(run));
  pull.comment('maintainer', 'Read the key.');
  await stage.poll();
  expect(noteOf(stage).posts).toMatchObject([{ text: expect.stringMatching(words) }]);
  expect(noteOf(stage).changes).toHaveLength(changes);
});

test('a drafted reply whose push landed unseen is not drafted again after a new label', async () => {
  const { stage, pull, issue } = await adoptedPull();
  stage.expectErrors(/502/);
  stage.play = obliging;
  stage.github.failOnce('git push', { status: 502, afterEffect: true });
  pull.comment('maintainer', 'Rename it.');
  await stage.poll();
  stage.relabel(issue);
  await stage.poll(2);
  expect([noteOf(stage).posts.length, stage.items()[0].outbox]).toEqual([1, []]);
});
