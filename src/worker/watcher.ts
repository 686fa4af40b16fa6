import type { Repository } from '../github/repository.js';
import { RECENT_COUNT } from '../github/watch.js';
import type { Reconciler } from './reconciler.js';

/** Spots changes between polls. It only makes the worker quick: the poll alone makes it right. */
export class Watcher {
  /** The recent items of each repository, as last seen. */
  private readonly versions = new Map<number, Map<number, string>>();

  constructor(private readonly reconciler: Reconciler) {}

  /** Notes where a repository stands before its first poll, so that nothing falls between the two. */
  async prime(repository: Repository): Promise<void> {
    if (!this.versions.has(repository.id)) await this.readChanged(repository);
  }

  /** Wakes the items that have changed. Returns whether there may be more than it can see. */
  async watch(repository: Repository): Promise<boolean> {
    const { github, store, settings } = this.reconciler.services;
    const changed = await this.readChanged(repository);
    if (changed.length === 0) return false;
    const { login, bot } = await github.self();
    const items = Object.values(store.state.items).filter(
      (item) => item.repository.id === repository.id,
    );
    const woken = new Set<number>();
    for (const { number, labels, pullAuthor } of changed) {
      const item = items.find((each) => each.number === number || each.pull?.number === number);
      const ours = pullAuthor === (bot ? `${login}[bot]` : login);
      if (!item && !ours && !labels.includes(settings.label.toLowerCase())) continue;
      if (github.mayRead(repository, item?.number ?? number)) woken.add(item?.number ?? number);
      // The next watch finds it changed again.
      else this.versions.get(repository.id)?.delete(number);
    }
    for (const number of woken) void this.reconciler.wake(repository, number);
    return changed.length === RECENT_COUNT;
  }

  private async readChanged(repository: Repository) {
    const recent = await this.reconciler.services.github.readRecent(repository);
    const before = this.versions.get(repository.id);
    this.versions.set(repository.id, new Map(recent.map((item) => [item.number, item.version])));
    return recent.filter(({ number, version }) => before?.get(number) !== version);
  }
}
