import { randomBytes } from 'node:crypto';
import { setMaxListeners } from 'node:events';

/**
 * The CLI keeps to its budget by itself, give or take one reply, and the meter's prices are high.
 * The cut-off is for traffic that the CLI knows nothing of, so it leaves room for both.
 */
const cutOffFor = (budgetUsd: number) => 2 * budgetUsd + 2;

/** One run's right to use the model, and what it has spent. */
export class Pass {
  readonly token = `oompa-${randomBytes(24).toString('hex')}`;
  readonly #controller = new AbortController();
  /** Fires when the pass ends or is cut off. */
  readonly signal = this.#controller.signal;
  /** Whether it went far past its budget. */
  cutOff = false;
  /** Why the last request could not be sent on, with advice. The run itself is not told. */
  fault: string | undefined;
  openRequests = 0;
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
    if (this.#spentUsd <= cutOffFor(this.budgetUsd)) return;
    this.cutOff = true;
    this.end();
  }

  /** Makes the token worthless, and cuts the requests that are still open. */
  end(): void {
    this.#controller.abort();
  }
}
