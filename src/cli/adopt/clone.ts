import { execFile } from 'node:child_process';
import { gitFrom, type Git, type GitOptions } from '../../git/git.js';
import type { Ran } from '../../process/command.js';

const MAX_OUTPUT_BYTES = 64e6;

/**
 * Git in a person's own clone. Unlike `gitIn` it keeps their terminal and spares the agents that it
 * starts, since fetching and signing may ask for a passphrase.
 */
export async function openClone(cwd: string, ownEnv: Record<string, string>): Promise<Git> {
  const attempt = (args: string[], { env, input }: GitOptions = {}) =>
    new Promise<Ran>((resolve, reject) => {
      const options = { cwd, env: { ...ownEnv, ...env }, maxBuffer: MAX_OUTPUT_BYTES };
      const child = execFile('git', args, options, (error, stdout, stderr) => {
        if (typeof error?.code === 'string') {
          reject(new Error(`Could not run git ${args[0]}: ${error.message}`));
        } else resolve({ exitCode: child.exitCode, stdout, stderr, timedOut: false });
      });
      child.stdin?.on('error', () => {}).end(input);
    });
  const { exitCode, stderr } = await attempt(['rev-parse', '--git-dir']);
  if (exitCode !== 0) throw new Error(`Run oompa adopt in your clone of the project.\n${stderr}`);
  return gitFrom(attempt);
}

export const linesOf = (output: string) => output.split('\n').filter(Boolean);

/** The lines that a command prints, for one that fails when it has nothing to say. */
export async function lookUp(git: Git, args: string[]): Promise<string[]> {
  const { exitCode, stdout } = await git.attempt(args);
  return exitCode === 0 ? linesOf(stdout) : [];
}

/** Moves no ref but those that `refspec` names, and leaves FETCH_HEAD alone. */
export async function fetchRefs(git: Git, remote: string, refspec: string): Promise<void> {
  const only = ['--refmap=', '--no-tags', '--no-recurse-submodules', '--no-write-fetch-head'];
  await git(['fetch', '--quiet', '--prune', ...only, '--', remote, refspec]);
}

/** Fetches one ref as `keptAs`, and returns its commit. */
export async function fetchCommit(git: Git, remote: string, ref: string, keptAs: string) {
  if ((await git.attempt(['check-ref-format', ref])).exitCode !== 0) {
    throw new Error(`The note names ${ref}, which cannot be a branch.`);
  }
  await fetchRefs(git, remote, `+${ref}:refs/oompa/${keptAs}`);
  return git(['rev-parse', '--verify', `refs/oompa/${keptAs}`]);
}
