import { hash } from 'node:crypto';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { Low } from 'lowdb';
import { JSONFile } from 'lowdb/node';
import { DAY_MS } from '../core/day.js';
import type { CommandResult } from '../jobs/commands.js';
import type { Pipeline } from '../pipeline/pipeline.js';

const COMMITS_KEPT = 10;

/** A command that used up the whole time limit on a base. */
interface Hang {
  at: number;
  commit: string;
}

/** `hungAt` marks a command that was stopped early, because of a hang at that commit. */
export type Result = CommandResult & { hungAt?: string };

interface Saved {
  /** The latest first. `recipe` is a hash of the setup and the commands. */
  runs: { commit: string; recipe: string; results: Result[] }[];
  /** By command. */
  hangs: Record<string, Hang>;
}

/** The saved results of the checks on bases, in one file for each repository. */
export class BaseResults {
  private readonly files = new Map<number, Promise<Low<Saved>>>();

  constructor(
    private readonly folder: string,
    private readonly now: () => number,
  ) {}

  async at(pipeline: Pipeline, commit: string): Promise<Result[] | undefined> {
    const { runs } = (await this.file(pipeline)).data;
    const recipe = recipeOf(pipeline);
    const results = runs.find((run) => run.commit === commit && run.recipe === recipe)?.results;
    const hangs = await this.recentHangs(pipeline);
    return results?.some(({ command, hungAt }) => hungAt && !hangs.has(command))
      ? undefined
      : results;
  }

  async add(pipeline: Pipeline, commit: string, results: Result[]): Promise<void> {
    const file = await this.file(pipeline);
    await file.update(({ runs, hangs }) => {
      runs.unshift({ commit, recipe: recipeOf(pipeline), results });
      runs.splice(COMMITS_KEPT);
      for (const { command, timedOut, hungAt } of results) {
        if (!timedOut) delete hangs[command];
        else if (!hungAt) hangs[command] = { at: this.now(), commit };
      }
    });
  }

  /** The commands that failed when last run, at whichever commit. Good enough for a prompt. */
  async lastFailing(pipeline: Pipeline): Promise<string[]> {
    const { runs } = (await this.file(pipeline)).data;
    const last = runs.find(({ recipe }) => recipe === recipeOf(pipeline));
    return (last?.results ?? []).filter(({ passed }) => !passed).map(({ command }) => command);
  }

  /** For when a change passes: a failure on its base may have been chance, so it is forgotten. */
  async forgetFailures(pipeline: Pipeline, commit: string): Promise<void> {
    const file = await this.file(pipeline);
    const runs = file.data.runs.filter(
      (run) => run.commit !== commit || run.results.every(({ passed }) => passed),
    );
    if (runs.length < file.data.runs.length) await file.update((data) => (data.runs = runs));
  }

  async recentHangs(pipeline: Pipeline): Promise<Map<string, Hang>> {
    const hangs = Object.entries((await this.file(pipeline)).data.hangs);
    return new Map(hangs.filter(([, { at }]) => this.now() - at < DAY_MS));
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

function recipeOf({ options: { setup, verify, network } }: Pipeline): string {
  // A run from before the hosts were limited has taught none.
  return hash('sha256', JSON.stringify([setup, verify, ...(network ? ['limited'] : [])]));
}
