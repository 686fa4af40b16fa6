import type { Repository } from '../github/repository.js';
import { itemKey, type Item } from '../core/record.js';
import { hasDayMoney } from './holds.js';
import { moneyOf } from './services.js';
import type { Trackers } from './trackers.js';

/** Compares each item's pulse with the last that was acted on, and wakes those that differ. */
export class Poller {
  /** The pulses of labelled items that have no record, and need nothing, by repository. */
  private readonly ignored = new Map<number, Map<number, string>>();
  /** Issues with a pull request of ours that are still to be looked at, by repository. */
  private readonly strays = new Map<number, Set<number>>();

  constructor(private readonly trackers: Trackers) {}

  /** The repositories must be of one installation. */
  async poll(repositories: Repository[]): Promise<void> {
    const { github, store, log } = this.trackers.services;
    const { items, pauses } = store.state;
    const tracked = ({ id }: Repository) =>
      Object.values(items).filter((item) => item.repository.id === id);
    for (const polled of await github.poll(repositories, tracked)) {
      const { repository } = polled;
      if ('problem' in polled) {
        if (pauses[repository.fullName] !== polled.problem) {
          log.error(`${repository.fullName} is paused. ${polled.problem}`);
        }
        pauses[repository.fullName] = polled.problem;
        continue;
      }
      delete pauses[repository.fullName];
      for (const item of tracked(repository)) item.repository.name = repository.fullName;
      this.wakeChanged(repository, polled.pulses);
    }
  }

  /** Once for each repository: finds the pull requests that a lost state no longer lists. */
  async recover(repository: Repository): Promise<void> {
    const { github, store } = this.trackers.services;
    const numbers = this.strays.get(repository.id) ?? (await github.issuesWithPulls(repository));
    const strays = new Set(numbers);
    this.strays.set(repository.id, strays);
    for (const number of strays) {
      const key = itemKey(repository.id, number);
      if (store.state.items[key]) strays.delete(number);
      else if (!this.trackers.isBusy(key))
        void this.trackers.wake(repository, number).then((done) => done && strays.delete(number));
    }
  }

  private wakeChanged(repository: Repository, pulses: Map<number, string>): void {
    const before = this.ignored.get(repository.id);
    const ignored = new Map<number, string>();
    this.ignored.set(repository.id, ignored);
    for (const [number, pulse] of pulses) {
      const key = itemKey(repository.id, number);
      const item = this.trackers.services.store.state.items[key];
      if (item) {
        if (this.isDue(item, key, pulse)) void this.trackers.wake(repository, number);
      } else if (before?.get(number) === pulse) {
        ignored.set(number, pulse);
      } else {
        void this.trackers.wake(repository, number).then((resting) => {
          if (resting) ignored.set(number, pulse);
        });
      }
    }
  }

  private isDue({ seen, phase }: Item, key: string, pulse: string): boolean {
    if (seen?.pulse !== pulse) return true;
    if (seen.resting || this.trackers.isBusy(key)) return false;
    // A long queue is not read over and over while nothing in it could start.
    const { services } = this.trackers;
    return phase !== 'queued' || (!services.provider.shut && hasDayMoney(moneyOf(services)));
  }
}
