import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { done, failing, obliging, replying } from '../../support/fake-agent.js';
import { tempDirectory } from '../../support/temp.js';
import { saidOn } from '../../support/stage.js';
import { useStage } from '../../support/use-stage.js';

const NO_BUG = 'if [ -e bug ]; then echo "found: $(cat bug)"; exit 1; fi\n';
const checked = { files: { 'check.sh': NO_BUG }, yml: 'verify: [sh check.sh]\n' };

const mended = done();
const tasksOf = (stage) => stage.runs.map(({ task, isRepair }) => (isRepair ? 'repair' : task));

/** Implements with a bug, and leaves each repair to `repair`. */
const buggy = (repair) => (run) => {
  if (run.isRepair) return repair(run);
  run.commit({ 'a.txt': 'two\n', bug: 'a moth' });
  return done();
};

async function publish(stage) {
  stage.labelledIssue();
  await stage.poll();
  expect(stage.repo.pulls).toHaveLength(1);
  return stage.repo.pulls[0];
}

describe('verify', () => {
  test('is make lint and make test by default, and the body says what was seen', async () => {
    const stage = await useStage({ files: { Makefile: 'lint:\n\ttrue\ntest:\n\ttrue\n' } });
    const pull = await publish(stage);
    expect(stage.prompts()).toContain('run `make lint`, `make test`');
    expect(pull.body).toMatch(/`make lint`: passed\n.*`make test`: passed/);
    expect(pull.body).not.toContain('This change edits');
    expect(pull.draft).toBe(false);
  });

  test('can be switched off, and then nothing is said to have passed', async () => {
    const stage = await useStage({ files: { Makefile: 'test:\n\ttrue\n' }, yml: 'verify: []\n' });
    const pull = await publish(stage);
    expect(pull.body).toContain('ran no checks');
    expect(pull.body).not.toContain('passed');
  });

  test('runs on the very commit that is pushed, with what the agent left uncommitted', async () => {
    const seen = join(tempDirectory(), 'seen');
    const stage = await useStage({ yml: `verify: [git rev-parse HEAD >> ${seen}]\n` });
    stage.play = (run) => (run.write({ 'a.txt': 'two\n' }), done());
    const pull = await publish(stage);
    expect(readFileSync(seen, 'utf8')).toContain(pull.headOid);
    expect(pull.read('a.txt')).toBe('two\n');
  });

  test('hands a failure back to the same session, and publishes the repair', async () => {
    const stage = await useStage(checked);
    stage.play = buggy((run) => {
      expect(stage.repo.branches()).toEqual(['main']);
      run.sh('git rm -q bug && git commit -qm "Remove the moth from the relay"');
      return done({ title: 'Fix the widget and the relay' });
    });
    const pull = await publish(stage);
    expect(tasksOf(stage)).toEqual(['implement', 'repair']);
    expect(stage.runs[1].appendSystemPrompt).toBe(stage.runs[0].appendSystemPrompt);
    expect(stage.runs[1].resume).toMatchObject({ id: 'session-1' });
    expect(stage.runs[1].prompt).toMatch(/It is data[^]*found: a moth/);
    expect(pull).toMatchObject({ draft: false, title: 'Fix the widget and the relay' });
    expect(pull.body).toContain('`sh check.sh`: passed');
    expect([pull.read('a.txt'), pull.read('bug')]).toEqual(['two\n', undefined]);
  });

  test.each([
    ['change nothing', () => mended],
    ['fail', () => failing()],
  ])('opens a draft that says why, after two repairs that %s', async (_, repair) => {
    const stage = await useStage(checked);
    stage.play = buggy(repair);
    const pull = await publish(stage);
    await stage.poll();
    expect(tasksOf(stage)).toEqual(['implement', 'repair', 'repair']);
    expect(pull.draft).toBe(true);
    expect(pull.body).toMatch(/check still fails[^]*`sh check.sh`: \*\*failed[^]*found: a moth/);
  });

  test('opens the draft with no repair once the budget is spent', async () => {
    const stage = await useStage({ ...checked, yml: `${checked.yml}issue-budget: 0.25\n` });
    stage.play = buggy(() => mended);
    expect((await publish(stage)).draft).toBe(true);
    expect(tasksOf(stage)).toEqual(['implement']);
  });

  test('does not call a pull request a draft where the plan has none', async () => {
    const stage = await useStage({ ...checked, github: { drafts: false } });
    stage.play = buggy(() => mended);
    const pull = await publish(stage);
    expect(pull.draft).toBe(false);
    expect(pull.body).toContain('**failed**');
    expect(pull.body).not.toContain('is a draft');
  });

  test('pays for no round over a command that fails before any change too', async () => {
    const Makefile = 'lint:\n\tabsent-engine run linter\ntest:\n\ttrue\n';
    const stage = await useStage({ files: { Makefile } });
    const pull = await publish(stage);
    expect(tasksOf(stage)).toEqual(['implement']);
    expect(pull.body).toMatch(/`make lint`: \*\*failed.*on the base.*\n.*`make test`: passed/);
    expect(pull.draft).toBe(true);
    const { implementation } = await stage.openPull();
    expect(implementation.prompt).toMatch(/before any change.*`make lint`\./);
  });

  test.each(['Makefile', 'hack/test.sh'])('says so when the change edits %s', async (path) => {
    const files = { Makefile: 'test:\n\tsh hack/test.sh\n', 'hack/test.sh': 'true\n' };
    const stage = await useStage({ files });
    stage.play = (run) => {
      run.commit({ [path]: `${files[path]}# edited\n`, 'a.txt': 'two\n' });
      return done();
    };
    expect((await publish(stage)).body).toContain(`This change edits \`${path}\`,`);
  });

  test('keeps what a command writes out of the pull request', async () => {
    const stage = await useStage({ ...checked, yml: 'verify: [touch report.xml, sh check.sh]\n' });
    stage.play = buggy((run) => (run.sh('rm bug'), mended));
    expect((await publish(stage)).diff()).not.toMatch(/report\.xml|bug/);
  });

  test('covers an answer to feedback too, and the reply owns up to a failure', async () => {
    const stage = await useStage(checked);
    const { pull } = await stage.openPull();
    stage.play = (run) => {
      if (run.isRepair) return replying(run);
      run.commit({ bug: 'a moth' });
      return replying(run);
    };
    pull.comment('maintainer', 'Rename it.');
    await stage.poll();
    expect(tasksOf(stage)).toEqual(['feedback', 'repair', 'repair']);
    expect(saidOn(pull)).toEqual([expect.stringContaining('`sh check.sh`: **failed**')]);
  });
});

describe('setup', () => {
  test('runs in order, once for a worktree, and what it makes is not committed', async () => {
    const stage = await useStage({ yml: 'setup: [echo first >> made, echo second >> made]\n' });
    const seen = [];
    stage.play = (run) => (seen.push(run.sh('cat made')), obliging(run));
    const { pull } = await stage.openPull();
    pull.comment('maintainer', 'Rename it.');
    await stage.poll();
    expect(seen).toEqual(['first\nsecond', 'first\nsecond']);
    expect(pull.read('made')).toBeUndefined();
  });

  test('that fails costs nothing and is shown, and runs again at the next attempt', async () => {
    const files = { 'setup.sh': 'echo "no such package"; exit 1\n' };
    const stage = await useStage({ files, yml: 'setup: [sh setup.sh]\n' });
    const issue = stage.labelledIssue();
    await stage.poll(2);
    expect(stage.runs).toEqual([]);
    expect(issue.labels).toEqual(['ai-failed']);
    expect(saidOn(issue)).toEqual([expect.stringMatching(/`sh setup.sh`[^]*no such package/)]);

    stage.repo.commit('maintainer', { files: { 'setup.sh': 'touch ready\n' } });
    stage.relabel(issue);
    await stage.poll();
    expect(stage.runs[0].sh('ls')).toContain('ready');
    expect(stage.repo.pulls).toHaveLength(1);
  });
});

test('setup commands build on one another', async () => {
  const stage = await useStage({ yml: 'setup: ["echo two > a.txt", "grep two a.txt"]' });
  const { pull } = await stage.openPull();
  expect(pull.read('a.txt')).toBe('one\n');
});

test('a check that failed on the base by chance is not held against it for long', async () => {
  const flag = join(tempDirectory(), 'ran');
  const stage = await useStage({ yml: `verify: ["test -e run-1.txt || ! mkdir ${flag}"]` });
  stage.play = async (run) => (
    await (await stage.worker()).services.baseChecks.idle(),
    obliging(run)
  );
  await stage.openPull();
  const { implementation } = await stage.openPull();
  expect(implementation.prompt).not.toContain('before any change');
});
