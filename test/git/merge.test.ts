import { describe, expect, test } from '@jest/globals';
import { checkMerge } from '../../src/git/merge.js';
import { mergeJob } from '../../src/jobs/git-job.js';
import { jobIn } from '../jobs/job.js';
import { makeRepository } from './repository.js';

const MIDDLE = 'a\nb\nc\nd\n';

/** Starts merging `theirs` into `ours`. `resolve` commits some files, and says what is wrong. */
async function merging(first, ours, theirs) {
  const repository = await makeRepository(first);
  const { reset, git, commit, base } = repository;
  const trunk = await commit(theirs);
  await reset(base);
  const head = await commit(ours);
  const merge = await mergeJob(jobIn(repository, { commit: head }), trunk);
  await git.attempt(['merge', '--no-commit', '--no-ff', trunk]);
  const resolve = async (files) => checkMerge(git, head, merge, await commit(files));
  return { merge, resolve };
}

describe.each(['a.txt', 'with space/é.txt'])('a conflict in %s', (name) => {
  const file = (top, bottom) => ({ [name]: `${top}\n${MIDDLE}${bottom}\n` });
  const conflict = () => merging(file('top', 'old'), file('ours', 'old'), file('theirs', 'new'));

  test('is named, and may be settled with both sides', async () => {
    const { merge, resolve } = await conflict();
    expect(merge.conflicts).toEqual([name]);
    expect(await resolve(file('ours\ntheirs', 'new'))).toBeUndefined();
  });

  test('is not settled by undoing the part that git merged by itself', async () => {
    const { resolve } = await conflict();
    expect(await resolve(file('ours\ntheirs', 'old'))).toContain(`base branch did to ${name}.`);
  });
});

describe('a merge', () => {
  const one = (text) => ({ 'a.txt': `${text}\n` });
  const conflict = (first = {}, theirs = {}) =>
    merging({ ...one('one'), ...first }, one('ours'), { ...one('theirs'), ...theirs });

  test('that git can make has no conflicts', async () => {
    const { merge } = await merging(one('one'), one('ours'), { 'b.txt': 'new\n' });
    expect(merge.conflicts).toEqual([]);
  });

  test("may take the base's side of a conflict", async () => {
    expect(await (await conflict()).resolve(one('theirs'))).toBeUndefined();
  });

  test.each(['<<<<<<< HEAD\nours\ntheirs', 'ours\ntheirs\n>>>>>>> main', 'ours\n=======\ntheirs'])(
    'may not leave the marker in %j',
    async (text) => {
      expect(await (await conflict()).resolve(one(text))).toBe('Conflict markers remain in a.txt.');
    },
  );

  test('may bring lines that only look like markers', async () => {
    const { resolve } = await conflict({}, { 'guide.md': 'Title\n=======\n<<<<<<< HEAD\n' });
    expect(await resolve(one('both'))).toBeUndefined();
  });

  test.each([
    ['a file that the base deleted', 'old\n', null],
    ['a picture that the base replaced', Buffer.of(0, 1), Buffer.of(0, 2)],
  ])('may not bring back %s', async (_, before, after) => {
    const { resolve } = await conflict({ other: before }, { other: after });
    expect(await resolve({ ...one('both'), other: before })).toMatch(/undoes.*other/);
  });

  test('of an edit to a file that we deleted may keep the edited file', async () => {
    const { resolve } = await merging(one('one'), { 'a.txt': null }, one('theirs'));
    expect(await resolve(one('theirs'))).toBeUndefined();
  });

  test('of an edit to a file that we replaced may carry the edit to its new home', async () => {
    const ours = { 'a.txt': null, 'b.txt': `${MIDDLE}one\n` };
    const { resolve } = await merging(one('one'), ours, one('theirs'));
    expect(await resolve({ 'a.txt': null, 'b.txt': `${MIDDLE}theirs\n` })).toBeUndefined();
  });
});
