/** The longest that new work waits for others that were labelled with it to join the queue. */
const GATHERING_MS = 2000;

export interface Claim {
  /** A higher one goes first. 0 is for new work. */
  priority: number;
  repositoryId: number;
  labelledAt: number;
  /** GitHub's times are in whole seconds, so this settles a tie. */
  number: number;
}

/** An item's place in the queue, and then its hold on a slot. */
export interface Slot {
  readonly granted: boolean;
  /** Resolves when it is granted, or given up. */
  readonly settled: Promise<void>;
  end(): void;
}

/** The queue for `--max-agents`. Repositories take turns, and within one the oldest label goes first. */
export class Slots {
  private readonly waiting = new Map<Claim, () => void>();
  private readonly lastTurn = new Map<number, number>();
  private turns = 0;
  private taken = 0;
  private expected = 0;
  private exclusive?: { onEmpty: () => void };

  constructor(private readonly count: number) {}

  claim(claim: Claim, onGranted: () => void): Slot {
    let settle = () => {};
    const slot = {
      granted: false,
      settled: new Promise<void>((resolve) => (settle = resolve)),
      end: () => {
        if (slot.granted) this.taken--;
        slot.granted = false;
        this.waiting.delete(claim);
        settle();
        this.grant();
      },
    };
    this.waiting.set(claim, () => {
      slot.granted = true;
      onGranted();
      settle();
    });
    this.grant();
    return slot;
  }

  /**
   * Says that an item is being read, and may be about to claim. Otherwise, of ten that are labelled
   * at once, the first to be read would go first. Call the result once that is known.
   */
  expect(): () => void {
    this.expected++;
    let arrived = false;
    const arrive = () => {
      if (arrived) return;
      arrived = true;
      clearTimeout(timer);
      this.expected--;
      this.grant();
    };
    const timer = setTimeout(arrive, GATHERING_MS);
    return arrive;
  }

  /** Runs `work` once every slot is free, and grants none until it is done. */
  async alone(work: () => Promise<void>): Promise<void> {
    await new Promise<void>((onEmpty) => {
      this.exclusive = { onEmpty };
      this.grant();
    });
    await work().finally(() => {
      this.exclusive = undefined;
      this.grant();
    });
  }

  private grant(): void {
    if (this.exclusive) return this.taken === 0 ? this.exclusive.onEmpty() : undefined;
    while (this.taken < this.count) {
      const [next] = [...this.waiting.keys()].sort((one, other) => this.order(one, other));
      if (!next || (next.priority === 0 && this.expected > 0)) return;
      const onGranted = this.waiting.get(next);
      this.waiting.delete(next);
      this.lastTurn.set(next.repositoryId, ++this.turns);
      this.taken++;
      onGranted?.();
    }
  }

  private order(one: Claim, other: Claim): number {
    const turnOf = ({ repositoryId }: Claim) => this.lastTurn.get(repositoryId) ?? 0;
    return (
      other.priority - one.priority ||
      turnOf(one) - turnOf(other) ||
      one.labelledAt - other.labelledAt ||
      one.number - other.number
    );
  }
}
