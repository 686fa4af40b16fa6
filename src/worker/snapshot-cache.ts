import { newItem } from '../core/course.js';
import { itemKey, type Item } from '../core/record.js';
import type { Reading, Snapshot } from '../core/snapshot.js';
import type { View } from '../core/view.js';
import type { Repository } from '../github/repository.js';
import { DISK, MODEL } from './pauses.js';
import { mayPostIn, moneyOf, type Services } from './services.js';

const FRESH_MS = 2000;

/** The latest snapshot of one item, and how far it can be relied on. */
export class SnapshotCache {
  readonly key: string;
  private latest?: { snapshot: Snapshot; readAt: number };
  private freshUntil = -Infinity;
  private expiries = 0;

  constructor(
    private readonly services: Services,
    public repository: Repository,
    private readonly number: number,
  ) {
    this.key = itemKey(repository.id, number);
  }

  get item(): Item | undefined {
    return this.services.store.state.items[this.key];
  }

  get stale(): boolean {
    return this.services.now() > this.freshUntil;
  }

  /** For after a job, during which anything may have happened. A read under way is stale too. */
  expire(): void {
    this.freshUntil = -Infinity;
    this.expiries++;
  }

  read(): Promise<Reading> {
    const { services, repository, number } = this;
    return services.reads.add(async () => {
      const [readAt, expiries] = [services.now(), this.expiries];
      const mayPost = mayPostIn(services, repository);
      const reading = await services.github.readItem(repository, number, this.item, mayPost);
      this.latest = reading.kind === 'found' ? { snapshot: reading.snapshot, readAt } : undefined;
      if (expiries === this.expiries) this.freshUntil = services.now() + FRESH_MS;
      return reading;
    });
  }

  /** Undefined unless the last reading found the item. */
  view(busy: boolean): View | undefined {
    const { services, latest, repository } = this;
    if (!latest) return undefined;
    const item =
      this.item ?? newItem({ id: repository.id, name: repository.fullName }, latest.snapshot);
    return {
      ...latest,
      item,
      busy,
      tracked: item === this.item,
      attemptUsed: item.attempt.id in services.store.state.usedAttempts,
      label: services.settings.label,
      now: services.now(),
      money: moneyOf(services),
      paused: { model: services.pauses.has(MODEL), disk: services.pauses.has(DISK) },
    };
  }
}
