import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { authorEnv, Mirror } from '../git/mirror.js';
import { keyOf, type Item } from '../core/record.js';
import type { Parts } from './services.js';

/** Where things are under `--clone-dir`. */
export class Disk {
  private readonly mirrors = new Map<number, Mirror>();

  constructor(private readonly parts: Parts) {}

  folder(kind: 'jobs' | 'caches' | 'mirrors' | 'logs', name = ''): string {
    return join(this.parts.settings.cloneDir, kind, name);
  }

  async mirror(repositoryId: number): Promise<Mirror> {
    const { gitEnv, github, signal } = this.parts;
    const env = { ...gitEnv, ...authorEnv((await github.self()).author) };
    const mirror =
      this.mirrors.get(repositoryId) ?? new Mirror(this.mirrorPath(repositoryId), env, signal);
    this.mirrors.set(repositoryId, mirror);
    return mirror.open();
  }

  /** Removes an item's clone, worktree and sessions, and lets go of its commits. */
  async clear(item: Item): Promise<void> {
    await this.parts.isolation.remove(this.folder('jobs', keyOf(item)));
    item.workedAt = item.session = item.change = undefined;
    if (existsSync(this.mirrorPath(item.repository.id))) {
      await (await this.mirror(item.repository.id)).deleteRefs(refOf(item, ''));
    }
  }

  private mirrorPath(repositoryId: number): string {
    return this.folder('mirrors', `${repositoryId}.git`);
  }
}

/** A ref in the mirror that keeps one of an item's commits. */
export const refOf = ({ number }: Item, name: string) => `refs/items/${number}/${name}`;
