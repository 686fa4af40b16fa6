import type { Repository } from '../github/repository.js';
import { itemKey, type Item } from '../core/record.js';
import { hasDayMoney } from '../core/waits.js';
import { MODEL } from './pauses.js';
import { mayPostIn, moneyOf } from './services.js';
import type { Reconciler } from './reconciler.js';

/** Compares each item's fingerprint with the last that was acted on, and wakes those that differ. */
export class Poller {
  /** The fingerprints of labelled items that have no record, and need nothing, by repository. */
  private readonly ignored = new Map<number, Map<number, string>>();
  /** Issues with a pull request of ours that are still to be looked at, by repository. */
  private readonly untrackedPulls = new Map<number, Set<number>>();

  constructor(private readonly reconciler: Reconciler) {}

  /** The repositories must be of one installation. */
  async poll(repositories: Repository[]): Promise<void> {
    const { services } = this.reconciler;
    const { github, store, pauses } = services;
    const tracked = (repository: Repository) => this.tracked(repository);
    const mayPost = (repository: Repository) => mayPostIn(services, repository);
    for (const polled of await github.poll(repositories, { tracked, mayPost })) {
      const { id, fullName } = polled.repository;
      if ('problem' in polled) {
        pauses.begin(fullName, polled.problem);
        continue;
      }
      if (polled.error) pauses.begin(fullName, polled.error);
      else {
        pauses.end(fullName);
        store.state.repositories[id] = { publish: polled.settings.publish };
      }
      this.wakeChanged(polled.repository, polled.fingerprints);
    }
  }

  /** Once for each repository: finds the pull requests that a lost state no longer lists. */
  async recover(repository: Repository): Promise<void> {
    const { github, store } = this.reconciler.services;
    const numbers =
      this.untrackedPulls.get(repository.id) ?? (await github.issuesWithPulls(repository));
    const untrackedPulls = new Set(numbers);
    this.untrackedPulls.set(repository.id, untrackedPulls);
    for (const number of untrackedPulls) {
      const key = itemKey(repository.id, number);
      if (store.state.items[key]) untrackedPulls.delete(number);
      else if (!this.reconciler.isBusy(key))
        void this.reconciler
          .wake(repository, number)
          .then((done) => done && untrackedPulls.delete(number));
    }
  }

  private tracked({ id }: Repository): Item[] {
    const { items } = this.reconciler.services.store.state;
    return Object.values(items).filter((item) => item.repository.id === id);
  }

  private wakeChanged(repository: Repository, fingerprints: Map<number, string>): void {
    const { github, store } = this.reconciler.services;
    // An issue's fingerprint covers its pull request, which may have the label too.
    const followed = new Set(this.tracked(repository).map(({ pull }) => pull?.number));
    const before = this.ignored.get(repository.id);
    const ignored = new Map<number, string>();
    this.ignored.set(repository.id, ignored);
    for (const [number, fingerprint] of fingerprints) {
      const key = itemKey(repository.id, number);
      const item = store.state.items[key];
      if (!github.mayRead(repository, number) || (!item && followed.has(number))) continue;
      if (item) {
        const renamed = item.repository.name !== repository.fullName;
        if (renamed || this.isDue(item, key, fingerprint))
          void this.reconciler.wake(repository, number);
      } else if (before?.get(number) === fingerprint) {
        ignored.set(number, fingerprint);
      } else {
        void this.reconciler.wake(repository, number).then((resting) => {
          if (resting) ignored.set(number, fingerprint);
        });
      }
    }
  }

  private isDue({ seen, phase, failures }: Item, key: string, fingerprint: string): boolean {
    const { services } = this.reconciler;
    if (failures.read && services.now() <= failures.read.retryAt) return false;
    if (seen?.fingerprint !== fingerprint) return true;
    if (seen.resting || this.reconciler.isBusy(key)) return false;
    // A long queue is not read over and over while nothing in it could start.
    return phase !== 'queued' || (!services.pauses.has(MODEL) && hasDayMoney(moneyOf(services)));
  }
}
