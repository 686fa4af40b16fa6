import path from 'node:path';
import { BareRepository, type Files } from './bare.js';
import { Checks } from './checks.js';
import type { Conversation, Opening } from './conversation.js';
import { Issue } from './issue.js';
import type { Timing } from './post.js';
import { Pull, type PullOpening } from './pull.js';
import { sameName, type Role, type World } from './world.js';

export interface RepositoryOptions {
  /** With none, the repository has no commits. By default it has a README. */
  files?: Files;
  defaultBranch?: string;
  private?: boolean;
  /** Open to an enterprise's members, and private to the rest. */
  internal?: boolean;
  installed?: boolean;
}

export interface Change extends Timing {
  files: Files;
  message?: string;
  /** The default branch if left out. A new branch starts from the default branch. */
  branch?: string;
  /** A branch or commit to build on in place of the branch's tip, which makes a force-push. */
  onto?: string;
}

export interface Label {
  id: number;
  name: string;
  color: string;
  description: string | null;
}

export class Repository {
  readonly id: number;
  readonly nodeId: string;
  readonly owner: string;
  readonly defaultBranch: string;
  private: boolean;
  readonly internal: boolean;
  readonly parent?: Repository;
  readonly bare: BareRepository;
  readonly checks: Checks;
  readonly labels: Label[] = [];
  /** Issues and pull requests in order of number, deleted ones included. */
  readonly numbered: Conversation[] = [];
  readonly pulls: Pull[] = [];
  name = '';
  archived = false;
  /** Whether a push is refused if any of its commits adds an AWS key. */
  pushProtection = false;
  installed = false;
  #world: World;
  #roles = new Map<string, Role>();

  constructor(world: World, fullName: string, options: RepositoryOptions, parent?: Repository) {
    const [owner, name] = fullName.split('/');
    const { files = { 'README.md': `# ${name}\n` }, installed = true } = options;
    this.#world = world;
    this.id = world.nextId();
    this.nodeId = `R_${this.id}`;
    this.owner = world.account(owner, 'Organization').login;
    this.defaultBranch = options.defaultBranch ?? 'main';
    this.internal = options.internal ?? false;
    this.private = options.private ?? this.internal;
    this.parent = parent;
    this.checks = new Checks(world);
    const directory = path.join(world.directory, `${this.id}.git`);
    this.bare = new BareRepository(directory, this.defaultBranch, parent?.bare);
    this.rename(name);
    world.repositories.push(this);
    world.nodes.set(this.nodeId, this);
    if (installed) this.install();
    if (Object.keys(files).length > 0) this.commit('maintainer', { files, message: 'Start' });
  }

  get world() {
    return this.#world;
  }

  get fullName() {
    return `${this.owner}/${this.name}`;
  }

  get url() {
    return `${this.world.url}/${this.fullName}`;
  }

  get cloneUrl() {
    return `${this.url}.git`;
  }

  get issues() {
    return this.numbered.filter((item): item is Issue => item instanceof Issue && item.exists);
  }

  openIssue(opening: Opening = {}) {
    return new Issue(this, opening);
  }

  /** With `files`, the author first commits them to the head branch. */
  openPull({ files, ...opening }: PullOpening & { files?: Files }) {
    const { by = 'maintainer', from = this, head, title } = opening;
    if (files) from.commit(by, { branch: head, files, message: title });
    const pull = new Pull(this, opening);
    this.pulls.push(pull);
    return pull;
  }

  fork(by: string, { installed = false } = {}) {
    const { login } = this.world.account(by);
    const options = { files: {}, installed, defaultBranch: this.defaultBranch };
    const fork = new Repository(this.world, `${login}/${this.name}`, options, this);
    fork.bare.setRef(`refs/heads/${this.defaultBranch}`, this.tip());
    return fork;
  }

  findLabel(name: string) {
    return this.labels.find((label) => sameName(label.name, name));
  }

  createLabel(name: string, color = 'ededed', description: string | null = null) {
    const label = { id: this.world.nextId(), name, color, description };
    this.labels.push(label);
    return label;
  }

  tip(branch = this.defaultBranch) {
    return this.bare.ref(`refs/heads/${branch}`);
  }

  branches() {
    return this.bare.branches();
  }

  /** The id behind HEAD, a branch, a full ref name or an object id. */
  resolve(revision: string) {
    if (/^[0-9a-f]{40}$/.test(revision)) return revision;
    return revision === 'HEAD' ? this.tip() : (this.bare.ref(revision) ?? this.tip(revision));
  }

  read(file: string, revision = 'HEAD') {
    return this.bare.object(`${this.resolve(revision)}:${file}`)?.content.toString();
  }

  commit(by: string, change: Change) {
    const { branch = this.defaultBranch, files, message = 'Change some files', onto } = change;
    const parent = onto ? (this.resolve(onto) ?? onto) : (this.tip(branch) ?? this.tip());
    const [oid] = this.bare.write([{ parent, files, message, by, at: this.world.clock.stamp() }]);
    this.push(by, branch, oid, { ...change, fastForward: !onto });
    return oid;
  }

  /** Points a branch at any commit, by force if need be. */
  push(by: string, branch: string, oid?: string, how?: Timing & { fastForward?: boolean }) {
    const ref = `refs/heads/${branch}`;
    const old = this.bare.ref(ref);
    this.bare.setRef(ref, oid);
    this.noteUpdate(by, ref, old, how);
  }

  deleteBranch(by: string, branch: string) {
    this.push(by, branch, undefined);
  }

  /** Records that a ref has left `old`, if it has, and lets its pull requests follow. */
  noteUpdate(by: string, ref: string, old?: string, how?: Timing & { fastForward?: boolean }) {
    const now = this.bare.ref(ref);
    if (now === old) return;
    const forced = !!old && !!now && !how?.fastForward && !this.bare.isAncestor(old, now);
    const update = {
      repository: this.fullName,
      ref,
      old: old ?? null,
      new: now ?? null,
      by,
      forced,
    };
    this.world.refUpdates.push(update);
    for (const pull of [...this.pulls, ...(this.parent?.pulls ?? [])]) {
      const isHead = pull.headRepository === this && ref === `refs/heads/${pull.head}`;
      if (isHead && pull.state === 'open') pull.follow(update, how);
    }
  }

  roleOf(login: string): Role {
    if (sameName(login, this.owner)) return 'admin';
    const role = this.#roles.get(login.toLowerCase()) ?? this.world.account(login).role;
    return role === 'none' && !this.private ? 'read' : role;
  }

  setRole(login: string, role: Role) {
    this.#roles.set(this.world.account(login).login.toLowerCase(), role);
  }

  rename(name: string) {
    this.name = name;
    this.world.names.set(this.fullName.toLowerCase(), this);
  }

  archive() {
    this.archived = true;
  }

  install() {
    this.world.installation(this.owner);
    this.installed = true;
  }

  uninstall() {
    this.installed = false;
  }
}
