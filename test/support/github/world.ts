import { Clock } from './clock.js';
import type { Conversation } from './conversation.js';
import type { Post } from './post.js';
import type { Repository } from './repository.js';
import type { Thread } from './review.js';

export type Role = 'none' | 'read' | 'triage' | 'write' | 'maintain' | 'admin';
export type Permissions = Record<string, 'read' | 'write'>;

export interface Account {
  id: number;
  login: string;
  type: 'User' | 'Bot' | 'Organization';
  /** The role in every repository that does not say otherwise. */
  role: Role;
  deleted: boolean;
}

export interface Installation {
  id: number;
  owner: string;
  permissions: Permissions;
  suspended: boolean;
}

export interface RefUpdate {
  repository: string;
  ref: string;
  old: string | null;
  new: string | null;
  by: string;
  forced: boolean;
}

/** A test may change any of these while the stand-in runs. */
export interface Settings {
  maxPageSize: number;
  /** How long new comments, reviews, pull requests, edits and label events stay out of lists. */
  lagMs: number;
  /** Whether `totalCount` includes what the lag still hides. */
  countsAhead: boolean;
  latencyMs: number;
  /** How many of a new installation token's first git requests get "not found". */
  tokenLag?: number;
  /** How many of the first tries to open a pull request from a branch get a 422. */
  branchLag?: number;
  drafts: boolean;
  /** By default the App belongs to the first account that installed it. */
  appOwner?: string;
  /** Replaces GitHub's own hourly limits, for REST and GraphQL alike. */
  hourlyLimit?: number;
}

export interface Options extends Partial<Settings> {
  now?: () => number;
  /** What the App asks for, and what each new installation grants. */
  permissions?: Permissions;
}

const defaultPermissions: Permissions = {
  metadata: 'read',
  contents: 'write',
  issues: 'write',
  pull_requests: 'write',
  checks: 'read',
  statuses: 'read',
  actions: 'read',
};

/** Everything the stand-in knows, apart from what is in git. */
export class World {
  url = '';
  logsUrl = '';
  readonly directory: string;
  readonly clock: Clock;
  readonly settings: Settings;
  readonly createdAt: string;
  readonly app: { id: number; slug: string; clientId: string; permissions: Permissions };
  readonly bot = 'oompa[bot]';
  readonly accounts = new Map<string, Account>();
  readonly installations: Installation[] = [];
  readonly repositories: Repository[] = [];
  /** By lower-case full name, former names included. */
  readonly names = new Map<string, Repository>();
  readonly nodes = new Map<string, Repository | Conversation | Post | Thread>();
  readonly manifests: { code: string; owner?: string; manifest: unknown; used: boolean }[] = [];
  readonly refUpdates: RefUpdate[] = [];
  readonly violations: string[] = [];
  #serial = 1000;

  constructor(directory: string, options: Options) {
    const { now = Date.now, permissions = defaultPermissions, ...settings } = options;
    this.directory = directory;
    this.clock = new Clock(now);
    this.createdAt = this.clock.stamp();
    this.app = { id: 4242, slug: 'oompa', clientId: 'Iv23standin', permissions };
    this.settings = {
      maxPageSize: 100,
      lagMs: 0,
      countsAhead: true,
      latencyMs: 0,
      drafts: true,
      ...settings,
    };
    this.account('maintainer').role = 'write';
    this.account('triager').role = 'triage';
    for (const login of ['stranger', 'Copilot', this.bot]) this.account(login);
  }

  nextId() {
    return ++this.#serial;
  }

  /** Ids of comments, reviews and check runs have outgrown 32 bits on GitHub. */
  nextLargeId() {
    return 3_000_000_000 + this.nextId();
  }

  /** An account comes to exist, with no role, when it is first named. */
  account(login: string, type: Account['type'] = 'User') {
    let account = this.accounts.get(login.toLowerCase());
    if (!account) {
      if (login.endsWith('[bot]') || login === 'Copilot') type = 'Bot';
      account = { id: this.nextId(), login, type, role: 'none', deleted: false };
      this.accounts.set(login.toLowerCase(), account);
    }
    return account;
  }

  installation(owner: string) {
    let installation = this.installations.find((each) => sameName(each.owner, owner));
    if (!installation) {
      const permissions = { ...this.app.permissions };
      installation = { id: this.nextId(), owner, permissions, suspended: false };
      this.installations.push(installation);
    }
    return installation;
  }

  repository(owner: string, name: string) {
    return this.names.get(`${owner}/${name}`.toLowerCase());
  }

  /** When something written now will show in lists. */
  listingTime() {
    return this.settings.lagMs && this.clock.now() + this.settings.lagMs;
  }

  isListed = (item: { listedAt: number }) => item.listedAt <= this.clock.now();
}

export const sameName = (a: string, b: string) => a.toLowerCase() === b.toLowerCase();
