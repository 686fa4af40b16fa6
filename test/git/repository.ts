import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { gitIn } from '../../src/git/git.js';
import { authorEnv } from '../../src/git/mirror.js';
import { localShell } from '../../src/process/unconfined.js';
import { tempDirectory } from '../support/temp.js';

export const OOMPA = { name: 'Oompa', email: 'oompa@noreply.invalid' };
export const ENV = { PATH: process.env.PATH, ...authorEnv(OOMPA) };

type Files = Record<string, string | Buffer | null>;

/** A repository with one commit, `base`. A file that is null is deleted. */
export async function makeRepository(first: Files = { 'a.txt': 'one\n' }) {
  const path = tempDirectory();
  const git = gitIn(localShell(ENV), path);
  const reset = (to: string) => git(['reset', '--quiet', '--hard', to]);
  const commit = async (files: Files, message = 'Change some files', env = {}) => {
    for (const [name, content] of Object.entries(files)) {
      mkdirSync(dirname(join(path, name)), { recursive: true });
      if (content === null) rmSync(join(path, name), { force: true });
      else writeFileSync(join(path, name), content);
    }
    await git(['add', '--all']);
    const flags = ['--quiet', '--allow-empty', '--allow-empty-message'];
    await git(['commit', ...flags, '--message', message], { env });
    return git(['rev-parse', 'HEAD']);
  };
  await git(['init', '--quiet', '--initial-branch=main']);
  return { reset, git, path, commit, base: await commit(first) };
}
