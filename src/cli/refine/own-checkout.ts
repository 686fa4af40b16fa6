import type { Sandbox } from '../../process/command.js';
import { gitIn } from '../../git/git.js';

/** What `evolve` needs to know of the repository that a person stands in. */
export interface Checkout {
  top: string;
  head: string;
  /** The path from the top to the person's folder. Empty if the head commit has no such folder. */
  subfolder: string;
  hasUncommitted: boolean;
  hasIdentity: boolean;
}

/** Only reads: even the index, which `git status` would refresh, stays as it is. */
export async function readCheckout(sandbox: Sandbox, cwd: string): Promise<Checkout> {
  const git = gitIn(sandbox, cwd, { GIT_OPTIONAL_LOCKS: '0' });
  const [place, head, folder, status, identity] = await Promise.all([
    git.attempt(['rev-parse', '--show-toplevel', '--show-prefix']),
    git.attempt(['rev-parse', '--verify', '--quiet', 'HEAD']),
    git.attempt(['cat-file', '-e', 'HEAD:./']),
    git.attempt(['status', '--porcelain']),
    git.attempt(['var', 'GIT_COMMITTER_IDENT']),
  ]);
  if (place.exitCode !== 0) {
    throw new Error(`evolve needs a git repository; loop works anywhere.\n${place.stderr}`);
  }
  if (head.exitCode !== 0) {
    throw new Error('This repository has no commit to start from. Make one, then try again.');
  }
  const [top = '', prefix = ''] = place.stdout.split('\n');
  return {
    top,
    head: head.stdout.trim(),
    subfolder: folder.exitCode === 0 ? prefix : '',
    hasUncommitted: status.stdout !== '',
    hasIdentity: identity.exitCode === 0,
  };
}
