import type { Connection } from '../github/connection.js';
import type { Pause } from '../github/discovery.js';
import { batches, REPOSITORIES_PER_QUERY } from '../github/poll.js';
import type { Repository } from '../github/repository.js';
import { Backoff } from './backoff.js';

/** If this many repositories fail by themselves too, the trouble is taken to be GitHub's. */
const PROBES = 2;

/** Polls some repositories with one query, and says whether that worked. */
type PollGroup = (group: Repository[]) => Promise<boolean>;

/**
 * Chooses which repositories are polled together. A query fails whole, whether one repository is in
 * trouble or all of GitHub is. The first must not stop the others, and the second must not be met
 * with more requests.
 */
export class PollGroups {
  private readonly outages: Backoff<Connection>;
  private readonly troubled: Backoff<number>;
  /** Those whose latest poll worked. */
  private readonly answering = new Set<number>();

  constructor(
    private readonly poll: PollGroup,
    private readonly now: () => number,
    pollMs: number,
  ) {
    this.outages = new Backoff(now, pollMs);
    this.troubled = new Backoff(now, pollMs);
  }

  isAnswering({ id }: Repository): boolean {
    return this.answering.has(id);
  }

  pauses(repositories: Repository[]): Pause[] {
    const failing = repositories.filter(({ connection }) => this.outages.count(connection) > 1);
    return [...new Set(failing.map(({ owner }) => owner))].map((owner) => ({
      what: `GitHub queries for ${owner}`,
      why: 'they keep failing, and are tried again after longer and longer waits',
      unhealthy: false,
    }));
  }

  async pollAll(repositories: Repository[]): Promise<void> {
    const connections = [...new Set(repositories.map(({ connection }) => connection))];
    await Promise.all(
      connections
        .filter((connection) => this.outages.isDue(connection) && !this.isLimited(connection))
        .map((connection) =>
          this.pollInstallation(
            connection,
            repositories.filter((repository) => repository.connection === connection),
          ),
        ),
    );
  }

  private async pollInstallation(connection: Connection, repositories: Repository[]) {
    const strikes = ({ id }: Repository) => this.troubled.count(id);
    const sound = repositories.filter((repository) => strikes(repository) === 0);
    const groups = batches(sound, REPOSITORIES_PER_QUERY);
    const results = await Promise.all(groups.map((group) => this.tryGroup(group)));
    const failed = groups.filter((_, index) => !results[index]);
    // Those that have failed by themselves are polled by themselves, the least suspect first.
    const apart = repositories
      .filter((repository) => strikes(repository) > 0 && !sound.includes(repository))
      .filter(({ id }) => this.troubled.isDue(id))
      .sort((one, other) => strikes(one) - strikes(other));

    let isUp = results.includes(true);
    const tried = new Set(failed.filter(({ length }) => length === 1).flat());
    for (const repository of [...failed.flat(), ...apart]) {
      if (isUp || tried.size >= PROBES || this.isLimited(connection)) break;
      if (tried.has(repository)) continue;
      tried.add(repository);
      isUp = await this.tryGroup([repository]);
    }
    if (this.isLimited(connection) || (!isUp && tried.size === 0)) return;
    this.outages.note(connection, isUp);
    if (!isUp) return;

    const untried = (group: Repository[]) => group.filter((repository) => !tried.has(repository));
    const rest = [...failed.map(untried).flatMap(halves), ...untried(apart).map((each) => [each])];
    for (const group of rest) await this.narrowDown(connection, group);
  }

  /** Halving finds the repository that is in trouble, so that the others go on. */
  private async narrowDown(connection: Connection, group: Repository[]): Promise<void> {
    if (this.isLimited(connection) || (await this.tryGroup(group)) || group.length === 1) return;
    for (const half of halves(group)) await this.narrowDown(connection, half);
  }

  private async tryGroup(group: Repository[]): Promise<boolean> {
    const worked = await this.poll(group);
    for (const { id, connection } of group) {
      if (worked) this.answering.add(id);
      else this.answering.delete(id);
      if (worked || (group.length === 1 && !this.isLimited(connection)))
        this.troubled.note(id, worked);
    }
    return worked;
  }

  private isLimited({ pausedUntil }: Connection): boolean {
    return pausedUntil > this.now();
  }
}

const halves = (group: Repository[]) =>
  group.length > 0 ? batches(group, Math.ceil(group.length / 2)) : [];
