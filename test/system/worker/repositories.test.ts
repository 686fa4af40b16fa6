import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { done, obliging, replying } from '../../support/fake-agent.js';
import { changedBy, LABEL, saidOn, type Stage } from '../../support/stage.js';
import { tempDirectory } from '../../support/temp.js';
import { useStage } from '../../support/use-stage.js';

const IDENTITY = ['-c', 'user.name=maintainer', '-c', 'user.email=maintainer@example.com'];
const declaring = (url: string, path = 'lib') =>
  `[submodule "${path}"]\npath = ${path}\nurl = ${url}\n`;

/** Puts a repository's tip on `holder`'s main, as the submodule `lib`. */
function addSubmodule(holder, library, url: string) {
  holder.commit('maintainer', { files: { '.gitmodules': declaring(url) } });
  const index = { GIT_INDEX_FILE: join(tempDirectory(), 'index') };
  const git = (...args: string[]) => holder.bare.git([...IDENTITY, ...args], '', index).trim();
  git('read-tree', 'main');
  git('update-index', '--add', '--cacheinfo', `160000,${library.tip()},lib`);
  holder.push(
    'maintainer',
    'main',
    git('commit-tree', git('write-tree'), '-p', 'main', '-m', 'Add lib'),
  );
}

const library = (stage: Stage, name: string, options = {}) =>
  stage.github.addRepository(name, { files: { 'lib.txt': `of ${name}\n` }, ...options });

/** Takes an issue to its pull request, and says what a command printed for the agent. */
async function seenBy(stage: Stage, script: string) {
  let seen;
  stage.play = (run) => ((seen = run.sh(script)), obliging(run));
  const opened = await stage.openPull();
  return { ...opened, seen };
}

describe('a submodule', () => {
  const yml = 'setup: [git submodule update --init --recursive]\nverify: [test -s lib/lib.txt]';

  test.each([
    ['with a relative address', 'acme/lib', {}, () => '../lib.git'],
    [
      'that only the App can read',
      'acme/lib',
      { private: true },
      () => 'git@127.0.0.1:acme/lib.git',
    ],
    ["of another owner's", 'other/lib', { installed: false }, (url) => `${url}/other/lib`],
  ])('%s is there for the agent and the checks', async (_, name, options, address) => {
    const stage = await useStage({ yml });
    addSubmodule(stage.repo, library(stage, name, options), address(stage.github.url));
    const { pull, seen } = await seenBy(stage, 'cat lib/lib.txt .git/config lib/.git/config');
    expect(seen).toContain(`of ${name}`);
    expect(seen).not.toMatch(/ghs_|authorization|access-token/i);
    expect([pull.draft, changedBy(pull)]).toEqual([false, ['run-1.txt']]);
  });

  test('has its own submodules', async () => {
    const stage = await useStage({ yml });
    const outer = library(stage, 'acme/outer');
    addSubmodule(outer, library(stage, 'acme/inner', { private: true }), '../inner.git');
    addSubmodule(stage.repo, outer, '../outer.git');
    expect((await seenBy(stage, 'cat lib/lib/lib.txt')).seen).toBe('of acme/inner');
  });

  const COMMIT = `git ${IDENTITY.join(' ')} commit -q --allow-empty -m Local`;

  test.each([
    [`cd lib; ${COMMIT}`, 'lib points at a commit that its repository does not have'],
    [`git init -q scratch; cd scratch; ${COMMIT}`, 'scratch is a git repository of its own'],
  ])('that no clone could check out is not pushed: %s', async (script, reason) => {
    const stage = await useStage();
    addSubmodule(stage.repo, library(stage, 'acme/lib'), '../lib.git');
    stage.play = (run) => (run.sh(script), done());
    const issue = stage.labelledIssue();
    await stage.poll();
    expect([stage.repo.branches(), saidOn(issue)]).toEqual([
      ['main'],
      [expect.stringContaining(reason)],
    ]);
  });

  test('that the agent has edited is named as left out', async () => {
    const stage = await useStage();
    addSubmodule(stage.repo, library(stage, 'acme/lib'), '../lib.git');
    expect((await seenBy(stage, 'echo more >> lib/lib.txt')).pull.body).toMatch(/Left out.*`lib`/);
  });

  test('that nobody may read is named to the agent', async () => {
    const stage = await useStage();
    const hidden = library(stage, 'acme/hidden', { private: true, installed: false });
    addSubmodule(stage.repo, hidden, '../hidden.git');
    const { implementation, seen } = await seenBy(stage, 'ls lib');
    expect([seen, implementation.prompt]).toEqual([
      '',
      expect.stringMatching(/not be fetched[^]*\nlib\n/),
    ]);
  });

  test("that only a branch names is not fetched with the App's token", async () => {
    const stage = await useStage({ yml: 'verify: [test ! -e lib/lib.txt]' });
    const secret = library(stage, 'acme/secret', { private: true });
    stage.play = (run) => {
      run.write({ '.gitmodules': declaring('../secret.git') });
      run.sh(
        `mkdir lib; git add .gitmodules; git update-index --add --cacheinfo 160000,${secret.tip()},lib; git commit -qm 'Add a library'`,
      );
      return done();
    };
    const { pull } = await stage.openPull();
    expect([changedBy(pull), pull.draft]).toEqual([['.gitmodules', 'lib'], false]);
  });
});

describe('a file in Git LFS', () => {
  const files = {
    'art/.gitattributes': '*.png filter=lfs diff=lfs merge=lfs -text\n',
    'art/logo.png': `version https://git-lfs.github.com/spec/v1\noid sha256:${'a'.repeat(64)}\nsize 3\n`,
  };

  test.each(['art/logo.png', 'art/new logo.png'])(
    'is refused when the agent writes %s',
    async (path) => {
      const stage = await useStage({ files });
      stage.play = (run) => (run.commit({ [path]: 'raw bytes' }), done());
      const issue = stage.labelledIssue();
      await stage.poll();
      expect(stage.repo.branches()).toEqual(['main']);
      expect(saidOn(issue)).toEqual([expect.stringContaining(`${path} belongs in Git LFS`)]);
    },
  );

  test('is no obstacle to other work, and the agent knows that it sees a pointer', async () => {
    const stage = await useStage({ files });
    stage.play = (run) => (run.sh('git mv art/logo.png art/mark.png'), obliging(run));
    const { pull, implementation } = await stage.openPull();
    expect(pull.read('art/mark.png')).toBe(files['art/logo.png']);
    expect(implementation.appendSystemPrompt).toContain('only pointers here');
  });
});

test.each([
  [
    ['feat: add a dial', 'fix(net): retry it'],
    'Count to two',
    ['feat: count to two', 'fix: address review feedback', 'chore: merge main into this branch'],
  ],
  [
    ['net: add a dial', 'net/dial: retry it'],
    'count: go on to two',
    ['count: go on to two', 'count: address review feedback', 'count: merge main into this branch'],
  ],
])("every subject keeps the style of %j, a merge's too", async (history, title, subjects) => {
  const stage = await useStage();
  const commit = (message: string) =>
    stage.repo.commit('maintainer', { message, files: { log: message } });
  history.forEach(commit);
  stage.play = (run) => (
    run.write({ 'a.txt': `run ${run.number}` }),
    run.task === 'implement' ? done({ title, kind: 'feature' }) : replying(run)
  );
  const { pull } = await stage.openPull();
  pull.comment('maintainer', 'Count again.');
  await stage.poll();
  commit(history[0]);
  pull.comment('maintainer', '/oompa update');
  await stage.poll();
  const log = stage.repo.bare.git(['log', '--reverse', '--format=%s', `main..${pull.head}`]);
  expect([pull.title, log.trim().split('\n')]).toEqual([subjects[0], subjects]);
});

test('`make test` is found in a file that the Makefile includes', async () => {
  const stage = await useStage({
    files: { Makefile: 'include mk/*.mk\n', 'mk/go.mk': 'test:\n\ttrue\n' },
  });
  expect((await stage.openPull()).pull.body).toContain('`make test`: passed');
});

test('repositories take turns, and within one the oldest label goes first', async () => {
  const stage = await useStage();
  const other = stage.github.addRepository('acme/gadgets', { files: { 'a.txt': 'one' } });
  const issues = [stage.repo, stage.repo, stage.repo, other].map((repo, index) =>
    repo.openIssue({ by: 'maintainer', title: `Task ${index}` }),
  );
  for (const index of [2, 0, 1, 3]) {
    stage.github.advance(5000);
    issues[index].label('maintainer', LABEL);
  }
  await stage.poll();
  expect(stage.runs.map(({ prompt }) => /Task (\d)/.exec(prompt)[1]).join('')).toBe('2301');
});
