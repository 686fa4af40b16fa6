import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Git } from './git.js';

/** Whether any `.gitattributes` of a commit gives files to Git LFS. */
export async function usesLfs(git: Git, commit: string): Promise<boolean> {
  const args = ['grep', '--quiet', 'filter=lfs', commit, '--', ':(glob)**/.gitattributes'];
  return (await git.attempt(args)).exitCode === 0;
}

/** Those of the paths that a commit gives to Git LFS. */
export async function inLfs(git: Git, commit: string, paths: string[]): Promise<string[]> {
  if (paths.length === 0 || !(await usesLfs(git, commit))) return [];
  // Before 2.40, git reads a commit's attributes only from an index.
  const folder = await mkdtemp(join(tmpdir(), 'oompa-index-'));
  try {
    const env = { GIT_INDEX_FILE: join(folder, 'index') };
    await git(['read-tree', commit], { env });
    const args = ['check-attr', '--cached', '-z', '--stdin', 'filter'];
    const answers = (await git(args, { env, input: paths.join('\0') })).split('\0');
    return paths.filter((_, index) => answers[index * 3 + 2] === 'lfs');
  } finally {
    await rm(folder, { recursive: true });
  }
}
