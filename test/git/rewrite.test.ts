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
    const { commit, rewrite, log, reset, base } = await history();
    const pushed = await commit({ 'a.txt': 'two\n' });
    await reset(base);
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
});

describe('a merge of the base branch', () => {
  /** Commits have the files of `base`, but for those whose names start with `edit`. */
  async function graph(parents: Record<string, string>) {
    const { git, base, commit, rewrite, log } = await history();
    const ids = { base };
    for (const [name, from] of Object.entries(parents)) {
      const older = from.split(' ').map((parent) => ids[parent]);
      const files = name.startsWith('edit') ? await commit({ [name]: '' }) : older[0];
      const args = [...older.flatMap((id) => ['-p', id]), '-m', `Make the commit ${name}`];
      ids[name] = await git(['commit-tree', `${files}^{tree}`, ...args]);
    }
    const merge = ids.main && { commit: ids.main, message: 'Merge the branch main' };
    const head = await rewrite(Object.values(ids).at(-1), { merge });
    const lines = await git([
      'log',
      '--first-parent',
      '--reverse',
      '--format=%s,%P',
      `${base}..${head}`,
    ]);
    const nameOf = (id) => Object.keys(ids).find((name) => ids[name] === id);
    const tree = async (id) => (await log('%T', id, `${id}~`)).at(-1);
    expect(await tree(head)).toBe(await tree(Object.values(ids).at(-1)));
    return lines.split('\n').map((line) => {
      const [subject, from] = line.split(',');
      return [subject, ...from.split(' ').slice(1).map(nameOf)].join(' + ');
    });
  }
  const MERGE = 'Merge the branch main + main';

  test.each([
    ['keeps both parents, even if no file changes', { main: 'base', merge: 'base main' }, [MERGE]],
    [
      'keeps the commits before and after it',
      { main: 'base', edit1: 'base', merge: 'edit1 main', edit2: 'merge' },
      ['Make the commit edit1', MERGE, 'Make the commit edit2'],
    ],
    [
      'may follow a merge of an older commit of that branch',
      { older: 'base', main: 'older', first: 'base older', second: 'first main' },
      ['Merge the branch main + older', MERGE],
    ],
    ['is made of a fast-forward', { main: 'base', edit1: 'main' }, [MERGE]],
    [
      'is turned round if the base branch came first',
      { main: 'base', edit1: 'base', merge: 'main edit1' },
      [MERGE],
    ],
    [
      'takes no other branch along',
      { main: 'base', edit1: 'base', side: 'base edit1', merge: 'side main' },
      [MERGE],
    ],
    [
      'takes no third parent along',
      { main: 'base', edit1: 'base', merge: 'base edit1 main' },
      [MERGE],
    ],
    ['is the only merge that survives', { edit1: 'base', edit2: 'base edit1' }, ['Fix the widget']],
  ])('%s', async (_, parents, line) => {
    expect(await graph(parents)).toEqual(line);
  });
});
