import { dayOf } from '../core/day.js';
import { addUsd } from '../core/reduce.js';
import type { Store } from './store.js';

/** Every dollar passes through here. A run is charged in full up front, and refunded after. */
export class Ledger {
  /** Runs whose unspent part will come back. */
  openRuns = 0;

  constructor(
    private readonly store: Store,
    private readonly dailyUsd: number,
    private readonly now: () => number,
  ) {}

  get dayLeft(): number {
    return this.dailyUsd - (this.store.state.spend[dayOf(this.now())] ?? 0);
  }

  /**
   * Saves the reservation, then runs. If the cost never comes, because of a crash or an error, the
   * whole of it stays charged. The caller saves the settlement, with whatever the run produced.
   */
  async spend<Run extends { costUsd: number | undefined }>(
    reservedUsd: number,
    run: () => Promise<Run>,
    /** Hears each change to the day's spend, so that an item's is saved along with it. */
    onCharge?: (usd: number) => void,
  ): Promise<Run> {
    const day = dayOf(this.now());
    const charge = (usd: number) => {
      const { spend } = this.store.state;
      spend[day] = addUsd(spend[day] ?? 0, usd);
      onCharge?.(usd);
    };
    charge(reservedUsd);
    this.openRuns++;
    try {
      await this.store.save().catch((error: unknown) => {
        charge(-reservedUsd);
        throw error;
      });
      const result = await run();
      charge((result.costUsd ?? reservedUsd) - reservedUsd);
      return result;
    } finally {
      this.openRuns--;
    }
  }
}
