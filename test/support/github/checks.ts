import type { World } from './world.js';

export type Log = string | (() => Iterable<string>);

export interface CheckOptions {
  name?: string;
  /** As REST spells it: success, failure, cancelled. Without one, the run is in progress. */
  conclusion?: string;
  status?: string;
  /** Only runs of `github-actions`, the default, are jobs with logs. */
  app?: string;
  title?: string;
  summary?: string;
  text?: string;
  log?: Log;
  /** For how long after the job has ended its log gives 404. */
  logDelayMs?: number;
  /** A job's workflow, and the event that started it. */
  workflow?: string;
  event?: string;
  annotations?: Annotation[];
}

export interface Annotation {
  message: string;
  level?: 'notice' | 'warning' | 'failure';
  path?: string;
  line?: number;
}

export interface Environment {
  reviewers?: string[];
  /** Who may deploy: protected branches, or those that match these patterns. By default, all. */
  branches?: 'protected' | string[];
  waitMinutes?: number;
}

/** Actions reports all three as cancelled. Only the annotation tells them apart. */
export const TIMED_OUT = cancelled('The job has exceeded the maximum execution time of 10m0s');
export const CANCELLED = cancelled('The run was canceled by @maintainer.');
export const SUPERSEDED = cancelled(
  'Canceling since a higher priority waiting request for ci-refs/pull/2/merge exists',
);

function cancelled(message: string) {
  const annotations = [{ message }, { message: 'The operation was canceled.' }];
  return { conclusion: 'cancelled', annotations };
}

export interface StatusOptions {
  context?: string;
  state: 'error' | 'failure' | 'pending' | 'success';
  description?: string;
  targetUrl?: string;
}

interface Reported {
  id: number;
  oid: string;
  at: string;
}

export type CheckRun = CheckOptions & Reported & { name: string; status: string; app: string };
export type CommitStatus = StatusOptions & Reported & { context: string };

/** One repository's CI. A later status replaces its namesake, but every check run is kept. */
export class Checks {
  readonly runs: CheckRun[] = [];
  readonly statuses: CommitStatus[] = [];
  readonly environments: Record<string, Environment> = {};
  #world: World;

  constructor(world: World) {
    this.#world = world;
  }

  /** Reporting on an unfinished run updates it; on a finished one, it is a re-run with a new id. */
  run(oid: string, options: CheckOptions) {
    const { name = 'test', app = 'github-actions', conclusion } = options;
    const status = options.status ?? (conclusion ? 'completed' : 'in_progress');
    const run: CheckRun = {
      workflow: 'CI',
      event: 'pull_request',
      ...options,
      ...this.#report(oid),
      name,
      app,
      status,
    };
    const unfinished = this.runsOf(oid).find(
      (each) => identityOf(each) === identityOf(run) && each.status !== 'completed',
    );
    if (unfinished) return Object.assign(unfinished, run, { id: unfinished.id });
    this.runs.push(run);
    return run;
  }

  status(oid: string, options: StatusOptions) {
    const status = { context: 'ci', ...options, ...this.#report(oid) };
    this.statuses.push(status);
    return status;
  }

  runsOf(oid: string) {
    return this.runs.filter((run) => run.oid === oid);
  }

  latestRunsOf(oid: string) {
    return latest(this.runs, oid, identityOf);
  }

  statusesOf(oid: string) {
    return latest(this.statuses, oid, (status) => status.context);
  }

  #report(oid: string) {
    return { id: this.#world.nextLargeId(), oid, at: this.#world.clock.stamp() };
  }
}

const identityOf = ({ app, workflow, event, name }: CheckRun) =>
  [app, workflow, event, name].join();

function latest<T extends Reported>(reports: T[], oid: string, nameOf: (report: T) => string) {
  const ofCommit = reports.filter((report) => report.oid === oid);
  return [...new Map(ofCommit.map((report) => [nameOf(report), report])).values()];
}

/** The overall result of some states or conclusions, each spelled as in REST. */
export function combinedState(states: (string | undefined)[]) {
  const passed = (state?: string) => ['success', 'neutral', 'skipped'].includes(state ?? '');
  if (states.some((state) => state && state !== 'pending' && !passed(state))) return 'failure';
  return states.length > 0 && states.every(passed) ? 'success' : 'pending';
}

/** A log of at least `bytes` that ends with `ending`, and is never held in memory. */
export function longLog(bytes: number, ending: string): Log {
  const block = '2026-01-01T00:00:00.0000000Z ok - another test passed\n'.repeat(1000);
  return function* () {
    for (let sent = 0; sent < bytes; sent += block.length) yield block;
    yield ending;
  };
}
