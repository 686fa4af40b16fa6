import { randomBytes } from 'node:crypto';
import { EventEmitter, setMaxListeners } from 'node:events';

/** One run's right to use the model, and what it has spent. */
export class Pass {
  readonly token = `oompa-${randomBytes(24).toString('hex')}`;
  readonly #controller = new AbortController();
  /** Fires when the pass ends or is cut off. */
  readonly signal = this.#controller.signal;
  /** Whether it asked for more once its budget was spent. */
  cutOff = false;
  /** Why the last request could not be sent on, with advice. The run itself is not told. */
  fault: string | undefined;
  openRequests = 0;
  /** Emits `data` for each part of a reply. */
  readonly traffic = new EventEmitter();
  #spentUsd = 0;

  constructor(private readonly budgetUsd = Infinity) {
    setMaxListeners(0, this.signal);
  }

  get spentUsd(): number {
    // Corrections can leave a rounding error below zero.
    return Math.max(0, this.#spentUsd);
  }

  charge(usd: number): void {
    this.#spentUsd += usd;
  }

  /** Whether a paid request may begin. One that is under way is never cut for its cost. */
  mayBegin(): boolean {
    this.cutOff ||= this.#spentUsd >= this.budgetUsd;
    return !this.cutOff;
  }

  /** Makes the token worthless, and cuts the requests that are still open. */
  end(): void {
    this.#controller.abort();
  }
}
