import type { Repository } from '../github/repository.js';
import type { Reading, Snapshot } from '../core/snapshot.js';
import { itemKey, type Item } from '../core/record.js';
import { moneyOf, type Services } from './services.js';
import { newItem } from './tasks/begin.js';
import type { View } from './view.js';

const FRESH_MS = 2000;

/** What is known of one item: its latest snapshot, and its record. */
export class Lookout {
  /** When the reading of the snapshot began. */
  readAt = 0;
  private snapshot?: Snapshot;
  private freshUntil = -Infinity;
  private reading: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly services: Services,
    public repository: Repository,
    private readonly number: number,
  ) {}

  get item(): Item | undefined {
    return this.services.store.state.items[itemKey(this.repository.id, this.number)];
  }

  get stale(): boolean {
    return this.services.now() > this.freshUntil;
  }

  /** For after a task that may have changed what GitHub shows. */
  expire(): void {
    this.freshUntil = -Infinity;
  }

  /** One read at a time, so that an older snapshot never replaces a newer one. */
  read(): Promise<Reading> {
    const next = this.reading.then(() => this.services.reads.add(() => this.readNow()));
    this.reading = next.catch(() => {});
    return next;
  }

  /** Undefined unless the last reading found the item. */
  view(running: boolean): View | undefined {
    const { services, snapshot } = this;
    if (!snapshot) return undefined;
    const item = this.item ?? newItem(this.repository, snapshot);
    return {
      snapshot,
      item,
      tracked: item === this.item,
      attemptUsed: item.attempt.id in services.store.state.usedAttempts,
      running,
      label: services.settings.label,
      now: services.now(),
      money: moneyOf(services),
      providerShut: services.provider.shut,
    };
  }

  private async readNow(): Promise<Reading> {
    const { github, now } = this.services;
    const began = now();
    const reading = await github.readItem(this.repository, this.number, this.item);
    this.snapshot = reading.kind === 'found' ? reading.snapshot : undefined;
    this.readAt = began;
    this.freshUntil = now() + FRESH_MS;
    return reading;
  }
}
