const HOUR_MS = 3_600_000;

// GitHub allows 5,000 GraphQL points and 5,000 REST requests an hour. These figures keep what
// strangers can make one item cost under a twentieth of each.

/** Up to this many points in an hour, an item is read as often as it changes. */
const FREE_POINTS = 100;
/** Beyond that, the wait for each point doubles this often, until it allows 80 points an hour. */
const DOUBLING_POINTS = 8;
const [SHORTEST_WAIT_MS, LONGEST_WAIT_MS] = [500, 45_000];
/** Older pages may be read up to the first figure. Pages of news may hold a stop, so they go on. */
const PAGING_POINTS = { older: 150, news: 165 };
/** The same for permissions: asking again about a stranger, and asking about a new one. */
const LOOKUPS = { again: 50, first: 200 };

/** A sum over the last hour. */
class HourlyCount {
  private entries: { at: number; amount: number }[] = [];

  constructor(private readonly now: () => number) {}

  get total(): number {
    this.entries = this.entries.filter(({ at }) => this.now() - at < HOUR_MS);
    return this.entries.reduce((sum, { amount }) => sum + amount, 0);
  }

  add(amount: number): void {
    this.entries.push({ at: this.now(), amount });
  }

  /** Adds one, if `wanted` more would stay within the limit. */
  take(limit: number, wanted = 1): boolean {
    const fits = this.total + wanted <= limit;
    if (fits) this.add(1);
    return fits;
  }
}

/** What a read came to. `news` changes only with what trusted people and Oompa have done. */
export interface ReadResult {
  points: number;
  fingerprint: string;
  news: string;
}

/** One item's share of GitHub's limits. Anyone can comment, so nobody must be able to use them up. */
export class Allowance {
  private readonly points: HourlyCount;
  private readonly lookups: HourlyCount;
  private last?: ReadResult;
  private nextReadAt = -Infinity;

  constructor(private readonly now: () => number) {
    this.points = new HourlyCount(now);
    this.lookups = new HourlyCount(now);
  }

  /** Whether a change to the item may be read now, or must wait for a later watch or poll. */
  get mayRead(): boolean {
    return this.now() >= this.nextReadAt;
  }

  /** Pays for one page. It refuses to begin what it could not finish: `pagesLeft` of them. */
  takePage(kind: keyof typeof PAGING_POINTS, pagesLeft = 1): boolean {
    return this.points.take(PAGING_POINTS[kind], pagesLeft);
  }

  takeLookup(kind: keyof typeof LOOKUPS): boolean {
    return this.lookups.take(LOOKUPS[kind]);
  }

  /** Counts a read that a change called for and that found nothing, and spaces the next. */
  noteRead(read: ReadResult): void {
    const { last } = this;
    this.last = read;
    if (last?.news !== read.news) return;
    if (last.fingerprint !== read.fingerprint) this.points.add(read.points);
    const over = this.points.total - FREE_POINTS;
    const waitMs = Math.min(LONGEST_WAIT_MS, SHORTEST_WAIT_MS * 2 ** (over / DOUBLING_POINTS));
    if (over > 0) this.nextReadAt = this.now() + read.points * waitMs;
  }
}
