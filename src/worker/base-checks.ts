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

interface Saved {
  /** The latest first. `recipe` is a hash of the setup and the commands. */
  runs: { commit: string; recipe: string; results: CommandResult[] }[];
  /** When each command last used up the whole time limit. */
  hangs: Record<string, number>;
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

  /** Ends a run that would get in the way of the checks on a change. */
  async makeWay({ options: { executor, repository } }: Pipeline): Promise<void> {
    const running = executor.sharesPorts ? this.ahead.get(repository.id) : undefined;
    running?.abort.abort();
    await running?.done;
  }

  async resultsAt(pipeline: Pipeline, base: Base): Promise<CommandResult[]> {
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

  /** A command that hung on the base within the last day is not waited for at such length again. */
  async limitsMs(pipeline: Pipeline): Promise<Record<string, number>> {
    const { hangs } = (await this.file(pipeline)).data;
    const limit = (pipeline.options.timeoutMs ?? 0) * SHARE_FOR_A_HANG;
    const recent = Object.entries(hangs).filter(([, at]) => this.options.now() - at < DAY_MS);
    return Object.fromEntries(recent.map(([command]) => [command, limit]));
  }

  /** For when a change passes: a failure on its base may have been chance, so it is forgotten. */
  async doubt(pipeline: Pipeline, { commit }: Base): Promise<void> {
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
    const limitsMs = await this.limitsMs(pipeline);
    const results = await pipeline.check(base.commit, { limitsMs, fillsCache: base.isTrunk });
    if (!keepFailures && results.some(({ passed, timedOut }) => !passed && !timedOut))
      return results;
    const file = await this.file(pipeline);
    await file.update(({ runs, hangs }) => {
      runs.unshift({ commit: base.commit, recipe: recipeOf(pipeline), results });
      runs.splice(COMMITS_KEPT);
      for (const { command, timedOut } of results) {
        if (!timedOut) delete hangs[command];
        else if (!(command in limitsMs)) hangs[command] = this.options.now();
      }
    });
    return results;
  }

  private async saved(pipeline: Pipeline, base: Base): Promise<CommandResult[] | undefined> {
    const { runs } = (await this.file(pipeline)).data;
    const recipe = recipeOf(pipeline);
    return runs.find((run) => run.commit === base.commit && run.recipe === recipe)?.results;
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
