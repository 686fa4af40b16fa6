import {
  Connection,
  credentialsAdvice,
  unlessMissing,
  type ConnectionOptions,
} from './connection.js';
import { everyPage, reachable, type Listed } from './listing.js';
import type { Repository, Self } from './repository.js';
import { howToInstall, noReplyDomain, type AppFacts } from './site.js';

export interface DiscoveryOptions extends ConnectionOptions {
  /** Empty means the account that owns the App. */
  owners: string[];
  repos: string[];
}

export interface Served {
  repositories: Repository[];
  /** False if an account's list could not be read. */
  complete: boolean;
  /** Whether GitHub has said that a repository we would serve is archived or out of reach. */
  isWithdrawn: (repository: { id: number; name: string }) => boolean;
}

/** A reason why GitHub cannot be called now. */
export interface Pause {
  /** Always starts with "GitHub ". */
  what: string;
  why: string;
  /** Whether it lasts until a person mends it. */
  unhealthy: boolean;
}

interface Account {
  connection: Connection;
  repositories: Repository[];
  /** False while its list cannot be read, and the last one stands in. */
  known: boolean;
}

/** Finds out who Oompa is, and which repositories it serves now. */
export class Discovery {
  readonly root: Connection;
  private readonly accounts = new Map<string, Account>();
  private readonly installations = new Map<number, Connection>();
  private identity: { self: Self; owners: string[] } | undefined;
  /** GitHub's words, from when it refuses the credentials until it next accepts a call. */
  private refusal: string | undefined;

  constructor(private readonly options: DiscoveryOptions) {
    this.root = this.connect();
  }

  async self(): Promise<Self> {
    return (await this.identify()).self;
  }

  /** One that can look accounts up, which the App's own cannot. */
  async anyConnection(): Promise<Connection> {
    await this.identify();
    return [...this.accounts.values()][0]?.connection ?? this.root;
  }

  pauses(): Pause[] {
    const { auth, now } = this.options;
    const pauses = [...this.accounts]
      .filter(([, { connection }]) => connection.pausedUntil > now())
      .map(([owner, { connection }]) => ({
        what: `GitHub for ${owner}`,
        why: `rate limited until ${new Date(connection.pausedUntil).toISOString()}`,
        unhealthy: false,
      }));
    if (this.refusal === undefined) return pauses;
    const why = `GitHub refuses them: "${this.refusal}". ${credentialsAdvice(auth)}`;
    return [{ what: 'GitHub credentials', why, unhealthy: true }, ...pauses];
  }

  async serve(): Promise<Served> {
    const { owners } = await this.identify();
    const settled = owners.every((owner) => this.accounts.get(owner)?.known);
    if (!settled) await this.findAccounts(owners);
    await Promise.all([...this.accounts].map(([owner, account]) => this.list(owner, account)));
    const repositories = [...this.accounts.values()].flatMap((account) => account.repositories);
    const isWithdrawn = ({ id, name }: { id: number; name: string }) => {
      const [owner = '', repo = ''] = name.toLowerCase().split('/');
      const wanted = names(owners, owner) && names(this.options.repos, repo);
      const known = this.accounts.get(owner)?.known ?? true;
      return wanted && known && !repositories.some((repository) => repository.id === id);
    };
    const complete = [...this.accounts.values()].every(({ known }) => known);
    return { repositories, complete, isWithdrawn };
  }

  private connect(installationId?: number): Connection {
    const onCredentials = (refusal?: string) => (this.refusal = refusal);
    return new Connection({ ...this.options, onCredentials }, installationId);
  }

  private async identify() {
    if (this.identity) return this.identity;
    const { auth, owners } = this.options;
    const wanted = owners.map((owner) => owner.toLowerCase());
    if (auth.kind === 'token') {
      const { data } = await this.root.read(({ rest }) => rest.users.getAuthenticated());
      // Never the token's owner: that would sign an AI's work with a person's name.
      const author = { name: 'Oompa', email: 'oompa@noreply.invalid' };
      return (this.identity = { self: { login: data.login, bot: false, author }, owners: wanted });
    }
    const { data: app } = await this.root.read(({ rest }) => rest.apps.getAuthenticated());
    if (!app?.slug) throw new Error('GitHub did not say which App this is.');
    if (wanted.length === 0 && 'login' in app.owner) wanted.push(app.owner.login.toLowerCase());
    await this.findAccounts(wanted);
    const missing = wanted
      .filter((owner) => !this.accounts.has(owner))
      .map((owner) => notInstalled(app, owner));
    if (this.accounts.size === 0)
      throw new Error(missing.join('\n') || 'The App is not installed.');
    const name = `${app.slug}[bot]`;
    const { data: bot } = await Promise.any(
      [...this.accounts.values()].map(({ connection }) =>
        connection.read(({ rest }) => rest.users.getByUsername({ username: name })),
      ),
    ).catch(({ errors }: AggregateError) => Promise.reject(errors[0] as Error));
    for (const text of missing) this.options.log.warn(text);
    const author = { name, email: `${bot.id}+${name}@${noReplyDomain(this.options.apiUrl)}` };
    return (this.identity = { self: { login: app.slug, bot: true, author }, owners: wanted });
  }

  private async findAccounts(owners: string[]): Promise<void> {
    const found = new Map<string, Connection>();
    if (this.options.auth.kind === 'token') {
      for (const owner of owners) found.set(owner, this.root);
    } else {
      const installations = await everyPage(this.root, ({ rest }, page) =>
        rest.apps.listInstallations(page),
      );
      for (const { id, account } of installations) {
        const owner = account?.login?.toLowerCase();
        if (!owner || !names(owners, owner)) continue;
        const connection = this.installations.get(id) ?? this.connect(id);
        this.installations.set(id, connection);
        found.set(owner, connection);
      }
    }
    for (const owner of this.accounts.keys()) if (!found.has(owner)) this.accounts.delete(owner);
    for (const [owner, connection] of found) {
      if (this.accounts.get(owner)?.connection === connection) continue;
      this.accounts.set(owner, { connection, repositories: [], known: false });
    }
  }

  private async list(owner: string, account: Account): Promise<void> {
    const { connection } = account;
    try {
      account.repositories = (await this.wanted(owner, connection))
        .filter((listed) => !listed.archived && !listed.disabled)
        .map((listed) => ({
          id: listed.id,
          nodeId: listed.node_id,
          owner: listed.owner.login,
          name: listed.name,
          fullName: listed.full_name,
          cloneUrl: listed.clone_url ?? '',
          isPrivate: listed.private || (listed.visibility ?? 'public') !== 'public',
          fork: listed.fork,
          connection,
        }));
      account.known = true;
    } catch (error) {
      account.known = false;
      if (this.options.signal.aborted) return;
      this.options.log.warn({ err: error }, `Could not list the repositories of ${owner}`);
    }
  }

  private async wanted(owner: string, connection: Connection): Promise<Listed[]> {
    const { auth, repos, log } = this.options;
    if (repos.includes('*')) return reachable(auth.kind, owner, connection);
    const installed = auth.kind === 'app' ? await reachable('app', owner, connection) : undefined;
    const found = new Map<number, Listed>();
    for (const repo of repos) {
      // Asking by name follows a rename.
      const listed =
        installed?.find(({ name }) => names([repo], name)) ??
        (await unlessMissing(connection.read(({ rest }) => rest.repos.get({ owner, repo }))))?.data;
      if (listed && (installed?.some(({ id }) => id === listed.id) ?? true)) {
        found.set(listed.id, listed);
      } else {
        log.warn(`Cannot reach ${owner}/${repo}. Check its name, and that Oompa has access to it.`);
      }
    }
    return [...found.values()];
  }
}

function notInstalled(app: AppFacts, owner: string): string {
  return `The App is not installed on ${owner}. ${howToInstall(app, owner)}`;
}

function names(list: string[], name: string): boolean {
  return list.some((entry) => entry === '*' || entry.toLowerCase() === name.toLowerCase());
}
