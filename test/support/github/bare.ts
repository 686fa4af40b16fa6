import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { LooseObjects, type GitObject } from './loose-objects.js';

/** Paths and their new content; null deletes. */
export type Files = Record<string, string | Uint8Array | null>;

export interface NewCommit {
  parent?: string;
  files: Files;
  message: string;
  by: string;
  at: string;
}

export const gitEnvironment = {
  PATH: process.env.PATH,
  GIT_CONFIG_NOSYSTEM: '1',
  GIT_CONFIG_GLOBAL: '/dev/null',
  LC_ALL: 'C',
};

// Nothing ever packs the refs, so each one can be read as a file, without starting git.
const config = `[core]
bare = true
fsync = none
[gc]
auto = 0
[receive]
autogc = false
hideRefs = refs/pull
denyDeleteCurrent = refuse
[uploadpack]
allowFilter = true
allowAnySHA1InWant = true
`;

/** A real bare repository. Answers that depend only on object ids are cached. */
export class BareRepository {
  readonly directory: string;
  #loose: LooseObjects;
  #objects = new Map<string, GitObject>();
  #missingPaths = new Set<string>();
  #mergeable = new Map<string, boolean>();

  /** A fork shares its parent's objects, as on GitHub. */
  constructor(directory: string, defaultBranch: string, parent?: BareRepository) {
    this.directory = directory;
    fs.mkdirSync(path.join(directory, 'refs/heads'), { recursive: true });
    const objects = path.join(directory, 'objects');
    this.#loose = new LooseObjects(objects);
    if (parent) fs.symlinkSync(path.join(parent.directory, 'objects'), objects);
    else fs.mkdirSync(path.join(objects, 'pack'), { recursive: true });
    fs.writeFileSync(path.join(directory, 'HEAD'), `ref: refs/heads/${defaultBranch}\n`);
    fs.writeFileSync(path.join(directory, 'config'), config);
  }

  run(args: string[], input?: string | Buffer, env = {}) {
    const options = { input, env: { ...gitEnvironment, ...env }, maxBuffer: Infinity };
    const result = spawnSync('git', ['--git-dir', this.directory, ...args], options);
    if (result.status === null) throw result.error ?? new Error(`git ${args[0]} was killed`);
    return result;
  }

  git(args: string[], input?: string | Buffer, env = {}) {
    const { status, stdout, stderr } = this.run(args, input, env);
    if (status !== 0) throw new Error(`git ${args.join(' ')} failed: ${stderr}${stdout}`);
    return stdout.toString();
  }

  ref(name: string) {
    if (!name.startsWith('refs/') || name.includes('..')) return undefined;
    try {
      return fs.readFileSync(path.join(this.directory, name), 'utf8').trim();
    } catch {
      return undefined;
    }
  }

  setRef(name: string, oid: string | undefined) {
    const file = path.join(this.directory, name);
    if (!oid) return fs.rmSync(file);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(`${file}.lock`, `${oid}\n`);
    fs.renameSync(`${file}.lock`, file);
  }

  branches() {
    const names = fs.readdirSync(path.join(this.directory, 'refs/heads'), { recursive: true });
    return names.map(String).filter((name) => this.ref(`refs/heads/${name}`));
  }

  /** Writes any number of commits with one git process, and moves no ref. */
  write(commits: NewCommit[]) {
    const data = (content: string | Uint8Array) => [
      `data ${Buffer.byteLength(content)}\n`,
      content,
      '\n',
    ];
    const stream = commits.flatMap(({ parent, files, message, by, at }) => [
      'commit refs/scratch\nmark :1\n',
      `committer ${by} <${emailOf(by)}> ${Date.parse(at) / 1000} +0000\n`,
      ...data(`${message}\n`),
      parent ? `from ${parent}\n` : '',
      ...Object.entries(files).flatMap(([file, content]) => {
        const name = JSON.stringify(file);
        if (content === null) return [`D ${name}\n`];
        const mode = typeof content === 'string' && content.startsWith('#!') ? 755 : 644;
        return [`M ${mode} inline ${name}\n`, ...data(content)];
      }),
      '\nget-mark :1\nreset refs/scratch\n\n',
    ]);
    const input = Buffer.concat(stream.map((part) => Buffer.from(part)));
    const oids = this.git(['fast-import', '--quiet'], input).trim().split('\n');
    commits.forEach(({ parent }, index) => this.#mergeable.set(`${parent} ${oids[index]}`, true));
    return oids;
  }

  /** `name` is an object id, or a commit id, a colon and a path. */
  object(name: string) {
    if (this.#objects.has(name) || this.#missingPaths.has(name)) return this.#objects.get(name);
    const loose = this.#loose.find(name);
    if (loose !== undefined) return loose ?? undefined;
    const { stdout } = this.run(['cat-file', '--batch'], `${name}\n`);
    const end = stdout.indexOf('\n');
    const [, oid, type] = /^([0-9a-f]{40}) (\w+) \d+$/.exec(stdout.toString('utf8', 0, end)) ?? [];
    if (oid) this.#objects.set(name, { oid, type, content: stdout.subarray(end + 1, -1) });
    else if (name.includes(':')) this.#missingPaths.add(name);
    return this.#objects.get(name);
  }

  isAncestor(older: string, newer: string) {
    return (
      this.#loose.isAncestor(older, newer) ??
      this.run(['merge-base', '--is-ancestor', older, newer]).status === 0
    );
  }

  canMerge(base: string, head: string) {
    if (this.#loose.isAncestor(base, head)) return true;
    const key = `${base} ${head}`;
    if (!this.#mergeable.has(key)) {
      this.#mergeable.set(key, this.run(['merge-tree', '--write-tree', base, head]).status === 0);
    }
    return this.#mergeable.get(key)!;
  }

  /** Writes the merge of `head` into `base`, and throws on a conflict. */
  merge(base: string, head: string, commit: Omit<NewCommit, 'files'> & { squash?: boolean }) {
    const tree = this.git(['merge-tree', '--write-tree', base, head]).trim();
    const parents = commit.squash ? ['-p', base] : ['-p', base, '-p', head];
    const identity = ['AUTHOR', 'COMMITTER'].flatMap((who) => [
      [`GIT_${who}_NAME`, commit.by],
      [`GIT_${who}_EMAIL`, emailOf(commit.by)],
      [`GIT_${who}_DATE`, `@${Date.parse(commit.at) / 1000} +0000`],
    ]);
    const env = Object.fromEntries(identity);
    return this.git(['commit-tree', tree, ...parents], `${commit.message}\n`, env).trim();
  }

  /** The commits of a range, oldest first. */
  log(range: string) {
    const records = this.git(['log', '-z', '--reverse', '--format=%H%n%an%n%ae%n%B', range]);
    return records
      .split('\0')
      .filter(Boolean)
      .map((record) => {
        const [oid, author, email, ...message] = record.split('\n');
        return { oid, author, email, message: message.join('\n').trimEnd() };
      });
  }
}

const emailOf = (login: string) => `${login}@users.noreply.example.com`;
