import { describe, expect, test } from '@jest/globals';
import { authorEnv } from '../../src/git/mirror.js';
import { rewriteCommits } from '../../src/git/rewrite.js';
import { makeRepository } from './repository.js';

const message = 'Fix the widget\n\nIt was wrong.';

async function history() {
  const { git, base, ...repository } = await makeRepository();
  const rewrite = (head, work = {}) =>
    rewriteCommits(git, { base, head, message, trailers: [], ...work });
  const log = async (format, head, from = base) =>
    (await git(['log', '--reverse', `--format=${format}`, `${from}..${head}`])).split('\n');
  return { ...repository, git, base, rewrite, log };
}

describe("the agent's commits", () => {
  test("keep their order and files, in Oompa's name, without the empty ones", async () => {
    const { commit, rewrite, log } = await history();
    const person = authorEnv({ name: 'maintainer', email: 'maintainer@example.com' });
    await commit({ 'a.txt': 'two\n' }, 'Change the first file', person);
    await commit({}, 'Change nothing at all');
    const last = await commit({ 'b.txt': 'new\n' }, 'Add a second file', person);
    const [firstTree, , lastTree] = await log('%T', last);
    expect(await log('%an %cn %T %s', await rewrite(last))).toEqual([
      `Oompa Oompa ${firstTree} Change the first file`,
      `Oompa Oompa ${lastTree} Add a second file`,
    ]);
  });

  test("lose a person's sign-off and a closing line, and gain the given trailers", async () => {
    const { commit, rewrite, log } = await history();
    const text = 'Change the file.\n\nCloses #99\n\nSigned-off-by: maintainer <m@example.com>';
    const trailers = ['Signed-off-by: Oompa <oompa@noreply.invalid>'];
    const lines = await log('%B', await rewrite(await commit({ b: 'new' }, text), { trailers }));
    expect(lines[0]).toBe('Change the file');
    expect(lines.filter((line) => /Signed-off-by|Closes #/.test(line))).toEqual(trailers);
  });

  test('with no message get the subject of the change', async () => {
    const { commit, rewrite, log } = await history();
    expect(await log('%s', await rewrite(await commit({ b: 'new' }, '')))).toEqual([
      'Fix the widget',
    ]);
  });

  test('that undo each other come to nothing', async () => {
    const { commit, rewrite, base } = await history();
    await commit({ b: 'new' });
    expect(await rewrite(await commit({ b: null }))).toBe(base);
  });

  test('that amend a pushed one become one new commit on top of it', async () => {
    const { commit, rewrite, log, worktree, base } = await history();
    const pushed = await commit({ 'a.txt': 'two\n' });
    await worktree.reset(base);
    const amended = await commit({ 'a.txt': 'three\n' });
    const head = await rewrite(amended, { base: pushed });
    expect(await log('%P %T', head, pushed)).toEqual([`${pushed} ${await log('%T', amended)}`]);
  });

  test('can be squashed', async () => {
    const { commit, rewrite, log } = await history();
    await commit({ b: 'new' });
    const head = await rewrite(await commit({ c: 'new' }), { squash: true });
    expect(await log('%s', head)).toEqual(['Fix the widget']);
  });

  test('that make a merge keep both parents, even if no file changes', async () => {
    const { commit, rewrite, log, base } = await history();
    const merging = await commit({});
    expect(await log('%P', await rewrite(base, { merging }), merging)).toEqual([
      `${base} ${merging}`,
    ]);
  });
});
