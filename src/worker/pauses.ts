import type { Logger } from 'pino';
import type { Store } from '../state/store.js';
import type { Secrets } from '../text/redact.js';

export const MODEL = 'model provider';
export const DISK = 'disk';

/** Faults that are no item's own, by what they pause. The log and `oompa status` tell of each. */
export class Pauses {
  constructor(private readonly parts: { store: Store; log: Logger; secrets: Secrets }) {}

  get names(): string[] {
    return Object.keys(this.parts.store.state.pauses);
  }

  has(what: string): boolean {
    return what in this.parts.store.state.pauses;
  }

  /** The log tells of a pause once, and `oompa status` shows its latest cause. */
  begin(what: string, why: string): void {
    const { store, log, secrets } = this.parts;
    if (!this.has(what)) log.error(`Work is paused (${what}): ${why}`);
    store.state.pauses[what] = secrets.redact(why).slice(0, 2000);
  }

  end(what: string): void {
    const { store, log } = this.parts;
    if (this.has(what)) log.info(`Work goes on (${what})`);
    delete store.state.pauses[what];
  }
}
