/** The longest wait, in polls. The watch goes on meanwhile. */
const MOST_POLLS = 7;

/** Waits of 1, 3 and then 7 polls, for each thing that has failed three times in a row. */
export class Backoff<Key> {
  private readonly failures = new Map<Key, { count: number; retryAt: number }>();

  constructor(
    private readonly now: () => number,
    private readonly pollMs: number,
  ) {}

  /** Its failures in a row. */
  count(key: Key): number {
    return this.failures.get(key)?.count ?? 0;
  }

  isDue(key: Key): boolean {
    return this.now() >= (this.failures.get(key)?.retryAt ?? -Infinity);
  }

  note(key: Key, succeeded: boolean): void {
    if (succeeded) return void this.failures.delete(key);
    const count = this.count(key);
    const polls = Math.min(2 ** (count - 1) - 1, MOST_POLLS);
    // Half a poll more, since polls are not exactly an interval apart.
    const retryAt = this.now() + (polls > 0 ? (polls + 0.5) * this.pollMs : 0);
    this.failures.set(key, { count: count + 1, retryAt });
  }
}
