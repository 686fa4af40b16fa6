import { existsSync } from 'node:fs';
import { mkdir, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import PQueue from 'p-queue';
import { ActionError } from '../core/failures.js';
import { localShell } from '../process/unconfined.js';
import { configEnv, gitIn, hasCommit, isAncestor, listRefs, type Author, type Git } from './git.js';
import { outlastLag } from './lag.js';
import { readProject, type Project } from './project.js';

export interface Address {
  url: string;
  /** With none, git asks as anyone would. */
  token?(): Promise<string>;
}

/** A branch to move. No `from` means that it must not exist yet, and no `to` deletes it. */
export interface Move {
  branch: string;
  from: string | undefined;
  to: string | undefined;
}

export type Pushed = { kind: 'pushed' } | { kind: 'moved' } | { kind: 'refused'; reason: string };

const NETWORK_TIMEOUT_MS = 30 * 60_000;

/** What git says of a token that its server has not heard of yet. */
const UNKNOWN_TOKEN =
  /repository (?:'.*' )?not found|HTTP 404|error: 404|Invalid username or token/i;

const CONFIG = {
  // Jobs borrow these objects, so only `compact` may remove any.
  'gc.auto': '0',
  'maintenance.auto': 'false',
  // An agent with a uid of its own must be able to read them.
  'core.sharedRepository': '0644',
  // Git unpacks a small fetch object by object, so a kill could leave a commit without its files.
  'fetch.unpackLimit': '1',
  'core.fsync': 'committed',
  'http.lowSpeedLimit': '1',
  'http.lowSpeedTime': '120',
};

/** For an address that a repository's files name. It must not lead to ssh, or to this host's files. */
const HTTP_ONLY = {
  'protocol.allow': 'never',
  'protocol.https.allow': 'always',
  'protocol.http.allow': 'always',
};

function signedIn(url: string, token: string): Record<string, string> {
  const credential = Buffer.from(`x-access-token:${token}`).toString('base64');
  return { [`http.${url}.extraHeader`]: `Authorization: Basic ${credential}` };
}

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
  private listedTags?: Record<string, string>;
  private opened = false;

  /** `env` is git's whole environment: a PATH, an author, and any proxy or certificates. */
  constructor(
    readonly path: string,
    env: Record<string, string>,
    private readonly signal?: AbortSignal,
  ) {
    this.objects = join(path, 'objects');
    this.git = gitIn(localShell(env), path, {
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
      this.listedTags = undefined;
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
    const found = await hasCommit(this.git, commit);
    if (found) this.known(commit);
    return found;
  }

  /** Points a ref at a commit, which keeps it from being pruned. */
  async keep(ref: string, commit: string): Promise<void> {
    await this.git(['update-ref', ref, commit]);
    this.known(commit);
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
  fetch(remote: Address, ref: string, local: string, { tags = false } = {}) {
    return this.fetches.add(async () => {
      const args = [
        'fetch',
        '--quiet',
        '--no-tags',
        '--no-write-fetch-head',
        '--prune',
        remote.url,
      ];
      const refspecs = [`+${ref}:${local}`, ...(tags ? ['+refs/tags/*:refs/tags/*'] : [])];
      const { exitCode, stderr } = await this.online(remote, [...args, ...refspecs]);
      if (tags) this.listedTags = undefined;
      if (exitCode === 0) return this.known(await this.git(['rev-parse', local]));
      if (/couldn't find remote ref|not our ref/.test(stderr)) return undefined;
      throw remoteError('fetch', stderr);
    });
  }

  /** The tags as of the last fetch that asked for them. */
  async tags(): Promise<Record<string, string>> {
    return (this.listedTags ??= await listRefs(this.git, 'refs/tags'));
  }

  /**
   * Moves a branch forward, and only from where we last saw it. A plain push would not do: after a
   * person has rewound the branch, it would bring back the commits that they dropped.
   */
  async push(remote: Address, { branch, from, to }: Move): Promise<Pushed> {
    if (from && to && !(await this.isAncestor(from, to))) {
      throw new Error(`Refused to push ${to}, which does not build on ${from}`);
    }
    const ref = `refs/heads/${branch}`;
    const args = ['push', '--porcelain', `--force-with-lease=${ref}:${from ?? ''}`, remote.url];
    const { exitCode, stdout, stderr } = await this.online(remote, [...args, `${to ?? ''}:${ref}`]);
    if (exitCode === 0) return { kind: 'pushed' };
    if (stdout.includes('(stale info)')) return { kind: 'moved' };
    const reason = `${stdout}${stderr}`.trim();
    const byRule = /refusing to allow|GH0\d\d|declined|protected branch/;
    if (byRule.test(reason)) return { kind: 'refused', reason };
    throw remoteError('push', reason);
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

  private known(commit: string): string {
    this.present.add(commit);
    return commit;
  }

  private async online(remote: Address, args: string[]) {
    const access = remote.token ? signedIn(remote.url, await remote.token()) : HTTP_ONLY;
    const options = {
      env: configEnv({ ...CONFIG, ...access }),
      timeoutMs: NETWORK_TIMEOUT_MS,
      signal: this.signal,
    };
    // With the same token each time, since another new one would be just as unknown.
    return outlastLag(
      () => this.git.attempt(args, options),
      ({ exitCode, stderr }) => exitCode !== 0 && !!remote.token && UNKNOWN_TOKEN.test(stderr),
      this.signal,
    );
  }
}

/** A 4xx or a rejected ref is GitHub's answer. Anything else may well be the network's doing. */
function remoteError(command: string, output: string): ActionError {
  const refused = /error: 4(?!29|08)\d\d|remote rejected|Permission to|not found|Authentication/;
  const local = /No space left|Disk quota|Read-only file system/.test(output);
  const kind = local ? 'host' : refused.test(output) ? 'refused' : 'passing';
  return new ActionError(kind, `git ${command} failed: ${output.trim()}`);
}
