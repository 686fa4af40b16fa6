import { GitError, type Git } from './git.js';

/** Twice what one push may hold, since files that the agent added and removed again are in it. */
export const MAX_PACK_MB = 200;

/** Takes in a job's objects, unless one is malformed or points at one that is missing. */
export async function importPack(git: Git, pack: Buffer, head: string): Promise<void> {
  if (!/^[0-9a-f]{40,64}$/.test(head)) throw new GitError(['rev-parse'], 'It named no commit.');
  await git(['index-pack', '--strict', '--stdin'], { input: pack });
  await git(['cat-file', '-e', `${head}^{commit}`]);
}
