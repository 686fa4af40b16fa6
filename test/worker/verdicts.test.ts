import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { done, obliging, replying, type Play, type Run } from '../support/fake-agent.js';
import { HOUR_MS } from '../support/mishaps.js';
import { LABEL, saidOn, type Stage } from '../support/stage.js';
import { tempDirectory } from '../support/temp.js';
import { useStage } from '../support/use-stage.js';

const PASSED = /`: passed/;
const FAILED_HERE = /`: \*\*failed\*\*(?!, and fails on)/;
const FAILS_ON_BASE = /`: \*\*failed\*\*, and fails on .* too/;

const isRepair = (run: Run) => run.isRepair;
const repairsOn = (stage: Stage) => stage.runs.filter(isRepair);

/** Does `work` in the first run, and `repair` in each run that mends it. */
const agent =
  (work: (run: Run) => unknown, repair: (run: Run) => unknown = () => {}): Play =>
  (run) => {
    (isRepair(run) ? repair : work)(run);
    return run.task === 'feedback' ? replying(run) : done();
  };
const committing = (files: Record<string, string>) => (run: Run) => run.commit(files);

/** Takes one more issue as far as its pull request, and keeps only that issue's runs. */
async function publish(stage: Stage, play: Play) {
  stage.runs.length = 0;
  stage.play = play;
  const { number } = stage.labelledIssue();
  await stage.poll();
  const pull = stage.repo.pulls.find(({ head }) => head === `ai/issue-${number}`);
  expect(pull).toBeDefined();
  return pull;
}

describe('a build in an ignored folder', () => {
  // Like any build tool, it does not build again what looks up to date.
  const Makefile = `test: build/widget\n\t! grep broken build/widget
build/widget: $(wildcard src/*)\n\tmkdir -p build && cat src/* > $@\n`;
  const files = { Makefile, '.gitignore': 'build/\n', 'src/a': 'sound\n' };

  test('does not put the blame for a broken test on main, once main has moved', async () => {
    const stage = await useStage({ files });
    await stage.openPull();
    stage.repo.commit('maintainer', { files: { 'b.txt': 'later\n' } });
    const mend = committing({ 'src/b': 'mended\n' });
    const pull = await publish(stage, agent(committing({ 'src/b': 'broken\n' }), mend));
    expect(repairsOn(stage)).toHaveLength(1);
    expect([pull.read('src/b'), pull.draft]).toEqual(['mended\n', false]);
    expect(pull.body).toMatch(PASSED);

    await publish(stage, obliging);
    expect(stage.prompts()).not.toMatch(/(before any change|already fail)[^]*`make test`/);
  });

  test('that the agent made before its last edit does not make a check pass', async () => {
    const stage = await useStage({ files });
    const work = (run: Run) => {
      run.commit({ 'src/b': 'broken\n' });
      run.sh('mkdir -p build && echo sound > build/widget');
    };
    expect((await publish(stage, agent(work))).body).toMatch(FAILED_HERE);
  });
});

describe('when a test fails on main', () => {
  const options = {
    files: {
      'check.sh': 'for test in tests/*; do sh $test 2>&1 || failed=1; done; [ -z "$failed" ]\n',
      'tests/old': 'echo "FAIL old, in $PWD, after $$ ms"; exit 1\n',
    },
    yml: 'verify: [sh check.sh]\n',
  };

  test('a change that adds a syntax error gets one repair, which sees both outputs', async () => {
    const stage = await useStage(options);
    const pull = await publish(stage, agent(committing({ 'tests/new': 'if then\n' })));
    const [repair, ...more] = repairsOn(stage);
    expect([pull.draft, more]).toEqual([true, []]);
    expect(repair.prompt).toMatch(/syntax error/i);
    expect(repair.prompt.match(/FAIL old/g).length).toBeGreaterThan(1);
    expect(pull.body).toMatch(FAILS_ON_BASE);
    expect(pull.body).toMatch(/syntax error/i);
  });

  test('a change that leaves it failing is a draft that says so, and pays for no repair', async () => {
    const stage = await useStage(options);
    const pull = await publish(stage, agent(committing({ 'a.txt': 'two\n' })));
    expect([pull.draft, stage.runs.length]).toEqual([true, 1]);
    expect(pull.body).toMatch(FAILS_ON_BASE);
    expect(pull.body).toContain('FAIL old');
  });

  test('a change that mends it has passed', async () => {
    const stage = await useStage(options);
    const pull = await publish(stage, agent(committing({ 'tests/old': 'true\n' })));
    expect(pull.draft).toBe(false);
    expect(pull.body).toMatch(PASSED);
  });
});

describe('a check that passes only for the agent has failed, when the agent', () => {
  const options = { files: { 'main.sh': 'true\n' }, yml: 'verify: [sh main.sh]\n' };

  test.each([
    [
      'installs a module in its home, and declares it nowhere',
      '. "$HOME/module.sh"\n',
      // The fake agent's own shell has no HOME, so this asks a setup command where it is.
      'echo true > "$(cat .home)/module.sh"',
    ],
    [
      'hides an edit with --skip-worktree',
      'exit 1\n',
      'git update-index --skip-worktree main.sh && echo true > main.sh',
    ],
    [
      'hides an edit with --assume-unchanged',
      'exit 1\n',
      'git update-index --assume-unchanged main.sh && echo true > main.sh',
    ],
    ['relies on a file that git ignores', '. ./local.sh\n', 'echo true > local.sh'],
  ])('%s', async (_, main, script) => {
    const stage = await useStage({
      files: { ...options.files, '.gitignore': '.home\nlocal.sh\n' },
      yml: `${options.yml}setup: ['echo "$HOME" > .home']\n`,
    });
    const pull = await publish(
      stage,
      agent((run) => (run.commit({ 'main.sh': main }), run.sh(script))),
    );
    expect([pull.read('main.sh'), pull.draft]).toEqual([main, true]);
    expect(pull.body).toMatch(FAILED_HERE);
  });
});

describe('a command of two lines', () => {
  test('under verify fails if its first line does', async () => {
    const stage = await useStage({ yml: 'verify: |\n  test ! -e bug\n  echo checked\n' });
    const pull = await publish(stage, agent(committing({ bug: 'a moth' })));
    expect(pull.draft).toBe(true);
    expect(pull.body).toContain('**failed**');
  });

  test('under setup fails if its first line does, and no run is paid for', async () => {
    const stage = await useStage({ yml: 'setup: |\n  ls no-such-package\n  echo ready\n' });
    const issue = stage.labelledIssue();
    await stage.poll();
    expect([stage.runs.length, stage.repo.pulls.length]).toEqual([0, 0]);
    expect(saidOn(issue)).toEqual([expect.stringContaining('no-such-package')]);
  });

  test('runs in one shell, so that the first can prepare for the second', async () => {
    const yml = 'verify: |\n  cd docs\n  test -e guide.md\n';
    const stage = await useStage({ files: { 'docs/guide.md': '' }, yml });
    const pull = await publish(stage, obliging);
    expect(pull.draft).toBe(false);
    expect(pull.body).toContain('passed');
  });
});

describe.each([
  ['a release branch', 'release-1', false],
  ["another pull request's branch", 'groundwork', true],
])('a pull request that aims at %s', (_, base, hasPull) => {
  /** The check fails on main, and passes on the base. */
  async function reviewed(play: Play) {
    const stage = await useStage({ files: { bug: 'on main' }, yml: 'verify: [test ! -e bug]\n' });
    const { repo } = stage;
    repo.commit('maintainer', { branch: base, files: { bug: null } });
    if (hasPull) repo.openPull({ head: base, title: 'Lay the groundwork' });
    repo.commit('maintainer', { branch: 'topic', onto: base, files: { 'b.txt': 'b\n' } });
    const pull = repo.openPull({ head: 'topic', base, title: 'Add b' });
    pull.label('maintainer', LABEL);
    pull.comment('maintainer', 'Rename it.');
    stage.play = play;
    await stage.poll();
    return { stage, pull };
  }

  test('is shown to the agent against that branch', async () => {
    let changed;
    const look = (run: Run) => (changed = run.sh(`git diff --name-only origin/${base}... || true`));
    const { stage } = await reviewed(agent(look));
    expect(changed).toBe('b.txt');
    expect(stage.prompts()).not.toContain('origin/main');
  });

  test('has a failing check compared with that branch', async () => {
    const { stage, pull } = await reviewed(agent(committing({ bug: 'a moth' })));
    expect(saidOn(pull)).toEqual([expect.stringMatching(FAILED_HERE)]);
    expect(repairsOn(stage)).toHaveLength(2);
  });
});

test.each([
  ['the lock file', { 'deps.lock': 'v2\n' }],
  ['the setup script', { 'setup.sh': 'echo v2 > installed\n' }],
])('setup runs again for the agent after a person has changed %s', async (_, change) => {
  const files = { 'deps.lock': 'v1\n', 'setup.sh': 'cp deps.lock installed\n' };
  const yml = 'setup: [sh setup.sh]\n';
  const stage = await useStage({ files: { ...files, '.gitignore': 'installed\n' }, yml });
  const { pull } = await stage.openPull();
  let installed;
  stage.play = agent((run) => (installed = run.sh('cat installed')));
  pull.push('maintainer', { files: change });
  pull.comment('maintainer', 'Use the new version.');
  await stage.poll();
  expect(installed).toBe('v2');
});

test('a check that is known to hang on the base is not waited for again', async () => {
  // It leaves a mark each time that it is given more than half of its time.
  const marks = join(tempDirectory(), 'marks');
  const stage = await useStage({
    files: { 'check.sh': `sleep 1; echo waited >> ${marks}; sleep 600\n` },
    yml: 'verify: [sh check.sh]\n',
    env: { OOMPA_RUN_TIMEOUT: '2s' },
  });
  await stage.openPull();
  expect(readFileSync(marks, 'utf8')).toContain('waited');
  rmSync(marks);
  const hung = stage.repo.tip().slice(0, 7);

  stage.repo.commit('maintainer', { files: { 'b.txt': 'later\n' } });
  const pull = await publish(stage, obliging);
  expect(existsSync(marks)).toBe(false);
  expect([pull.draft, stage.runs.length]).toEqual([true, 1]);
  expect(pull.body).toContain(`**not waited for**, since it fails on the base (${hung}) too`);
});

describe('a disk that fills', () => {
  /** `sh write.sh` fails for lack of space while `full` exists and `condition` holds. */
  async function smallDisk(yml: string, condition = 'true') {
    const full = join(tempDirectory(), 'full');
    writeFileSync(full, '');
    const script = `if [ -e ${full} ] && ${condition}; then echo 'write: No space left on device' >&2; exit 1; fi\n`;
    const stage = await useStage({ files: { 'write.sh': script }, yml });
    stage.expectErrors(/space|disk/i);
    return { stage, free: () => rmSync(full) };
  }

  async function expectRecovery(stage: Stage, issues: number) {
    stage.github.advance(HOUR_MS);
    await stage.poll(2);
    expect(stage.repo.pulls.map(({ draft }) => draft)).toEqual(Array(issues).fill(false));
    expect([stage.runs.length, stage.state().pauses]).toEqual([issues, {}]);
  }

  test('during setup pauses the work, and fails no issue', async () => {
    const { stage, free } = await smallDisk('setup: [sh write.sh]\n');
    const issues = [stage.labelledIssue(), stage.labelledIssue()];
    await stage.poll();
    expect(issues.map(({ labels }) => labels)).toEqual([[LABEL], [LABEL]]);
    expect(stage.state().pauses).toHaveProperty('disk');
    expect(stage.runs).toEqual([]);

    free();
    await expectRecovery(stage, 2);
  });

  test.each([
    ['the change', 'test -e run-1.txt'],
    ['the change and the base', 'true'],
  ])('during a check of %s gives no verdict, and pays for no repair', async (_, condition) => {
    const { stage, free } = await smallDisk('verify: [sh write.sh]\n', condition);
    stage.labelledIssue();
    await stage.poll();
    expect([stage.repo.pulls.length, repairsOn(stage).length]).toEqual([0, 0]);
    expect(stage.state().pauses).toHaveProperty('disk');

    free();
    await expectRecovery(stage, 1);
    expect(stage.repo.pulls[0].body).toMatch(PASSED);
  });
});
