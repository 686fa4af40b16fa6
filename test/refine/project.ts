import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { gitIn } from '../../src/git/git.js';
import { localShell } from '../../src/process/unconfined.js';
import { tempDirectory } from '../support/temp.js';

export function write(folder: string, files: Record<string, string>) {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
}

/** A developer's repository with one commit, and an environment that holds nothing of this machine. */
export function project(files: Record<string, string> = { 'readme.txt': 'hello\n' }) {
  const root = tempDirectory();
  const path = join(root, 'project');
  const env = { PATH: process.env.PATH!, HOME: join(root, 'home'), TMPDIR: join(root, 'tmp') };
  write(env.HOME, { '.gitconfig': '[user]\nname = developer\nemail = developer@example.com\n' });
  mkdirSync(env.TMPDIR);
  write(path, files);
  const git = (...args: string[]) =>
    execFileSync('git', args, { cwd: path, env, encoding: 'utf8', stdio: 'pipe' }).trimEnd();
  git('init', '-b', 'main');
  git('add', '.');
  git('commit', '-m', 'Start the project');
  const shell = localShell(env);
  const branches = () => git('branch', '--format=%(refname:short)').split('\n');
  const base = git('rev-parse', 'HEAD');
  return { root, path, env, git, branches, base, shell, repository: gitIn(shell, path) };
}
