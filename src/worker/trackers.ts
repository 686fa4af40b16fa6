import PQueue from 'p-queue';
import type { Repository } from '../github/repository.js';
import { itemKey, keyOf, type Item } from '../core/record.js';
import type { Services } from './services.js';
import { Tracker, type Crew } from './tracker.js';

/** The items that something is being done about. One that is at rest takes no memory here. */
export class Trackers implements Crew {
  readonly turns: PQueue;
  /** How many looks have ended in an error. */
  failures = 0;
  private readonly active = new Map<string, Tracker>();
  private readonly chores = new Set<Promise<unknown>>();

  constructor(readonly services: Services) {
    this.turns = new PQueue({ concurrency: services.settings.maxAgents });
  }

  /** Runs `work` once the items now being looked at are done, and while no other takes a turn. */
  async alone(work: () => Promise<void>): Promise<void> {
    await Promise.all([...this.active.values()].map((tracker) => tracker.idle()));
    this.turns.pause();
    await this.turns
      .onPendingZero()
      .then(work)
      .finally(() => this.turns.start());
  }

  isBusy(key: string): boolean {
    return this.active.has(key);
  }

  /** Looks at an item. Resolves when all that this led to is done, to whether it is now at rest. */
  wake(repository: Repository, number: number): Promise<boolean> {
    const key = itemKey(repository.id, number);
    const tracker = this.active.get(key) ?? new Tracker(this, repository, number);
    this.active.set(key, tracker);
    tracker.lookout.repository = repository;
    if (!this.services.signal.aborted) tracker.wake();
    return this.follow(async () => {
      await tracker.idle();
      if (this.active.get(key) === tracker && !tracker.busy) {
        this.active.delete(key);
        if (tracker.failed) this.failures++;
      }
      return tracker.resting;
    });
  }

  /** Forgets an item that GitHub no longer lets us see. */
  drop(item: Item): Promise<void> {
    const { disk, store, log, settings } = this.services;
    const name = `${item.repository.name}#${item.number}`;
    return this.follow(async () => {
      if (settings.dryRun) return log.info(`Would drop ${name}, which is gone or out of reach`);
      log.info(`Dropping ${name}, which is gone or out of reach`);
      await this.active.get(keyOf(item))?.halt();
      await disk.clear(item);
      delete store.state.items[keyOf(item)];
      await store.save();
    }).catch((error: unknown) => log.warn({ err: error }, `Could not drop ${name}`));
  }

  async idle(): Promise<void> {
    while (this.chores.size > 0) await Promise.allSettled(this.chores);
  }

  async halt(): Promise<void> {
    await Promise.all([...this.active.values()].map((tracker) => tracker.halt()));
    await this.idle();
  }

  /** Work that nobody awaits, but that `idle` must wait for. */
  follow<T>(work: () => Promise<T>): Promise<T> {
    const chore = work().finally(() => this.chores.delete(chore));
    this.chores.add(chore);
    return chore;
  }
}
