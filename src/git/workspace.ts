import { join } from 'node:path';
import { run } from '../process/run.js';
import type { Sandbox } from '../process/command.js';
import { gitIn, type Git } from './git.js';
import type { Author, Mirror } from './mirror.js';
import { Worktree } from './worktree.js';

const MAKE_CLONE = `set -e
chmod -Rf u+rwX "$1" "$2" || true
rm -rf "$1" "$2"
git init --quiet --bare --template= "$1"
echo "$3" > "$1/objects/info/alternates"
git -C "$1" config user.name "$4"
git -C "$1" config user.email "$5"`;

/**
 * The agent's side of git for one item: a small clone that borrows the mirror's objects, and its
 * worktree. The agent can plant anything there, so every command runs in the sandbox.
 */
export class Workspace {
  readonly clone: Git;
  readonly worktree: Worktree;
  private readonly clonePath: string;

  constructor(
    private readonly sandbox: Sandbox,
    private readonly mirror: Mirror,
    private readonly directory: string,
    branch: string,
  ) {
    this.clonePath = join(directory, 'clone.git');
    this.clone = gitIn(sandbox, directory, { GIT_DIR: this.clonePath });
    this.worktree = new Worktree(sandbox, join(directory, 'worktree'), branch);
  }

  /** Makes both anew, in place of whatever is there. */
  async build(commit: string, { name, email }: Author): Promise<void> {
    const { path, branch } = this.worktree;
    const argv = ['sh', '-c', MAKE_CLONE, 'sh', this.clonePath, path, this.mirror.objects];
    const made = await run(this.sandbox, { argv: [...argv, name, email], cwd: this.directory });
    if (made.exitCode !== 0) throw new Error(`Could not make ${this.clonePath}: ${made.stderr}`);
    await Worktree.add(this.clone, this.sandbox, path, branch, commit);
  }

  /** Where the worktree stands, or undefined if it is missing or damaged. */
  async inspect(): Promise<{ head: string; clean: boolean } | undefined> {
    const { stdout, exitCode } = await this.worktree.git.attempt([
      '--no-optional-locks',
      'status',
      '--porcelain=v2',
      '--branch',
    ]);
    const head = /^# branch\.oid ([0-9a-f]+)$/m.exec(stdout)?.[1];
    return exitCode === 0 && head ? { head, clean: !/^[^#\n]/m.test(stdout) } : undefined;
  }

  /** Lets the agent compare its work with `origin/<branch>`. */
  async showTrunk({ branch, commit }: { branch: string; commit: string }): Promise<void> {
    await this.clone.attempt(['update-ref', `refs/remotes/origin/${branch}`, commit]);
  }

  /** Commits what the agent left, and copies the branch to `ref` in the mirror. */
  async collect(message: string, ref: string): Promise<string> {
    await this.worktree.commitAll(message);
    const uploadPack = this.sandbox.confine({ argv: ['git', 'upload-pack'], cwd: this.directory });
    return this.mirror.collect(uploadPack, this.clonePath, this.worktree.branch, ref);
  }
}
