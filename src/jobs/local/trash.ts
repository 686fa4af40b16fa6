import { randomUUID } from 'node:crypto';
import { rename } from 'node:fs/promises';
import { join } from 'node:path';

/** Deletes folders in the background, since a checkout or a cache can take seconds to delete. */
export class Trash {
  private readonly removals = new Set<Promise<void>>();

  constructor(
    /** On the same file system as what is thrown away. */
    private readonly folder: string,
    /** Deletes a folder at once, if it exists. */
    readonly remove: (path: string) => Promise<void>,
  ) {}

  /** When this resolves, the path is free to be used again. */
  async add(path: string): Promise<void> {
    const moved = join(this.folder, `trash-${randomUUID()}`);
    try {
      await rename(path, moved);
    } catch (error) {
      // On a full disk, even a new name may find no room.
      return (error as NodeJS.ErrnoException).code === 'ENOENT' ? undefined : this.remove(path);
    }
    // What cannot be deleted now is tried again at the next start.
    const removal = this.remove(moved).catch(() => {});
    this.removals.add(removal);
    void removal.then(() => this.removals.delete(removal));
  }

  async emptied(): Promise<void> {
    await Promise.all(this.removals);
  }
}
