import { hash } from 'node:crypto';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { Low } from 'lowdb';
import { JSONFile } from 'lowdb/node';
import type { Logger } from 'pino';
import { DAY_MS } from '../core/day.js';
import type { CommandResult } from '../jobs/commands.js';
import type { Pipeline } from '../pipeline/pipeline.js';

const COMMITS_KEPT = 10;
/** The part of the time limit that a command gets once it is known to hang. */
const SHARE_FOR_A_HANG = 0.1;

/** A command that used up the whole time limit on a base. */
interface Hang {
  at: number;
  commit: string;
}

/** `hungAt` marks a command that was stopped early, because of a hang at that commit. */
type Result = CommandResult & { hungAt?: string };

interface Saved {
  /** The latest first. `recipe` is a hash of the setup and the commands. */
  runs: { commit: string; recipe: string; results: Result[] }[];
  /** By command. */
  hangs: Record<string, Hang>;
}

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
}

/** How each repository's checks fare without a change. The results are saved by commit. */
export class BaseChecks {
  readonly folder: string;
  private readonly files = new Map<number, Promise<Low<Saved>>>();
  /** At most one for each repository. */
  private readonly ahead = new Map<number, { abort: AbortController; done: Promise<void> }>();

  constructor(private readonly options: Options) {
    this.folder = join(options.settings.cloneDir, 'checks');
  }

  /** Starts on a base beside the agent, so that the result is there if the change's checks fail. */
  async startAhead(pipeline: Pipeline, base: Base): Promise<void> {
    const { repository, executor, setup, verify } = pipeline.options;
    const { log, signal } = this.options;
    // With no checks, the run is still worth it for the cache that its setup fills.
    const useless = verify.length === 0 && (setup.length === 0 || !base.isTrunk);
    if (useless || (await this.saved(pipeline, base)) || this.ahead.has(repository.id)) return;
    if (signal.aborted) return;
    const abort = new AbortController();
    const quiet = pipeline.with({ signal: abort.signal, onEvent: () => {} });
    // Where jobs share ports, the agent's own tests could be what made it fail.
    const done = this.run(quiet, base, { keepFailures: !executor.sharesPorts })
      .then(
        () => {},
        (error: unknown) => log.debug({ err: error }, 'The checks on the base did not finish'),
      )
      .finally(() => this.ahead.delete(repository.id));
    this.ahead.set(repository.id, { abort, done });
  }

  /** Ends a run whose servers could take the ports that the checks on a change need. */
  async freePorts({ options: { executor, repository } }: Pipeline): Promise<void> {
    const running = executor.sharesPorts ? this.ahead.get(repository.id) : undefined;
    running?.abort.abort();
    await running?.done;
  }

  async resultsAt(pipeline: Pipeline, base: Base): Promise<Result[]> {
    const { repository, signal } = pipeline.options;
    const running = this.ahead.get(repository.id);
    if (running && !(await this.saved(pipeline, base))) {
      const stop = () => running.abort.abort();
      signal?.addEventListener('abort', stop);
      await running.done;
      signal?.removeEventListener('abort', stop);
    }
    return (await this.saved(pipeline, base)) ?? this.run(pipeline, base, { keepFailures: true });
  }

  /** The commands that failed when last run, at whichever commit. Good enough for a prompt. */
  async lastFailing(pipeline: Pipeline): Promise<string[]> {
    const { runs } = (await this.file(pipeline)).data;
    const last = runs.find(({ recipe }) => recipe === recipeOf(pipeline));
    return (last?.results ?? []).filter(({ passed }) => !passed).map(({ command }) => command);
  }

  /** Runs the checks on a commit. One that hung on a base within the last day is stopped early. */
  async check(pipeline: Pipeline, commit: string, fillsCache = false): Promise<Result[]> {
    const hangs = await this.recentHangs(pipeline);
    const limitMs = (pipeline.options.timeoutMs ?? 0) * SHARE_FOR_A_HANG;
    const limitsMs = Object.fromEntries([...hangs.keys()].map((command) => [command, limitMs]));
    const results = await pipeline.check(commit, { limitsMs, fillsCache });
    return results.map((result) => {
      const hungAt = result.timedOut && hangs.get(result.command)?.commit;
      return hungAt ? { ...result, hungAt } : result;
    });
  }

  /** For when a change passes: a failure on its base may have been chance, so it is forgotten. */
  async forgetFailures(pipeline: Pipeline, { commit }: Base): Promise<void> {
    const file = await this.file(pipeline);
    const runs = file.data.runs.filter(
      (run) => run.commit !== commit || run.results.every(({ passed }) => passed),
    );
    if (runs.length < file.data.runs.length) await file.update((data) => (data.runs = runs));
  }

  async idle(): Promise<void> {
    await Promise.all([...this.ahead.values()].map(({ done }) => done));
  }

  halt(): Promise<void> {
    for (const { abort } of this.ahead.values()) abort.abort();
    return this.idle();
  }

  private async run(pipeline: Pipeline, base: Base, { keepFailures }: { keepFailures: boolean }) {
    const results = await this.check(pipeline, base.commit, base.isTrunk);
    if (!keepFailures && results.some(({ passed, timedOut }) => !passed && !timedOut))
      return results;
    const file = await this.file(pipeline);
    await file.update(({ runs, hangs }) => {
      runs.unshift({ commit: base.commit, recipe: recipeOf(pipeline), results });
      runs.splice(COMMITS_KEPT);
      for (const { command, timedOut, hungAt } of results) {
        if (!timedOut) delete hangs[command];
        else if (!hungAt) hangs[command] = { at: this.options.now(), commit: base.commit };
      }
    });
    return results;
  }

  private async saved(pipeline: Pipeline, base: Base): Promise<Result[] | undefined> {
    const { runs } = (await this.file(pipeline)).data;
    const recipe = recipeOf(pipeline);
    const results = runs.find(
      (run) => run.commit === base.commit && run.recipe === recipe,
    )?.results;
    const hangs = await this.recentHangs(pipeline);
    return results?.some(({ command, hungAt }) => hungAt && !hangs.has(command))
      ? undefined
      : results;
  }

  private async recentHangs(pipeline: Pipeline): Promise<Map<string, Hang>> {
    const hangs = Object.entries((await this.file(pipeline)).data.hangs);
    return new Map(hangs.filter(([, { at }]) => this.options.now() - at < DAY_MS));
  }

  private async file({ options: { repository } }: Pipeline): Promise<Low<Saved>> {
    await mkdir(this.folder, { recursive: true, mode: 0o700 });
    const open = async () => {
      const path = join(this.folder, `${repository.id}.json`);
      const file = new Low<Saved>(new JSONFile(path), { runs: [], hangs: {} });
      // A file that a power cut has spoilt only means that the checks run again.
      await file.read().catch(() => {});
      return file;
    };
    const file = this.files.get(repository.id) ?? open();
    this.files.set(repository.id, file);
    return file;
  }
}

function recipeOf({ options: { setup, verify } }: Pipeline): string {
  return hash('sha256', JSON.stringify([setup, verify]));
}
