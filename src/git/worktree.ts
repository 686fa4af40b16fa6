import { dirname } from 'node:path';
import { run, type RunOptions } from '../process/run.js';
import type { Sandbox } from '../process/command.js';
import { shorten } from '../text/cut.js';
import { configEnv, entriesOf, GitError, gitIn, type Git } from './git.js';

const OUTPUT_KEPT = 20_000;
/** It has to fit in an argument. */
const MAX_MESSAGE = 10_000;

const UNATTENDED = configEnv({
  'core.hooksPath': '/dev/null',
  'commit.gpgSign': 'false',
  'maintenance.auto': 'false',
});

/** Removes what an interrupted command leaves in git's folder, and a reset does not clear. */
const CLEAR_LEFTOVERS = `clear_leftovers() {
  git rev-parse --git-path index.lock --git-path HEAD.lock --git-path "$1.lock" \\
    --git-path rebase-merge --git-path rebase-apply --git-path sequencer |
    while IFS= read -r path; do rm -rf -- "$path"; done
}`;

/** Takes the branch and the message, and on stdin the files to leave out. */
const COMMIT_ALL = `stage() { git update-ref "$1" HEAD && git symbolic-ref HEAD "$1" && git add --all; }
stage "$1" || { clear_leftovers "$1"; stage "$1"; }
xargs -0 sh -c '[ $# = 0 ] || git rm -rfq --cached --ignore-unmatch -- "$@"' sh
if ! git diff-index --cached --quiet HEAD -- || git rev-parse -q --verify MERGE_HEAD >&2; then
  git commit --quiet --cleanup=whitespace --message "$2" >&2
fi
git rev-parse HEAD`;

/** Takes the branch, the commit, and flags for `git clean`. */
const RESET = `clear_leftovers "$1"
git symbolic-ref HEAD "$1"
git reset --quiet --hard "$2" --
shift 2
git clean -ffdq "$@"`;

export interface ShellResult {
  passed: boolean;
  output: string;
}

export interface SetupOptions extends RunOptions {
  /** Where the commands run, if not at the top of the worktree. */
  cwd?: string;
  /**
   * The repository is a person's own, so its exclude file is not ours to write. What setup made is
   * then kept out of the tree that `commitAll` returns, but not out of the agent's own commits.
   */
  borrowed?: boolean;
}

/** Runs one of a project's command lines, and keeps the end of all that it prints. */
export async function shell(
  sandbox: Sandbox,
  cwd: string,
  line: string,
  options: RunOptions = {},
): Promise<ShellResult> {
  const { exitCode, stdout, stderr, timedOut } = await run(
    sandbox,
    { argv: ['sh', '-c', `exec 2>&1; ${line}`], cwd, network: true },
    { keepLast: OUTPUT_KEPT, ...options },
  );
  const output =
    stdout + stderr + (timedOut ? '\nThe command ran out of time and was stopped.\n' : '');
  return { passed: exitCode === 0 && !timedOut, output: output.slice(-OUTPUT_KEPT) };
}

/** A folder that an agent works in. Nothing here touches it except through the sandbox. */
export class Worktree {
  readonly git: Git;
  private readonly env: Record<string, string>;
  private setupFiles: string[] = [];

  constructor(
    private readonly sandbox: Sandbox,
    readonly path: string,
    readonly branch: string,
  ) {
    // The ceiling keeps a damaged worktree from being taken for a repository around it.
    this.env = { ...UNATTENDED, GIT_CEILING_DIRECTORIES: dirname(path) };
    this.git = gitIn(sandbox, path, this.env);
  }

  /** Checks `commit` out on `branch`, in place of whatever had that path or that name. */
  static async add(
    repository: Git,
    sandbox: Sandbox,
    path: string,
    branch: string,
    commit: string,
  ): Promise<Worktree> {
    const worktree = new Worktree(sandbox, path, branch);
    const add = ['worktree', 'add', '-q', '-f', '-f', '--no-track', '-B', branch, path, commit];
    if ((await repository.attempt(add, { env: UNATTENDED })).exitCode !== 0) {
      await worktree.remove(repository);
      await worktree.erase(await gitPaths(repository, [`${worktree.ref}.lock`]));
      await repository(add, { env: UNATTENDED });
    }
    return worktree;
  }

  /**
   * Prepares a new worktree, and returns the first command that failed. Files that the commands
   * make count as ignored from then on, and their edits to tracked files are undone.
   */
  async setUp(
    commands: string[],
    { cwd = this.path, borrowed = false, ...options }: SetupOptions = {},
  ): Promise<(ShellResult & { command: string }) | undefined> {
    if (commands.length === 0) return undefined;
    try {
      for (const command of commands) {
        const result = await shell(this.sandbox, cwd, command, options);
        if (!result.passed) return { ...result, command };
      }
      return undefined;
    } finally {
      await this.setAsideUntracked(borrowed);
    }
  }

  /** Commits what the agent left, on this worktree's own branch, and returns the new head. */
  async commitAll(message: string): Promise<string> {
    const setupFiles = this.setupFiles.map((file) => `:(literal)${file}\0`).join('');
    return this.steps(COMMIT_ALL, [this.ref, shorten(message, MAX_MESSAGE)], setupFiles);
  }

  /** Puts the worktree on its own branch at `commit`, with nothing else in it but ignored files. */
  async reset(commit: string): Promise<void> {
    const kept = this.setupFiles.map((file) => `--exclude=${ignorePattern(file)}`);
    await this.steps(RESET, [this.ref, commit, ...kept]);
  }

  /** Deletes the folder, in whatever state it is. The branch stays. */
  async remove(repository: Git): Promise<void> {
    const remove = () => repository.attempt(['worktree', 'remove', '-f', '-f', this.path]);
    if ((await remove()).exitCode === 0) return;
    // Git refuses a damaged worktree, but forgets one that is gone.
    await this.erase([this.path]);
    await remove();
  }

  private get ref(): string {
    return `refs/heads/${this.branch}`;
  }

  /** Several git commands in one script, since each start of the sandbox takes longer than they do. */
  private async steps(script: string, args: string[], input?: string): Promise<string> {
    const argv = ['sh', '-ec', `${CLEAR_LEFTOVERS}\n${script}`, 'sh', ...args];
    const ran = await run(this.sandbox, { argv, cwd: this.path, env: this.env }, { input });
    if (ran.exitCode !== 0) throw new GitError([`in ${this.path}`], ran.stderr || ran.stdout);
    return ran.stdout.trim();
  }

  private async setAsideUntracked(borrowed: boolean): Promise<void> {
    await this.git(['reset', '--quiet', '--hard']);
    const files = await untracked(this.git);
    if (borrowed) this.setupFiles = files;
    if (borrowed || files.length === 0) return;
    await this.script(
      'mkdir -p "${1%/*}" && cat >> "$1"',
      await gitPaths(this.git, ['info/exclude']),
      `\n${files.map(ignorePattern).join('\n')}\n`,
    );
  }

  private async erase(paths: string[]): Promise<void> {
    const script = 'rm -rf -- "$@" || { chmod -Rf u+rwX -- "$@"; rm -rf -- "$@"; }';
    await this.script(script, paths);
  }

  private async script(script: string, paths: string[], input?: string): Promise<void> {
    const argv = ['sh', '-c', script, 'sh', ...paths];
    const { exitCode, stderr } = await run(this.sandbox, { argv, cwd: '/' }, { input });
    if (exitCode !== 0) throw new Error(`Could not tidy the worktree ${this.path}: ${stderr}`);
  }
}

/** Files are named one by one where they are few, so that the agent can add others beside them. */
async function untracked(git: Git): Promise<string[]> {
  const list = async (...flags: string[]) => {
    const listed = await git(['ls-files', '-z', '--others', '--exclude-standard', ...flags]);
    return entriesOf(listed);
  };
  const files = await list();
  return files.length <= 1000 ? files : list('--directory', '--no-empty-directory');
}

async function gitPaths(git: Git, names: string[]): Promise<string[]> {
  const asked = names.flatMap((name) => ['--git-path', name]);
  return (await git(['rev-parse', '--path-format=absolute', ...asked])).split('\n');
}

function ignorePattern(file: string): string {
  return `/${file.replace(/[\\*?[ ]/g, '\\$&').replace(/[\r\n]/g, '?')}`;
}
