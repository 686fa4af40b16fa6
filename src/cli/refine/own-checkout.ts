import type { Shell } from '../../process/command.js';
import { gitIn, listRefs, type Author } from '../../git/git.js';

/** What `evolve` needs to know of the repository that a person stands in. */
export interface Checkout {
  top: string;
  /** The `.git` folder that all its worktrees share. */
  gitFolder: string;
  /** The same, unless this is a linked worktree, which has a folder of its own in there. */
  ownGitFolder: string;
  refs: Record<string, string>;
  head: string;
  /** The path from the top to the person's folder. Empty if the head commit has no such folder. */
  subfolder: string;
  hasUncommitted: boolean;
  /** Undefined if git has no name and address here. */
  author: Author | undefined;
}

/** Only reads: even the index, which `git status` would refresh, stays as it is. */
export async function readCheckout(shell: Shell, cwd: string): Promise<Checkout> {
  const git = gitIn(shell, cwd, { GIT_OPTIONAL_LOCKS: '0' });
  const [place, head, folder, status, identity] = await Promise.all([
    git.attempt([
      'rev-parse',
      '--show-toplevel',
      '--show-prefix',
      '--path-format=absolute',
      '--git-common-dir',
      '--git-dir',
    ]),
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
  const [top = '', prefix = '', gitFolder = '', ownGitFolder = ''] = place.stdout.split('\n');
  const [, name, email = ''] = /^(.*) <(.*)>/.exec(identity.stdout) ?? [];
  return {
    top,
    gitFolder,
    ownGitFolder,
    refs: await listRefs(git, 'refs/heads', 'refs/remotes', 'refs/tags'),
    head: head.stdout.trim(),
    subfolder: folder.exitCode === 0 ? prefix : '',
    hasUncommitted: status.stdout !== '',
    author: name ? { name, email } : undefined,
  };
}
