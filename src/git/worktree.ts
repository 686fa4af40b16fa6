import { dirname } from 'node:path';
import { run, type RunOptions } from '../sandbox/run.js';
import type { Sandbox } from '../sandbox/sandbox.js';
import { configEnv, gitIn, type Git } from './git.js';

const OUTPUT_KEPT = 20_000;

const UNATTENDED = configEnv({
  'core.hooksPath': '/dev/null',
  'commit.gpgSign': 'false',
  'maintenance.auto': 'false',
});

/** What an interrupted command leaves in a worktree's git folder, and a reset does not clear. */
const LEFTOVERS = ['index.lock', 'HEAD.lock', 'rebase-merge', 'rebase-apply', 'sequencer'];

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
  private setupFiles: string[] = [];

  constructor(
    private readonly sandbox: Sandbox,
    readonly path: string,
    readonly branch: string,
  ) {
    // The ceiling keeps a damaged worktree from being taken for a repository around it.
    this.git = gitIn(sandbox, path, { ...UNATTENDED, GIT_CEILING_DIRECTORIES: dirname(path) });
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
    await this.stageAll().catch(async () => {
      await this.clearLeftovers();
      await this.stageAll();
    });
    const succeeds = async (...args: string[]) => (await this.git.attempt(args)).exitCode === 0;
    const unchanged = await succeeds('diff-index', '--cached', '--quiet', 'HEAD', '--');
    if (!unchanged || (await succeeds('rev-parse', '--quiet', '--verify', 'MERGE_HEAD'))) {
      await this.git(['commit', '--quiet', '--cleanup=whitespace', '--file=-'], { input: message });
    }
    return this.git(['rev-parse', 'HEAD']);
  }

  /** Puts the worktree on its own branch at `commit`, with nothing else in it but ignored files. */
  async reset(commit: string): Promise<void> {
    await this.clearLeftovers();
    await this.git(['symbolic-ref', 'HEAD', this.ref]);
    await this.git(['reset', '--quiet', '--hard', commit, '--']);
    const kept = this.setupFiles.map((file) => `--exclude=${ignorePattern(file)}`);
    await this.git(['clean', '-ffdq', ...kept]);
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

  private async stageAll(): Promise<void> {
    await this.git(['update-ref', this.ref, 'HEAD']);
    await this.git(['symbolic-ref', 'HEAD', this.ref]);
    await this.git(['add', '--all']);
    if (this.setupFiles.length === 0) return;
    await this.git(
      [
        'rm',
        '-rfq',
        '--cached',
        '--ignore-unmatch',
        '--pathspec-from-file=-',
        '--pathspec-file-nul',
      ],
      { input: this.setupFiles.map((file) => `:(literal)${file}\0`).join('') },
    );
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

  private async clearLeftovers(): Promise<void> {
    await this.erase(await gitPaths(this.git, [...LEFTOVERS, `${this.ref}.lock`]));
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
    return listed.split('\0').filter(Boolean);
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
