import { existsSync } from 'node:fs';
import { mkdir, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import PQueue from 'p-queue';
import { shellQuote } from '../process/run.js';
import type { Launch } from '../process/command.js';
import { unconfined } from '../process/unconfined.js';
import { configEnv, GitError, gitIn, isAncestor, type Git } from './git.js';
import { readProject, type Project } from './project.js';

export interface Remote {
  url: string;
  token(): Promise<string>;
}

export interface Author {
  name: string;
  email: string;
}

/** A branch to move. No `from` means that it must not exist yet, and no `to` deletes it. */
export interface Move {
  branch: string;
  from: string | undefined;
  to: string | undefined;
}

export type Pushed = { kind: 'pushed' } | { kind: 'moved' } | { kind: 'refused'; reason: string };

const NETWORK_TIMEOUT_MS = 30 * 60_000;

const CONFIG = {
  // Clones borrow these objects, so only `compact` may remove any.
  'gc.auto': '0',
  'maintenance.auto': 'false',
  // An agent with a uid of its own must be able to read them.
  'core.sharedRepository': '0644',
  'core.fsync': 'committed',
  'http.lowSpeedLimit': '1',
  'http.lowSpeedTime': '120',
};

export function authorEnv({ name, email }: Author): Record<string, string> {
  return {
    GIT_AUTHOR_NAME: name,
    GIT_AUTHOR_EMAIL: email,
    GIT_COMMITTER_NAME: name,
    GIT_COMMITTER_EMAIL: email,
  };
}

/** The worker's own bare copy of a repository: the only place where git runs with a token. */
export class Mirror {
  readonly git: Git;
  readonly objects: string;
  private readonly fetches = new PQueue({ concurrency: 1 });
  private readonly present = new Set<string>();
  private read?: { commit: string; project: Project };
  private opened = false;

  /** `env` is git's whole environment: a PATH, an author, and any proxy or certificates. */
  constructor(
    readonly path: string,
    env: Record<string, string>,
    private readonly signal?: AbortSignal,
  ) {
    this.objects = join(path, 'objects');
    this.git = gitIn(unconfined(env), path, {
      GIT_DIR: path,
      GIT_CONFIG_GLOBAL: '/dev/null',
      GIT_CONFIG_NOSYSTEM: '1',
      GIT_TERMINAL_PROMPT: '0',
      LC_ALL: 'C',
      ...configEnv(CONFIG),
    });
  }

  /** Makes the repository if need be, and clears the locks that a killed worker left in it. */
  async open(): Promise<this> {
    if (this.opened && existsSync(this.objects)) return this;
    await this.fetches.add(async () => {
      if (this.opened && existsSync(this.objects)) return;
      this.present.clear();
      await mkdir(this.path, { recursive: true });
      const files = await readdir(this.path, { recursive: true });
      for (const file of files.filter((name) => name.endsWith('.lock'))) {
        await rm(join(this.path, file), { force: true });
      }
      await this.git(['init', '--quiet', '--bare', '--template=', '--shared=0644']);
      this.opened = true;
    });
    return this;
  }

  async has(commit: string): Promise<boolean> {
    if (this.present.has(commit)) return true;
    const found = (await this.git.attempt(['cat-file', '-e', `${commit}^{commit}`])).exitCode === 0;
    if (found) this.present.add(commit);
    return found;
  }

  async project(commit: string): Promise<Project> {
    if (this.read?.commit !== commit)
      this.read = { commit, project: await readProject(this.git, commit) };
    return this.read.project;
  }

  isAncestor(older: string, newer: string): Promise<boolean> {
    return isAncestor(this.git, older, newer);
  }

  /** Copies a remote ref to `local`, and returns its commit. Undefined if there is no such ref. */
  fetch(remote: Remote, ref: string, local: string): Promise<string | undefined> {
    return this.fetches.add(async () => {
      const args = ['fetch', '--quiet', '--no-tags', '--no-write-fetch-head', remote.url];
      const { exitCode, stderr } = await this.online(remote, [...args, `+${ref}:${local}`]);
      if (exitCode === 0) return this.git(['rev-parse', local]);
      if (stderr.includes("couldn't find remote ref")) return undefined;
      throw new GitError(args, stderr);
    });
  }

  /** Takes a branch from an agent's clone. `uploadPack` serves it from inside the sandbox. */
  async collect(uploadPack: Launch, clone: string, branch: string, local: string): Promise<string> {
    const variables = Object.entries(uploadPack.env).map(([name, value]) => `${name}=${value}`);
    const serve = ['env', '-i', ...variables, ...uploadPack.argv].map(shellQuote).join(' ');
    await this.git(
      [
        'fetch',
        '--quiet',
        '--no-tags',
        '--no-write-fetch-head',
        '--no-recurse-submodules',
        `--upload-pack=${serve}`,
        clone,
        `+refs/heads/${branch}:${local}`,
      ],
      {
        env: configEnv({ ...CONFIG, 'fetch.fsckObjects': 'true' }),
        timeoutMs: NETWORK_TIMEOUT_MS,
        signal: this.signal,
      },
    );
    return this.git(['rev-parse', local]);
  }

  /**
   * Moves a branch forward, and only from where we last saw it. A plain push would not do: after a
   * person has rewound the branch, it would bring back the commits that they dropped.
   */
  async push(remote: Remote, { branch, from, to }: Move): Promise<Pushed> {
    if (from && to && !(await this.isAncestor(from, to))) {
      throw new Error(`Refused to push ${to}, which does not build on ${from}`);
    }
    const ref = `refs/heads/${branch}`;
    const args = ['push', '--porcelain', `--force-with-lease=${ref}:${from ?? ''}`, remote.url];
    const { exitCode, stdout, stderr } = await this.online(remote, [...args, `${to ?? ''}:${ref}`]);
    if (exitCode === 0) return { kind: 'pushed' };
    if (stdout.includes('(stale info)')) return { kind: 'moved' };
    const reason = `${stdout}${stderr}`.trim();
    const byRule = /refusing to allow|GH0\d\d|declined|protected branch|directory file conflict/;
    if (byRule.test(reason)) return { kind: 'refused', reason };
    throw new GitError(args, reason);
  }

  async deleteRefs(prefix: string): Promise<void> {
    const input = await this.git(['for-each-ref', '--format=delete %(refname)', prefix]);
    if (input) await this.git(['update-ref', '--stdin'], { input: `${input}\n` });
  }

  /** Once loose objects pile up, packs them, and drops any that have been unused for three months. */
  async compact(): Promise<void> {
    const when = { 'gc.auto': '1000', 'gc.autoDetach': 'false', 'gc.pruneExpire': '90.days.ago' };
    const options = { env: configEnv({ ...CONFIG, ...when }), signal: this.signal };
    await this.fetches.add(() => this.git(['gc', '--quiet', '--auto'], options));
    this.present.clear();
  }

  private async online(remote: Remote, args: string[]) {
    const credential = Buffer.from(`x-access-token:${await remote.token()}`).toString('base64');
    const header = { [`http.${remote.url}.extraHeader`]: `Authorization: Basic ${credential}` };
    return this.git.attempt(args, {
      env: configEnv({ ...CONFIG, ...header }),
      timeoutMs: NETWORK_TIMEOUT_MS,
      signal: this.signal,
    });
  }
}
