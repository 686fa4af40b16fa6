import { rename } from 'node:fs/promises';
import { Low, Memory, type Adapter } from 'lowdb';
import type { Logger } from 'pino';
import { readState, writeState } from './state-file.js';
import { emptyState, type State } from './state.js';

/** The state, changed in place and then saved. */
export class Store {
  private readonly db: Low<State>;
  private writing: Promise<unknown> = Promise.resolve();
  private next: Promise<void> | undefined;

  constructor(adapter: Adapter<State>, state: State) {
    this.db = new Low(adapter, state);
  }

  /** A read-only store reads the file, and then keeps its changes in memory. */
  static async open(path: string, log: Logger, { readOnly = false } = {}): Promise<Store> {
    const { state, damaged } = await readState(path);
    if (readOnly) return new Store(new Memory(), state ?? emptyState());
    for (const file of damaged) {
      const aside = `${file}.damaged-${Date.now()}`;
      await rename(file, aside);
      const source = state ? 'its backup and GitHub' : 'GitHub';
      log.warn(`${file} is damaged. It is now ${aside}, and the state comes from ${source}.`);
    }
    const file: Adapter<State> = {
      read: async () => (await readState(path)).state ?? null,
      write: (data) => writeState(path, data),
    };
    const store = new Store(file, state ?? emptyState());
    await store.save();
    return store;
  }

  get state(): State {
    return this.db.data;
  }

  /** Resolves once every change so far is on disk. Calls made during a write share the next. */
  save(): Promise<void> {
    if (!this.next) {
      this.next = this.writing.then(() => {
        this.next = undefined;
        return this.db.write();
      });
      this.writing = this.next.catch(() => {});
    }
    return this.next;
  }
}
