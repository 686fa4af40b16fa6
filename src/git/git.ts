import type { Ran, RunOptions, Shell } from '../process/command.js';

export interface Author {
  name: string;
  email: string;
}

export interface GitOptions extends RunOptions {
  env?: Record<string, string>;
}

/** Git, bound to one folder and one shell. */
export interface Git {
  /** Returns the output without its last newline, and throws if git fails. */
  (args: string[], options?: GitOptions): Promise<string>;
  /** For the commands whose exit code is the answer. */
  attempt(args: string[], options?: GitOptions): Promise<Ran>;
}

export class GitError extends Error {
  constructor(
    args: string[],
    readonly stderr: string,
  ) {
    super(`git ${args[0]} failed: ${stderr.trim()}`);
  }
}

export function gitIn(shell: Shell, cwd: string, baseEnv: Record<string, string> = {}): Git {
  return gitFrom((args, { env, ...options } = {}) =>
    shell({ argv: ['git', ...args], cwd, env: { ...baseEnv, ...env } }, options),
  );
}

export function gitFrom(attempt: Git['attempt']): Git {
  const git = async (args: string[], options?: GitOptions) => {
    const { exitCode, stdout, stderr } = await attempt(args, options);
    if (exitCode !== 0) throw new GitError(args, stderr || stdout);
    return stdout.replace(/\n$/, '');
  };
  return Object.assign(git, { attempt });
}

/** What a command prints with `-z`. */
export const entriesOf = (output: string) => output.split('\0').filter(Boolean);

export async function isAncestor(git: Git, older: string, newer: string): Promise<boolean> {
  return (await git.attempt(['merge-base', '--is-ancestor', older, newer])).exitCode === 0;
}

/** The latest commit that both descend from, if there is one. */
export async function mergeBase(git: Git, one: string, other: string) {
  return (await git.attempt(['merge-base', one, other])).stdout.trim() || undefined;
}

export async function hasCommit(git: Git, commit: string): Promise<boolean> {
  return (await git.attempt(['cat-file', '-e', `${commit}^{commit}`])).exitCode === 0;
}

/** The refs under some prefixes, by full name. */
export async function listRefs(git: Git, ...prefixes: string[]): Promise<Record<string, string>> {
  const lines = await git(['for-each-ref', '--format=%(refname) %(objectname)', ...prefixes]);
  const pairs = lines.split('\n').filter(Boolean);
  return Object.fromEntries(pairs.map((pair) => pair.split(' ') as [string, string]));
}

/** Settings for git as variables, which keeps them out of both files and arguments. */
export function configEnv(config: Record<string, string>): Record<string, string> {
  const entries = Object.entries(config);
  return Object.fromEntries([
    ['GIT_CONFIG_COUNT', String(entries.length)],
    ...entries.flatMap(([key, value], index) => [
      [`GIT_CONFIG_KEY_${index}`, key],
      [`GIT_CONFIG_VALUE_${index}`, value],
    ]),
  ]) as Record<string, string>;
}
