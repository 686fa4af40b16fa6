import { rename } from 'node:fs/promises';
import { Low, type Adapter } from 'lowdb';
import type { Logger } from 'pino';
import type { Item } from '../core/record.js';
import { writePrivateFile } from './private-file.js';
import { backupOf, readState, type Reading } from './state-file.js';
import { emptyState, type State } from './state.js';

export interface StoreOptions {
  /** Read the file, and then keep all changes in memory. */
  readOnly?: boolean;
  /** Called before each write. It throws if another worker has taken the state over. */
  assertHeld?: () => void;
}

/** Nothing was saved, so nothing may be done that the state would have to remember. */
export class SaveError extends Error {}

/** The state, changed in memory and then saved. */
export class Store {
  private writing: Promise<unknown> = Promise.resolve();
  private next: Promise<void> | undefined;

  private constructor(private readonly db: Low<State>) {}

  static async open(path: string, log: Logger, options: StoreOptions = {}): Promise<Store> {
    const db = new Low(fileWithBackup(path, log, options), emptyState());
    await db.read();
    await db.write();
    return new Store(db);
  }

  get state(): State {
    return this.db.data;
  }

  /** Replaces an item, or removes it. Nothing is written until `save`. */
  setItem(key: string, item: Item | undefined): void {
    const items: Record<string, Item> = this.state.items;
    if (item) items[key] = item;
    else delete items[key];
  }

  /**
   * Resolves once every change so far is on disk. Calls made during a write share the next one.
   * lowdb's own queue covers a single file, and cannot wait for an fsync.
   */
  save(): Promise<void> {
    if (!this.next) {
      this.next = this.writing.then(() => {
        this.next = undefined;
        return this.db.write().catch((error: Error) => {
          throw new SaveError(error.message, { cause: error.cause });
        });
      });
      this.writing = this.next.catch(() => {});
    }
    return this.next;
  }
}

function fileWithBackup(path: string, log: Logger, options: StoreOptions): Adapter<State> {
  const { readOnly, assertHeld } = options;
  // A power cut can tear the file that is being written, so the one known to be whole goes last.
  let files = [backupOf(path), path];
  return {
    async read() {
      const reading = await readState(path);
      if (reading.source === backupOf(path)) files = [path, backupOf(path)];
      if (!readOnly) {
        assertHeld?.();
        await setAside(reading, log);
      }
      return reading.state ?? null;
    },
    async write(state) {
      if (readOnly) return;
      const text = JSON.stringify(state);
      for (const file of files) {
        assertHeld?.();
        await writePrivateFile(file, text);
      }
    },
  };
}

/** Keeps whatever could not be used, since the next save would write over it. */
async function setAside({ state, source, damaged, invalidItems }: Reading, log: Logger) {
  const asideOf = (file: string) => `${file}.damaged-${Date.now()}`;
  for (const file of damaged) {
    const aside = asideOf(file);
    await rename(file, aside);
    const from = state ? 'its backup and GitHub' : 'GitHub';
    log.warn(`${file} is damaged. It is now ${aside}, and the state comes from ${from}.`);
  }

  const keys = Object.keys(invalidItems);
  if (!source || keys.length === 0) return;
  const aside = asideOf(source);
  await writePrivateFile(aside, JSON.stringify({ items: invalidItems }));
  for (const key of keys) {
    const from = state?.items[key] ? 'the backup' : 'GitHub';
    log.warn(
      `Item ${key} in ${source} is damaged. It is kept in ${aside}, and restored from ${from}.`,
    );
  }
}
