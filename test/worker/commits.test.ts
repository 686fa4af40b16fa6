import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { done, replying, type Run } from '../support/fake-agent.js';
import type { Pull } from '../support/github/index.js';
import { killAt } from '../support/mishaps.js';
import { changedBy, saidOn, type Stage } from '../support/stage.js';
import { tempDirectory } from '../support/temp.js';
import { useStage } from '../support/use-stage.js';

/** Has a maintainer comment, and the agent do `script` and reply with `action`. */
async function review(stage: Stage, pull: Pull, script: string, action = 'changed') {
  stage.play = (run) => (run.sh(script), replying(run, action));
  pull.comment('maintainer', 'What about this?');
  await stage.poll();
}

async function implement(stage: Stage, script: string) {
  stage.play = (run: Run) => (run.sh(script), done());
  return (await stage.openPull()).pull;
}

describe('an answer to a question', () => {
  test.each([
    ['a new file', 'echo 80% > coverage.out'],
    ['an edit to a tracked file', 'echo debug >> a.txt'],
  ])('pushes nothing, though its run left %s', async (_, script) => {
    const stage = await useStage();
    const { pull } = await stage.openPull();
    const head = pull.headOid;
    await review(stage, pull, script, 'answered');
    expect(pull.headOid).toBe(head);
    expect(saidOn(pull)).toEqual([expect.not.stringMatching(/made a change|Pushed/)]);
  });

  test('leaves nothing behind for the next change to push', async () => {
    const stage = await useStage();
    const { pull } = await stage.openPull();
    await review(stage, pull, 'echo 80% > coverage.out', 'answered');
    await review(stage, pull, 'echo two > a.txt');
    expect(changedBy(pull)).toEqual(['a.txt', 'run-1.txt']);
  });
});

describe('a file that the agent never added', () => {
  const FIX = 'echo two > a.txt && git commit -qam "Make it two" && echo noise > nohup.out';

  test('is left out and named, while its later edits to tracked files go up', async () => {
    const pull = await implement(await useStage(), `${FIX} && echo more >> README.md`);
    expect(changedBy(pull)).toEqual(['README.md', 'a.txt']);
    expect(pull.body).toContain('nohup.out');
  });

  test('is left out of an answer to feedback too, and named in the reply', async () => {
    const stage = await useStage();
    const { pull } = await stage.openPull();
    await review(stage, pull, FIX);
    expect(changedBy(pull)).toEqual(['a.txt', 'run-1.txt']);
    expect(saidOn(pull)).toEqual([expect.stringContaining('nohup.out')]);
  });

  test('is not one that it staged after its last commit', async () => {
    const pull = await implement(await useStage(), `${FIX} && echo b > b.txt && git add b.txt`);
    expect(changedBy(pull)).toEqual(['a.txt', 'b.txt']);
  });

  test('is work, if the agent committed nothing and says that it is done', async () => {
    const pull = await implement(await useStage(), 'echo two > a.txt && echo b > b.txt');
    expect(changedBy(pull)).toEqual(['a.txt', 'b.txt']);
  });
});

describe('a file that is stored with CRLF, against its attributes,', () => {
  const files = { '.gitattributes': '*.bat text eol=crlf\n', 'run.bat': 'echo a\r\necho b\r\n' };
  // Git notices the mismatch only once it has reason to read the file again.
  const TOUCH = 'touch -t 203001010000 run.bat';

  test.each([
    ['commits its own work', 'git commit -qm "Make it two" a.txt'],
    ['commits nothing', 'true'],
  ])('stays as it is when the agent %s', async (_, commit) => {
    const stage = await useStage({ files });
    const pull = await implement(stage, `echo two > a.txt && ${commit} && ${TOUCH}`);
    expect(changedBy(pull)).toEqual(['a.txt']);
  });

  test('goes up when the agent has edited it', async () => {
    const pull = await implement(await useStage({ files }), `printf 'echo c\\r\\n' >> run.bat`);
    expect(pull.read('run.bat')).toContain('echo c');
  });
});

describe('a submodule that setup checks out', () => {
  const IDENTITY = ['-c', 'user.name=maintainer', '-c', 'user.email=maintainer@example.com'];

  /** A pull request in a project whose `lib` is at the first of a library's two commits. */
  async function withSubmodule() {
    const library = tempDirectory();
    const env = { PATH: process.env.PATH };
    const git = (...args: string[]) =>
      execFileSync('git', [...IDENTITY, ...args], { cwd: library, env, encoding: 'utf8' }).trim();
    git('init', '-q', '-b', 'main');
    const [first, second] = ['First', 'Second'].map((subject) => {
      git('commit', '-q', '--allow-empty', '-m', subject);
      return git('rev-parse', 'HEAD');
    });
    const stage = await useStage({
      files: { '.gitmodules': `[submodule "lib"]\npath = lib\nurl = ${library}\n` },
      yml: 'setup: [git -c protocol.file.allow=always submodule update --init]\n',
    });
    const index = { GIT_INDEX_FILE: join(tempDirectory(), 'index') };
    const onGitHub = (...args: string[]) =>
      stage.repo.bare.git([...IDENTITY, ...args], '', index).trim();
    const point = (branch: string, commit: string) => {
      onGitHub('read-tree', branch);
      onGitHub('update-index', '--add', '--cacheinfo', `160000,${commit},lib`);
      const moved = onGitHub('commit-tree', onGitHub('write-tree'), '-p', branch, '-m', 'Move lib');
      stage.repo.push('maintainer', branch, moved);
    };
    point('main', first);
    const { pull } = await stage.openPull();
    const pointer = () => onGitHub('rev-parse', `${pull.headOid}:lib`);
    return { stage, pull, second, point, pointer };
  }

  test('stays where a person has moved it', async () => {
    const { stage, pull, second, point, pointer } = await withSubmodule();
    point(pull.head, second);
    await review(stage, pull, 'echo two > a.txt');
    expect([pointer(), pull.read('a.txt')]).toEqual([second, 'two\n']);
  });

  test('moves when the agent moves it', async () => {
    const { stage, pull, second, pointer } = await withSubmodule();
    await review(
      stage,
      pull,
      `git -C lib checkout -q ${second} && git commit -qm "Move lib on" lib`,
    );
    expect(pointer()).toBe(second);
  });
});

describe('when the agent is asked to bring in main, and merges it,', () => {
  const MERGE = 'git merge -q --no-edit origin/main';

  async function behind(files: Record<string, string>) {
    const stage = await useStage();
    const pull = await implement(stage, 'echo ours > a.txt');
    return { stage, pull, head: pull.headOid, main: stage.repo.commit('maintainer', { files }) };
  }

  test.each([
    ['and does no more', MERGE, ['a.txt']],
    [
      'and then commits more',
      `${MERGE} && echo more >> README.md && git commit -qam "Say more about it"`,
      ['README.md', 'a.txt'],
    ],
  ])("%s, main's files stay out of the diff", async (_, script, changed) => {
    const { stage, pull, head, main } = await behind({ 'b.txt': 'new on main\n' });
    await review(stage, pull, script);
    expect(changedBy(pull)).toEqual(changed);
    for (const parent of [head, main]) {
      expect(stage.repo.bare.isAncestor(parent, pull.headOid)).toBe(true);
    }
  });

  test('conflict markers that it commits are not pushed', async () => {
    const { stage, pull, head } = await behind({ 'a.txt': 'theirs\n' });
    await review(stage, pull, `${MERGE} || git commit -qam "Merge main into the branch"`);
    expect(pull.headOid).toBe(head);
    expect(saidOn(pull)).toEqual([expect.stringMatching(/conflict/i)]);
  });
});

describe.each([
  ['the worker is killed', (stage: Stage) => killAt(stage, 'git push')],
  [
    'a gateway times out',
    async (stage: Stage, meanwhile: () => void) => {
      // Not a dropped connection: git would send the push again at once, by itself.
      stage.github.failOnce('git push', { status: 504, afterEffect: true, after: meanwhile });
      await stage.poll();
    },
  ],
])('a push that lands as %s stays dropped, once a person', (_, loseAnswer) => {
  const rewind = (pull: Pull, to: string) => pull.repository.push('maintainer', pull.head, to);
  const buildOn = (pull: Pull) => pull.push('maintainer', { files: { 'b.txt': 'b\n' } });

  test.each([
    ['rewinds the branch', rewind],
    ['adds a commit, and rewinds past both', (pull, to) => (buildOn(pull), rewind(pull, to))],
    [
      'adds a commit, and replaces both',
      (pull, onto) => (buildOn(pull), pull.push('maintainer', { onto, files: { 'c.txt': 'c\n' } })),
    ],
  ])('%s', async (_, drop) => {
    const stage = await useStage();
    stage.expectErrors(/push|504|killed/i);
    const { pull } = await stage.openPull();
    const before = pull.headOid;
    let theirs;
    const dropOnce = () => (theirs ??= (drop(pull, before), pull.headOid));
    pull.comment('maintainer', 'Rename it.');
    await loseAnswer(stage, dropOnce);
    dropOnce();
    await stage.poll(2);
    expect([pull.headOid, stage.runs.length]).toEqual([theirs, 1]);
    expect(saidOn(pull)).toHaveLength(1);
  });
});
