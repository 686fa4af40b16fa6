import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { oompa } from './terminal.js';
import { done, replying } from '../../support/fake-agent.js';
import { LABEL } from '../../support/stage.js';
import { useStage } from '../../support/use-stage.js';
import { adoptedPull, BRANCH, cloneOf, handedOff, ME } from '../../handoff/desk.js';

const writing = (files) => (run) => (run.commit(files), replying(run));
const branches = (clone) => clone.sh("git branch --format='%(refname:short)'");

describe('the first adoption', () => {
  test('happens only with consent, and only once', async () => {
    const { clone } = await handedOff();
    const piped = await oompa({ path: clone.cwd, env: clone.env }, ['adopt', '1'], 'y\n');
    expect(piped).toMatchObject({ code: 1, stderr: expect.stringContaining('--yes') });
    expect(piped.stdout).toMatch(/\+work[^]*Fix the widget/);
    expect((await clone.adopt('1', async () => false)).code).toBe(1);
    expect(await branches(clone)).toBe('main');

    const first = await clone.adopt('1', async (question) => question.includes(ME));
    const tip = await clone.sh(`git rev-parse ${BRANCH}`);
    const second = await clone.adopt('1 --yes');
    expect(second.said).toContain('nothing new');
    expect([second.push, second.link.href]).toEqual([first.push, first.link.href]);
    expect(await clone.sh(`git rev-parse ${BRANCH}`)).toBe(tip);
    expect((await clone.adopt()).said).toContain('adopted, but not pushed');

    await clone.sh(`git branch -D ${BRANCH}`);
    expect((await clone.adopt('1 --yes')).said).toContain('Adopted 1 commit');
  });

  test('signs as the person, and leaves their checkout and index alone', async () => {
    const { clone } = await handedOff();
    await clone.sh(`echo staged > a.txt; git add a.txt; echo more >> a.txt; echo x > run-1.txt
      ssh-keygen -q -t ed25519 -N '' -f ~/key; git config gpg.format ssh
      git config commit.gpgSign true; git config user.signingKey ~/missing`);
    const look = () => clone.sh('cat .git/HEAD a.txt run-1.txt; cksum .git/index; ls');
    const before = await look();
    await expect(clone.adopt('1 --yes')).rejects.toThrow('commit-tree failed');
    expect(await branches(clone)).toBe('main');

    await clone.sh('git config user.signingKey ~/key');
    await clone.adopt('1 --yes');
    const commit = await clone.sh(`git cat-file commit ${BRANCH}`);
    for (const part of [`author ${ME}`, `committer ${ME}`, 'gpgsig '])
      expect(commit).toContain(part);
    expect(await look()).toBe(before);
  });

  test('needs to know who signs off', async () => {
    const { clone } = await handedOff();
    await clone.sh('git config --global --unset user.email');
    await expect(clone.adopt('1 --yes')).rejects.toThrow('user.email');
  });

  test('shows escape codes and hidden characters by name, and runs no diff driver', async () => {
    const play = (run) => (run.commit({ 'a.txt': 'x\u001b[2J\u202ey\rz\n' }), done());
    const { clone } = await handedOff({ play });
    await clone.sh(`echo '* diff=own' > .git/info/attributes; git config color.ui always
      git config diff.own.textconv 'touch ~/ran; true'; git config diff.external 'touch ~/ran; true'`);
    const { said } = await clone.adopt('1 --yes');
    expect(said).toContain('+x<U+001B>[2J<U+202E>y<U+000D>z');
    expect(said).not.toContain('\u001b');
    expect(existsSync(join(clone.home, 'ran'))).toBe(false);
  });

  test('puts a body that is too long for a link in a file', async () => {
    const body = 'A long story. '.repeat(800).trim();
    const { clone } = await handedOff({ play: (run) => (run.commit({ b: 'b' }), done({ body })) });
    const { said, link } = await clone.adopt('1 --yes');
    expect([...link.searchParams.keys()]).toEqual(['expand', 'title']);
    expect(readFileSync(/Paste it from (.*)/.exec(said)[1], 'utf8')).toContain(body);
  });

  test('starts afresh when the issue was done again, and keeps the old branch', async () => {
    const { stage, clone, issue, fork } = await handedOff();
    await clone.adoptAndPush();
    const old = fork.tip(BRANCH);
    stage.relabel(issue);
    await stage.poll();

    const { said } = await clone.adoptAndPush();
    expect(await clone.sh(`git diff --name-only main ${BRANCH}`)).toBe('run-2.txt');
    expect(await clone.sh(`git rev-parse ${/is now (\S+)\./.exec(said)[1]}`)).toBe(old);
    expect(fork.tip(BRANCH)).not.toBe(old);
  });

  test('is not made again in a second clone', async () => {
    const { stage, clone, fork } = await adoptedPull();
    await clone.sh(
      `git switch -q ${BRANCH}; git commit -q --amend -m Mine; git push -qf origin HEAD`,
    );
    expect((await (await cloneOf(stage, fork)).adopt('1')).said).toContain('nothing new');
  });
});

describe('a later adoption', () => {
  test.each([
    ['amended', 'echo mine > run-2.txt; git commit -qa --amend -m Mine'],
    ['squashed', 'git reset -q --soft main; git commit -q -m Mine'],
    ['rebased', 'git pull -q --rebase upstream main'],
    ['added to', 'echo mine > mine.txt; git add .; git commit -q -m Mine'],
  ])('adds only the new commit to a pull request that was %s', async (_, rewrite) => {
    const { stage, clone, pull, feedback } = await adoptedPull();
    const old = await feedback('One thing.');
    await clone.adoptAndPush();
    await feedback('Another thing.');
    stage.repo.commit('maintainer', { files: { 'a.txt': 'two\n' } });
    await clone.sh(`git switch -q ${BRANCH}; ${rewrite}; git push -qf origin HEAD`);
    const head = pull.headOid;

    const { said, push } = await clone.adoptAndPush();
    expect(push).not.toContain('force');
    expect(said).not.toContain(old.url);
    expect(await clone.sh('git rev-parse HEAD^')).toBe(head);
    expect(await clone.sh('git diff --name-only HEAD^; git status --short')).toBe('run-3.txt');
    expect((await clone.adopt('1 --all --yes')).said).toContain(old.url);
  });

  test('in a second clone knows squashed commits by their effect, and the first catches up', async () => {
    const { stage, clone, fork, pull, feedback } = await adoptedPull();
    for (const text of ['two\n', 'three\n']) {
      stage.play = writing({ 'a.txt': text });
      await feedback(text);
    }
    await clone.adoptAndPush();
    pull.push('maintainer', { onto: 'main', files: { 'a.txt': 'three\n', 'run-1.txt': 'work\n' } });
    stage.play = writing({ 'b.txt': 'b\n' });
    await feedback();

    const { said } = await (await cloneOf(stage, fork)).adoptAndPush();
    expect(said).toContain('Adopted 1 commit');
    expect(pull.commits()).toHaveLength(2);
    expect((await clone.adopt('1 --yes')).push).toBeUndefined();
    expect(await clone.sh(`git rev-parse ${BRANCH}`)).toBe(pull.headOid);
  });

  test('builds on a rewrite that is not pushed yet, but not when both sides have moved', async () => {
    const { clone, pull, feedback } = await adoptedPull();
    await feedback();
    await clone.sh(`git switch -q ${BRANCH}; git commit -q --amend -m Mine`);
    expect((await clone.adoptAndPush()).push).toContain('--force-with-lease');
    expect(pull.commits().map(({ message }) => message)).toEqual(['Mine', expect.any(String)]);

    await clone.sh('git commit -q --allow-empty -m Unpushed');
    pull.push('maintainer', { files: { 'web.txt': 'web\n' } });
    await expect(clone.adopt('1 --yes')).rejects.toThrow('each have commits that the other lacks');
  });

  test('does not overwrite a file in the checked-out branch', async () => {
    const { clone, feedback } = await adoptedPull();
    await feedback();
    await clone.sh(`git switch -q ${BRANCH}; echo mine > run-2.txt`);
    await expect(clone.adopt('1 --yes')).rejects.toThrow(/is checked out[^]*run-2\.txt/);
    expect(await clone.sh('cat run-2.txt; rm run-2.txt')).toBe('mine');
    expect((await clone.adopt('1 --yes')).said).toMatch(/Drafted reply[^]*Adopted 1 commit/);
  });

  async function conflicted() {
    const scene = await adoptedPull();
    scene.stage.play = writing({ 'a.txt': 'agent\n' });
    await scene.feedback('One thing.');
    scene.stage.play = writing({ 'b.txt': 'b\n' });
    await scene.feedback('Another thing.');
    scene.pull.push('maintainer', { files: { 'a.txt': 'person\n' } });
    return scene;
  }

  test('that conflicts gives commands which lead on to the rest', async () => {
    const { clone, pull } = await conflicted();
    const { code, said } = await clone.adopt('1 --yes');
    expect([code, said]).toEqual([1, expect.stringContaining('conflicts in a.txt')]);
    await expect(clone.sh(said.match(/^git .*/gm).join('\n'))).rejects.toThrow('could not apply');
    await clone.sh('echo both > a.txt; git add a.txt; git cherry-pick --continue');

    expect((await clone.adoptAndPush()).said.match(/^Drafted reply/gm)).toHaveLength(2);
    expect([pull.read('a.txt'), pull.read('b.txt')]).toEqual(['both\n', 'b\n']);
    expect(pull.commits().map(({ author }) => author)).toEqual(Array(4).fill('maintainer'));
  });

  test('can leave a conflicting commit out for good', async () => {
    const { clone, pull } = await conflicted();
    await clone.sh((await clone.adopt('1 --yes --skip')).push);
    expect([pull.read('a.txt'), pull.read('b.txt')]).toEqual(['person\n', 'b\n']);
    expect((await clone.adopt('1')).said).toContain('nothing new');
  });
});

test('the name of a fork’s branch stays one word in the push command', async () => {
  const stage = await useStage();
  const from = stage.repo.fork('maintainer');
  const pull = stage.repo.openPull({ from, head: "it's;$HOME", files: { b: 'b' } });
  pull.label('maintainer', LABEL);
  pull.comment('maintainer', 'Add a file.');
  await stage.poll();
  expect((await (await cloneOf(stage)).adopt('1 --yes')).push).toContain('FORK-URL');
  await (await cloneOf(stage, from)).adoptAndPush();
  expect(pull.read('run-1.txt')).toBe('work\n');
});

test('a note that cannot be read is listed as such, beside the others', async () => {
  const { stage, clone } = await handedOff();
  stage.repo.commit('maintainer', { branch: 'ai/notes/issue-9', files: { 'note.json': '{' } });
  expect((await clone.adopt()).said).toMatch(/1 commit to adopt\n#9 \n +Cannot read note\.json/);
});
