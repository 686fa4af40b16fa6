import type PQueue from 'p-queue';

/** An item's place in the queue for `--max-agents`, and then its hold on one of them. */
export class Slot {
  granted = false;
  /** Resolves when it is granted, or given up. */
  readonly settled: Promise<void>;
  private readonly leave = new AbortController();
  private giveBack = () => {};

  constructor(queue: PQueue, priority: number, onGranted: () => void) {
    this.settled = new Promise((resolve) => {
      const hold = () =>
        new Promise<void>((release) => {
          this.giveBack = release;
          this.granted = true;
          onGranted();
          resolve();
        });
      queue.add(hold, { priority, signal: this.leave.signal }).catch(() => resolve());
    });
  }

  end(): void {
    if (this.granted) this.giveBack();
    else this.leave.abort();
  }
}
