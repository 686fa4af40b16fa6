import { join } from 'node:path';
import type { Logger } from 'pino';
import { ANY_HOST, isAllowed } from '../gateway/hosts.js';
import type { CheckJob } from '../jobs/check-job.js';
import type { Pipeline } from '../pipeline/pipeline.js';
import { BaseResults, type Result } from './base-results.js';
import { LearntHosts } from './learnt-hosts.js';

/** The part of the time limit that a command gets once it is known to hang. */
const SHARE_FOR_A_HANG = 0.1;

interface Options {
  settings: { cloneDir: string };
  log: Logger;
  now: () => number;
  signal: AbortSignal;
}

/** A commit to compare changes with, and whether it is on the default branch. */
export interface Base {
  commit: string;
  isTrunk: boolean;
  /** The default branch's latest commit. */
  trunk: string;
}

/** A run on a base that goes on beside the agent. */
interface Ahead {
  commit: string;
  abort: AbortController;
  /** Resolves when its `setup` has ended, or with false if it never got that far. */
  setUp: Promise<boolean>;
  done: Promise<void>;
}

type OnSetUp = CheckJob['onSetUp'];

/**
 * How each repository's checks fare without a change. The results are saved by commit. In a private
 * repository, these runs on the default branch also show which hosts its other jobs may reach.
 */
export class BaseChecks {
  readonly folder: string;
  readonly results: BaseResults;
  /** At most one for each repository. */
  private readonly ahead = new Map<number, Ahead>();
  private readonly hosts = new Map<number, Promise<LearntHosts>>();

  constructor(private readonly options: Options) {
    this.folder = join(options.settings.cloneDir, 'checks');
    this.results = new BaseResults(this.folder, options.now);
  }

  /** Starts on a base beside the agent, so that the result is there if the change's checks fail. */
  async startAhead(pipeline: Pipeline, wanted: Base): Promise<void> {
    const { repository, setup, verify, network } = pipeline.options;
    const base = (await this.knowsNoHosts(pipeline)) ? onTrunk(wanted) : wanted;
    // With no checks, the run is still worth it for the cache that its setup fills.
    const useless = verify.length === 0 && (setup.length === 0 || !base.isTrunk);
    if (useless || (await this.saved(pipeline, base)) || this.options.signal.aborted) return;
    const running = this.ahead.get(repository.id) ?? this.launch(pipeline, base);
    if (!network || !base.isTrunk || setup.length === 0) return;
    // The agent's own `setup` comes next, and needs the hosts that this one reaches.
    if (running.commit === base.commit && (await waitFor(running, running.setUp, pipeline))) return;
    await this.checkBase(pipeline.with({ verify: [] }), base);
  }

  /** Ends a run whose servers could take the ports that the checks on a change need. */
  async freePorts(pipeline: Pipeline): Promise<void> {
    const { executor, repository } = pipeline.options;
    const running = this.ahead.get(repository.id);
    if (!running || !executor.sharesPorts) return;
    // A first run that was cut short would only start from an empty cache again.
    if (!(await this.knowsNoHosts(pipeline))) running.abort.abort();
    await waitFor(running, running.done, pipeline);
  }

  async resultsAt(pipeline: Pipeline, base: Base): Promise<Result[]> {
    const running = this.ahead.get(pipeline.options.repository.id);
    if (running && !(await this.saved(pipeline, base)))
      await waitFor(running, running.done, pipeline);
    return (await this.saved(pipeline, base)) ?? this.run(pipeline, base, { keepFailures: true });
  }

  learntHosts(repositoryId: number): Promise<LearntHosts> {
    const hosts = this.hosts.get(repositoryId) ?? LearntHosts.open(this.folder, repositoryId);
    this.hosts.set(repositoryId, hosts);
    return hosts;
  }

  /** A change's checks may get to a host before the default branch's do. Waits to see if they did. */
  async learnsRefusedHost(pipeline: Pipeline, base: Base, results: Result[]): Promise<boolean> {
    const { network } = pipeline.options;
    const refused = results.flatMap(({ refusedHosts = [] }) => refusedHosts);
    if (!network || refused.length === 0) return false;
    await this.resultsAt(pipeline, onTrunk(base));
    return refused.some((host) => isAllowed(network.allowed(), host));
  }

  /** Runs the checks on a commit. One that hung on a base within the last day is stopped early. */
  async check(
    pipeline: Pipeline,
    commit: string,
    how: Pick<CheckJob, 'fillsCache' | 'coldCache' | 'onSetUp'> = {},
  ): Promise<Result[]> {
    const hangs = await this.results.recentHangs(pipeline);
    const limitMs = (pipeline.options.timeoutMs ?? 0) * SHARE_FOR_A_HANG;
    const limitsMs = Object.fromEntries([...hangs.keys()].map((command) => [command, limitMs]));
    const results = await pipeline.check(commit, { ...how, limitsMs });
    return results.map((result) => {
      const hungAt = result.timedOut && hangs.get(result.command)?.commit;
      return hungAt ? { ...result, hungAt } : result;
    });
  }

  async idle(): Promise<void> {
    await Promise.all([...this.ahead.values()].map(({ done }) => done));
  }

  halt(): Promise<void> {
    for (const { abort } of this.ahead.values()) abort.abort();
    return this.idle();
  }

  private launch(pipeline: Pipeline, base: Base): Ahead {
    const { repository, executor } = pipeline.options;
    const abort = new AbortController();
    const quiet = pipeline.with({ signal: abort.signal, onEvent: () => {} });
    let endSetUp: (hasEnded: boolean) => void;
    const setUp = new Promise<boolean>((resolve) => (endSetUp = resolve));
    // Where jobs share ports, the agent's own tests could be what made it fail.
    const how = { keepFailures: !executor.sharesPorts, onSetUp: () => endSetUp(true) };
    const done = this.run(quiet, base, how)
      .then(
        () => {},
        (err: unknown) => this.options.log.debug({ err }, 'The checks on the base did not finish'),
      )
      .finally(() => {
        endSetUp(false);
        this.ahead.delete(repository.id);
      });
    const ahead = { commit: base.commit, abort, setUp, done };
    this.ahead.set(repository.id, ahead);
    return ahead;
  }

  /** Only the default branch's own code fills the cache, or may reach a host that is not yet known. */
  private async checkBase(pipeline: Pipeline, base: Base, onSetUp?: OnSetUp): Promise<Result[]> {
    const { repository, network } = pipeline.options;
    if (!network || !base.isTrunk) {
      return this.check(pipeline, base.commit, { fillsCache: base.isTrunk, onSetUp });
    }
    const learnt = await this.learntHosts(repository.id);
    const learning = { allowed: () => [ANY_HOST], onReached: (host: string) => learnt.add(host) };
    const how = { fillsCache: true, coldCache: !learnt.isComplete, onSetUp };
    return this.check(pipeline.with({ network: learning }), base.commit, how);
  }

  private async run(
    pipeline: Pipeline,
    base: Base,
    { keepFailures, onSetUp }: { keepFailures: boolean; onSetUp?: OnSetUp },
  ) {
    const { repository, network, verify } = pipeline.options;
    const results = await this.checkBase(pipeline, base, onSetUp);
    if (network && base.isTrunk) {
      const isComplete = results.every(({ command }) => verify.includes(command));
      await (await this.learntHosts(repository.id)).save({ isComplete });
    }
    // The host may be allowed by the next time.
    if (results.some(({ refusedHosts }) => refusedHosts)) return results;
    if (!keepFailures && results.some(({ passed, timedOut }) => !passed && !timedOut))
      return results;
    await this.results.add(pipeline, base.commit, results);
    return results;
  }

  private async saved(pipeline: Pipeline, base: Base): Promise<Result[] | undefined> {
    if (base.isTrunk && (await this.knowsNoHosts(pipeline))) return undefined;
    return this.results.at(pipeline, base.commit);
  }

  private async knowsNoHosts({ options: { network, repository } }: Pipeline): Promise<boolean> {
    return !!network && !(await this.learntHosts(repository.id)).isComplete;
  }
}

function onTrunk(base: Base): Base {
  return base.isTrunk ? base : { ...base, commit: base.trunk, isTrunk: true };
}

/** An item that is stopped must not go on waiting, so that ends the run too. */
async function waitFor<T>({ abort }: Ahead, step: Promise<T>, { options: { signal } }: Pipeline) {
  const stop = () => abort.abort();
  if (signal?.aborted) stop();
  signal?.addEventListener('abort', stop);
  return step.finally(() => signal?.removeEventListener('abort', stop));
}
