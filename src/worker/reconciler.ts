import { DAY_MS } from '../core/day.js';
import { itemKey } from '../core/record.js';
import type { Repository } from '../github/repository.js';
import { apply, removeWorkspace } from './context.js';
import { ItemLoop, type Findings } from './item-loop.js';
import type { Services } from './services.js';

/** GitHub answers "not found" in its outages too, so what it no longer shows is kept this long. */
const MISSING_DAYS = 7;

/** Holds the loop of each item that something is being done about. One at rest takes no memory here. */
export class Reconciler implements Findings {
  /** How many loops have met an error. */
  failures = 0;
  private readonly loops = new Map<string, ItemLoop>();
  private readonly chores = new Set<Promise<unknown>>();

  constructor(readonly services: Services) {}

  /** Runs `work` once the items now being looked at are done, and while no other takes a slot. */
  async alone(work: () => Promise<void>): Promise<void> {
    const { slots, baseChecks } = this.services;
    await Promise.all([...this.loops.values()].map((loop) => loop.idle()));
    await slots.alone(() => baseChecks.idle().then(work));
  }

  isBusy(key: string): boolean {
    return this.loops.has(key);
  }

  /** Looks at an item. Resolves when all that this led to is done, to whether it is now at rest. */
  wake(repository: Repository, number: number): Promise<boolean> {
    const key = itemKey(repository.id, number);
    const loop = this.loops.get(key) ?? new ItemLoop(this.services, this, repository, number);
    this.loops.set(key, loop);
    loop.cache.repository = repository;
    if (!this.services.signal.aborted) loop.wake();
    return this.follow(async () => {
      await loop.idle();
      if (this.loops.get(key) === loop && !loop.active) {
        this.loops.delete(key);
        if (loop.failed) this.failures++;
      }
      return loop.resting;
    });
  }

  isPartOf(repository: Repository, number: number): void {
    void this.wake(repository, number);
  }

  /** Stops the work on an item that GitHub does not show, and forgets it if that lasts. */
  isMissing(key: string): void {
    const { services } = this;
    const { store, log, now, settings } = services;
    const item = store.state.items[key];
    if (!item) return;
    const name = `${item.repository.name}#${item.number}`;
    const keep = async () => {
      log.info(`${name} is gone or out of reach. It is kept for ${MISSING_DAYS} days`);
      await this.loops.get(key)?.halt();
      const waiting = `GitHub does not show it; it is forgotten after ${MISSING_DAYS} days of that`;
      apply(services, key, { type: 'went-missing', at: now() });
      apply(services, key, { type: 'looked', waiting });
    };
    const drop = async () => {
      log.info(`${settings.dryRun ? 'Would drop' : 'Dropping'} ${name}, which is still not there`);
      if (settings.dryRun) return;
      await removeWorkspace(services, item);
      store.setItem(key, undefined);
    };
    const { missingSince } = item;
    if (missingSince !== undefined && now() - missingSince < MISSING_DAYS * DAY_MS) return;
    void this.follow(() =>
      (missingSince === undefined ? keep() : drop()).then(() => store.save()),
    ).catch((error: unknown) => log.warn({ err: error }, `Could not put ${name} aside`));
  }

  async idle(): Promise<void> {
    do {
      await Promise.allSettled(this.chores);
      await this.services.baseChecks.idle();
    } while (this.chores.size > 0);
  }

  async halt(): Promise<void> {
    await Promise.all([...this.loops.values()].map((loop) => loop.halt()));
    await this.services.baseChecks.halt();
    await this.idle();
  }

  /** Work that nobody awaits, but that `idle` must wait for. */
  follow<T>(work: () => Promise<T>): Promise<T> {
    const chore = work().finally(() => this.chores.delete(chore));
    this.chores.add(chore);
    return chore;
  }
}
