import PQueue from 'p-queue';
import type { Repository } from '../github/repository.js';
import { DAY_MS } from '../core/day.js';
import { keepHouse } from './housekeeping.js';
import { DISK, MODEL } from './pauses.js';
import { PollGroups } from './poll-groups.js';
import { Poller } from './poller.js';
import { assemble, type Parts, type Services } from './services.js';
import { Reconciler } from './reconciler.js';
import { Watcher } from './watcher.js';

const REPOSITORIES_AT_ONCE = 8;
/** Work goes on once the disk has this much room again. */
const ENOUGH_BYTES = 200e6;

/** The whole worker, less the timers. Neither `poll` nor `watch` waits for the work that it finds. */
export class Worker {
  repositories: Repository[] = [];
  private readonly services: Services;
  private readonly reconciler: Reconciler;
  private readonly poller: Poller;
  private readonly groups: PollGroups;
  private readonly watcher: Watcher;
  private readonly requests = new PQueue({ concurrency: REPOSITORIES_AT_ONCE });
  private errors = 0;
  private tidiedAt = -Infinity;

  constructor(parts: Parts) {
    this.services = assemble(parts);
    this.reconciler = new Reconciler(this.services);
    this.poller = new Poller(this.reconciler);
    const { now, settings } = parts;
    this.groups = new PollGroups((group) => this.pollGroup(group), now, settings.pollIntervalMs);
    this.watcher = new Watcher(this.reconciler);
  }

  /** How often something has been left for the next poll. */
  get failures(): number {
    return this.errors + this.reconciler.failures;
  }

  /** Why no poll can succeed until the operator acts, if that is so. */
  get fault(): string | undefined {
    return this.services.github.pauses().find(({ unhealthy }) => unhealthy)?.why;
  }

  async poll(): Promise<void> {
    const { pauses, settings } = this.services;
    await this.attempt('find the repositories', () => this.discover());
    await this.forEach('watch', (repository) => this.watcher.prime(repository));
    if (pauses.has(DISK) && !settings.dryRun)
      await this.attempt('look at the disk', () => this.probeDisk());
    await this.pollRepositories();
    await this.forEach('list the pull requests of', async (repository) => {
      if (this.groups.isAnswering(repository)) await this.poller.recover(repository);
    });
    await this.attempt('save the state', () => this.notePauses());
    if (settings.dryRun) return;
    if (pauses.has(MODEL)) this.beside('probe the model', () => this.probe());
    if (this.services.now() - this.tidiedAt > DAY_MS) {
      this.tidiedAt = this.services.now();
      const served = this.repositories.map(({ id }) => id);
      this.beside('tidy up', () => this.reconciler.alone(() => keepHouse(this.reconciler, served)));
    }
  }

  /** Returns whether so much has changed that a poll is called for. */
  async watch(): Promise<boolean> {
    let overflowed = false;
    await this.forEach('watch', async (repository) => {
      if (await this.watcher.watch(repository)) overflowed = true;
    });
    return overflowed;
  }

  idle(): Promise<void> {
    return this.reconciler.idle();
  }

  /** Call it once the signal has fired. What was under way carries on at the next start. */
  stop(): Promise<void> {
    return this.reconciler.halt();
  }

  private async discover(): Promise<void> {
    const { store, pauses } = this.services;
    const { repositories, complete, isWithdrawn } = await this.services.github.serve();
    this.repositories = repositories;
    if (!complete) this.errors++;
    for (const name of pauses.names.filter((each) => each.includes('/'))) {
      if (complete && !repositories.some(({ fullName }) => fullName === name)) pauses.end(name);
    }
    for (const [key, item] of Object.entries(store.state.items)) {
      if (isWithdrawn(item.repository)) this.reconciler.isMissing(key);
    }
  }

  private pollRepositories(): Promise<void> {
    return this.groups.pollAll(this.repositories);
  }

  private pollGroup(group: Repository[]): Promise<boolean> {
    const names = group.map(({ fullName }) => fullName).join(', ');
    return this.requests.add(() => this.attempt(`poll ${names}`, () => this.poller.poll(group)));
  }

  private async probe(): Promise<void> {
    if (this.services.ledger.dayLeft <= 0) return;
    if (await this.services.provider.probe()) await this.pollRepositories();
  }

  private async probeDisk(): Promise<void> {
    const { executor, pauses } = this.services;
    if ((await executor.freeBytes()) >= ENOUGH_BYTES) pauses.end(DISK);
  }

  private notePauses(): Promise<void> {
    const { github, store, pauses } = this.services;
    const current = [...github.pauses(), ...this.groups.pauses(this.repositories)];
    for (const name of pauses.names.filter((each) => each.startsWith('GitHub '))) {
      if (!current.some(({ what }) => what === name)) pauses.end(name);
    }
    for (const { what, why } of current) pauses.begin(what, why);
    return store.save();
  }

  private mayCall({ connection }: Repository): boolean {
    return connection.pausedUntil <= this.services.now();
  }

  private async forEach(doing: string, work: (repository: Repository) => Promise<void>) {
    await this.requests.addAll(
      this.repositories.map((repository) => async () => {
        if (!this.mayCall(repository)) return;
        await this.attempt(`${doing} ${repository.fullName}`, () => work(repository));
      }),
    );
  }

  private beside(doing: string, work: () => Promise<void>): void {
    void this.reconciler.follow(() => this.attempt(doing, work));
  }

  private async attempt(doing: string, work: () => Promise<void>): Promise<boolean> {
    const { log, signal } = this.services;
    try {
      if (!signal.aborted) await work();
      return true;
    } catch (error) {
      this.errors++;
      if (!signal.aborted) log.warn({ err: error }, `Could not ${doing}`);
      return false;
    }
  }
}
