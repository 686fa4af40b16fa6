import { describe, expect, test } from '@jest/globals';
import { done } from '../../support/fake-agent.js';
import { saidOn } from '../../support/stage.js';
import { useStage } from '../../support/use-stage.js';

const CONFLICTING = { 'a.txt': 'theirs\n', 'b.txt': 'new on main\n' };
const BOTH = { 'a.txt': 'ours and theirs\n' };
const resolved = { answer: { text: 'Kept both.' } };
const resolving = (run) => (run.write(BOTH), resolved);

/** A pull request that changes a.txt, and then a commit of `files` on main. */
async function behind(files, yml = '') {
  const stage = await useStage({ yml });
  stage.play = (run) => (run.commit({ 'a.txt': 'ours\n' }), done());
  const { pull } = await stage.openPull();
  const trunk = stage.repo.commit('maintainer', { files });
  stage.play = resolving;
  return { stage, pull, trunk, head: pull.headOid };
}

const parentsOf = (pull) =>
  pull.repository.bare.git(['log', '-1', '--format=%P', pull.headOid]).trim().split(' ');

describe('/oompa update', () => {
  test('merges with git alone where it can, and never by force', async () => {
    const { stage, pull, trunk, head } = await behind({ 'b.txt': 'new on main\n' });
    pull.comment('maintainer', '/oompa update');
    await stage.poll(2);
    expect(stage.runs).toEqual([]);
    expect(parentsOf(pull)).toEqual([head, trunk]);
    expect([pull.read('a.txt'), pull.read('b.txt')]).toEqual(['ours\n', 'new on main\n']);
    expect(stage.github.refUpdates.filter(({ forced }) => forced)).toEqual([]);
    expect(saidOn(pull)).toEqual([expect.stringContaining(pull.headOid.slice(0, 7))]);
  });

  test('says so when there is nothing to merge', async () => {
    const stage = await useStage();
    const { pull } = await stage.openPull();
    pull.comment('maintainer', '/oompa update');
    await stage.poll(2);
    expect(pull.commits()).toHaveLength(1);
    expect(saidOn(pull)).toEqual([expect.stringContaining('already has all of `main`')]);
  });

  test('is needed by default, and has the agent resolve what git cannot', async () => {
    const { stage, pull, trunk, head } = await behind(CONFLICTING);
    pull.comment('stranger', '/oompa update');
    await stage.poll();
    expect(stage.runs).toEqual([]);

    pull.comment('maintainer', '/oompa update');
    await stage.poll(2);
    expect(stage.runs).toMatchObject([{ prompt: expect.stringMatching(/conflict[^]*a\.txt/) }]);
    expect(parentsOf(pull)).toEqual([head, trunk]);
    expect([pull.read('a.txt'), pull.read('b.txt')]).toEqual([BOTH['a.txt'], 'new on main\n']);
    expect(saidOn(pull)).toEqual([expect.stringContaining('Kept both.')]);
  });

  test("merges the pull request's own base, which need not be the default branch", async () => {
    const stage = await useStage();
    stage.repo.commit('maintainer', { branch: 'release', files: { version: '1\n' } });
    const pull = stage.repo.openPull({ head: 'backport', base: 'release', files: BOTH });
    pull.label('maintainer', 'good-for-ai');
    stage.repo.commit('maintainer', { branch: 'release', files: { version: '2\n' } });
    stage.repo.commit('maintainer', { files: { 'b.txt': 'new on main\n' } });
    pull.comment('maintainer', '/oompa update');
    await stage.poll();
    expect([pull.read('version'), pull.read('b.txt')]).toEqual(['2\n', undefined]);
  });
});

describe('with resolve-conflicts set', () => {
  const yml = 'resolve-conflicts: true\n';

  test('a branch that is only behind is left alone', async () => {
    const { stage, pull, head } = await behind({ 'b.txt': 'new on main\n' }, yml);
    await stage.poll();
    expect([pull.headOid, saidOn(pull)]).toEqual([head, []]);
  });

  test('a conflict is resolved once GitHub has worked out that there is one', async () => {
    const { stage, pull } = await behind(CONFLICTING, yml);
    pull.mergeableUnknown = true;
    await stage.poll();
    expect(stage.runs).toEqual([]);

    pull.mergeableUnknown = false;
    await stage.poll(2);
    expect(stage.runs).toHaveLength(1);
    expect(pull.mergeable).toBe('MERGEABLE');
  });

  test('markers that are left go back to the agent', async () => {
    const { stage, pull } = await behind(CONFLICTING, yml);
    stage.play = () => ((stage.play = resolving), resolved);
    await stage.poll();
    expect(stage.runs[1].prompt).toContain('Conflict markers remain in a.txt');
    expect(pull.read('a.txt')).toBe(BOTH['a.txt']);
  });

  test.each([
    ['leaves markers', 'true', /markers remain in a\.txt/],
    ['keeps only our side', 'echo ours > a.txt', /undoes.*a\.txt/],
    ['drops a file of the base', 'echo both > a.txt; rm -f b.txt', /undoes.*b\.txt/],
    ['aborts the merge', 'git merge --abort || true; echo both > a.txt', /undoes.*b\.txt/],
  ])('nothing is pushed for an agent that always %s', async (_, script, reason) => {
    const { stage, pull, head } = await behind(CONFLICTING, yml);
    stage.play = (run) => (run.sh(script), resolved);
    await stage.poll(3);
    expect(stage.runs).toHaveLength(2);
    expect(pull.headOid).toBe(head);
    expect(saidOn(pull)).toEqual([expect.stringMatching(reason)]);
  });

  test('a repair after the merge may not undo the base either', async () => {
    const verify = `verify: ['! grep -q ours a.txt || ! test -e b.txt']\n`;
    const { stage, pull, head } = await behind(CONFLICTING, yml + verify);
    stage.play = (run) => {
      if (!run.isRepair) return resolving(run);
      run.sh('rm -f b.txt');
      return resolved;
    };
    await stage.poll();
    expect(stage.prompts()).toContain('ran the checks');
    expect(pull.headOid === head || pull.read('b.txt') === 'new on main\n').toBe(true);
  });

  test('a commit that a person pushes meanwhile survives', async () => {
    const { stage, pull, trunk } = await behind(CONFLICTING, yml);
    let theirs;
    stage.play = (run) => {
      theirs ??= pull.push('maintainer', { files: { 'c.txt': 'by hand\n' } });
      return resolving(run);
    };
    await stage.poll(2);
    expect(parentsOf(pull)).toEqual([theirs, trunk]);
    expect(pull.read('c.txt')).toBe('by hand\n');
  });
});
