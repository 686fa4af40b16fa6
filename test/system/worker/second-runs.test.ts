import { describe, expect, test } from '@jest/globals';
import { done, obliging, replying, type Run } from '../../support/fake-agent.js';
import { DAY_MS, OPEN_PULL } from '../../support/mishaps.js';
import { changedBy, saidOn } from '../../support/stage.js';
import { useStage } from '../../support/use-stage.js';

const NO_BUG = 'verify: [test ! -e bug]\n';
const TAKE_OUT = 'git rm -q bug && git commit -qm "Take it out again"';

describe('a repair', () => {
  test('that takes a change back is published with its own reply', async () => {
    const stage = await useStage({ yml: NO_BUG });
    const { pull } = await stage.openPull();
    stage.play = (run) =>
      run.isRepair
        ? (run.sh(TAKE_OUT), replying(run, 'answered', 'It breaks the build.'))
        : (run.commit({ bug: 'a moth' }), replying(run, 'changed', 'I added it.'));
    pull.comment('maintainer', 'Add a bug.');
    await stage.poll();
    expect(saidOn(pull)).toEqual([expect.stringMatching(/It breaks the build\.$/)]);
  });

  test('that resets its change away pushes nothing', async () => {
    const stage = await useStage({ yml: NO_BUG });
    const { pull } = await stage.openPull();
    const head = pull.headOid;
    stage.play = (run) =>
      run.isRepair
        ? (run.sh('git reset -q --hard HEAD~1'), replying(run, 'answered'))
        : (run.commit({ bug: 'a moth' }), replying(run));
    pull.comment('maintainer', 'Add a bug.');
    await stage.poll();
    expect([pull.headOid, saidOn(pull).length]).toEqual([head, 1]);
  });

  test('may do the work again on a new branch', async () => {
    const stage = await useStage({ yml: NO_BUG });
    stage.play = (run) => {
      if (run.isRepair) run.sh('git checkout -qb again origin/main');
      run.commit({ [run.isRepair ? 'b.txt' : 'bug']: 'new' });
      return done();
    };
    expect(changedBy((await stage.openPull()).pull)).toEqual(['b.txt']);
  });

  test('that gives up leaves nothing for the next to publish', async () => {
    const stage = await useStage({ yml: NO_BUG });
    const works = [{ bug: 'a moth' }, { 'a.txt': 'DEBUG' }, {}];
    stage.play = (run) => (
      run.write(works[run.number - 1]),
      done(run.number === 2 && { outcome: 'declined' })
    );
    expect(changedBy((await stage.openPull()).pull)).toEqual(['bug']);
  });

  test('that ends in a question leaves the commits that the description is of', async () => {
    const stage = await useStage({ yml: NO_BUG });
    const asking = { answer: { outcome: 'question', message: 'May I?' } };
    stage.play = (run) =>
      run.isRepair
        ? (run.sh(`test ! -e bug || { ${TAKE_OUT}; }`), asking)
        : (run.commit({ bug: 'a moth', 'b.txt': 'b' }), done());
    const { pull } = await stage.openPull();
    expect([changedBy(pull), pull.draft]).toEqual([['b.txt', 'bug'], true]);
  });

  test.each([
    ['committed its work', (run: Run) => run.commit({ bug: 'a moth' }), ['bug']],
    ['has never committed', (run: Run) => run.write({ bug: 'a moth' }), ['bug', 'new.txt']],
  ])('by an agent that %s is treated as the first run was', async (_, work, changed) => {
    const stage = await useStage({ yml: NO_BUG });
    stage.play = (run) => (run.isRepair ? run.write({ 'new.txt': 'new' }) : work(run), done());
    expect(changedBy((await stage.openPull()).pull)).toEqual(changed);
  });

  test('of a merge claims no edit that was not made', async () => {
    const stage = await useStage({ yml: "verify: ['! test -e b.txt -a -e run-1.txt']" });
    const { pull } = await stage.openPull();
    stage.repo.commit('maintainer', { files: { 'b.txt': 'b' } });
    stage.play = () => ({ answer: { text: 'I found no cause.' } });
    pull.comment('maintainer', '/oompa update');
    await stage.poll();
    expect(saidOn(pull)).toEqual([
      expect.stringMatching(/with no conflicts\.\n\nA check then failed[^\n]*\n\nI found no cause/),
    ]);
  });
});

test('scratch files are left out of a merge whose conflicts the agent resolves', async () => {
  const stage = await useStage();
  stage.play = (run) => (run.commit({ 'a.txt': 'ours\n' }), done());
  const { pull } = await stage.openPull();
  stage.repo.commit('maintainer', { files: { 'a.txt': 'theirs\n' } });
  const resolve = 'touch a.txt.orig; echo both > a.txt';
  stage.play = (run) => (run.sh(resolve), { answer: { text: 'Kept both.' } });
  pull.comment('maintainer', '/oompa update');
  await stage.poll();
  expect([changedBy(pull), pull.read('a.txt')]).toEqual([['a.txt'], 'both\n']);
});

test.each([
  ['git checkout -q origin/main', 'answered'],
  ['git checkout -q origin/main', 'changed'],
  ['git reset -q --hard origin/main', 'answered'],
])('`%s` in a run that has %s undoes nothing', async (script, action) => {
  const stage = await useStage();
  const { pull } = await stage.openPull();
  const head = pull.headOid;
  stage.play = (run) => (run.sh(script), replying(run, action));
  pull.comment('maintainer', 'Does main do that too?');
  await stage.poll();
  expect([pull.headOid, saidOn(pull).length]).toEqual([head, 1]);
});

test.each([
  ['git update-index --assume-unchanged a.txt', 'a.txt'],
  ['git update-index --skip-worktree a.txt', 'a.txt'],
  ['echo b.txt >> .git/info/exclude', 'b.txt'],
])("`%s` in one run does not hide the next run's work", async (script, file) => {
  const stage = await useStage();
  const { pull } = await stage.openPull();
  for (const [work, action] of [
    [script, 'answered'],
    [`echo two > ${file}`, 'changed'],
  ]) {
    stage.play = (run) => (run.sh(work), replying(run, action));
    pull.comment('maintainer', 'What about this?');
    await stage.poll();
  }
  expect(pull.read(file)).toBe('two\n');
});

describe('kept work', () => {
  test('that is published in a later attempt does not silence the next of its kind', async () => {
    const stage = await useStage();
    stage.expectErrors(/403/);
    const { issue, pull } = await stage.openPull();
    const update = (file: string) => {
      stage.repo.commit('maintainer', { files: { [file]: 'new' } });
      pull.comment('maintainer', '/oompa update');
      return stage.poll();
    };
    await update('first');
    stage.github.failOnce('git push', { status: 403 });
    await update('second');
    stage.relabel(issue);
    await stage.poll();
    await update('third');
    expect([saidOn(pull).length, pull.read('third')]).toEqual([3, 'new']);
  });

  test('whose commits are made outlasts its idle worktree', async () => {
    const stage = await useStage();
    stage.expectErrors(/open|publish/);
    for (let count = 0; count < 3; count++) stage.github.failOnce(OPEN_PULL, { status: 403 });
    stage.labelledIssue();
    await stage.poll(2);
    stage.github.advance(31 * DAY_MS);
    await stage.poll();
    expect(stage.jobs()).toEqual([]);
    await stage.poll(4);
    expect([stage.repo.pulls.length, stage.runs.length]).toEqual([1, 1]);
  });
});

test('a commit that is force-pushed off main during a run does not come back', async () => {
  const stage = await useStage();
  const before = stage.repo.tip();
  stage.repo.commit('maintainer', { files: { 'secret.env': 'oops' } });
  stage.play = (run) => (stage.repo.push('maintainer', 'main', before), obliging(run));
  expect(changedBy((await stage.openPull()).pull)).toEqual(['run-1.txt']);
});

test("the checks see setup's edits to tracked files, as they would in a fresh clone", async () => {
  const yml = 'setup: [cp source made]\nverify: [grep -q good made]';
  const stage = await useStage({ files: { source: 'good', made: 'good' }, yml });
  stage.play = (run) => (run.commit({ source: 'broken' }), done());
  expect((await stage.openPull()).pull.draft).toBe(true);
});

test.each(['ENOSPC', 'no space left on device'])(
  'a failing test that prints "%s" beside an empty disk has failed',
  async (words) => {
    const stage = await useStage({ yml: `verify: ['echo "handles ${words}"; test ! -e bug']` });
    stage.expectErrors(/disk/);
    stage.play = (run) => (run.commit({ bug: `moth ${run.number}` }), done());
    const issue = stage.labelledIssue();
    await stage.poll(12);
    expect([stage.repo.pulls[0].draft, saidOn(issue)]).toEqual([true, []]);
  },
);

test('a file that is too large to push goes back to the agent', async () => {
  const stage = await useStage();
  const scripts = ['echo two > a.txt; head -c 11000000 /dev/zero > big.bin', 'rm big.bin'];
  stage.play = (run) => (run.sh(scripts[run.number - 1]), done());
  const { pull, implementation } = await stage.openPull();
  expect([changedBy(pull), implementation.prompt]).toEqual([
    ['a.txt'],
    expect.stringContaining('big.bin is 11.0 MB'),
  ]);
});

test('a run that ends while it looks at its own earlier commit has all of them published', async () => {
  const stage = await useStage();
  stage.play = (run) => {
    for (const file of ['test.txt', 'fix.txt']) run.commit({ [file]: 'new' });
    run.sh('git checkout -q HEAD~1');
    return done();
  };
  expect(changedBy((await stage.openPull()).pull)).toEqual(['fix.txt', 'test.txt']);
});
