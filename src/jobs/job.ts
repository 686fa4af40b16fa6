import type { Author, Git } from '../git/git.js';
import type { Executor, Runner, RunnerRequest } from './executor.js';

export type CommandEvent =
  | { type: 'command-start'; command: string }
  | { type: 'command-end'; command: string; passed: boolean; output: string; ms: number };

/** What every job is told: at this commit, run `setup`. Each kind of job adds what comes next. */
export interface Job {
  executor: Executor;
  /** The worker's side of git. The job's commits come from there, and new ones go back there. */
  repository: RunnerRequest['repository'] & {
    git: Git;
    /** The `.git` of a person's own clone, whose settings then hold in the checkout too. */
    inherits?: string;
  };
  commit: string;
  /** The branch that it is checked out on. */
  branch: string;
  /** More that the checkout knows, by full name: the tags, and the base as `origin/BRANCH`. */
  refs: Record<string, string>;
  author: Author;
  setup: string[];
  /** Where in the checkout the commands and the agent start, if not at its top. */
  subfolder?: string;
  /** The limit for each command. */
  timeoutMs?: number;
  /**
   * Whether a lost job would not be run again. A check that is killed, or that complains of a disk
   * which has room, then counts as failed.
   */
  lastTry?: boolean;
  /** When it fires, the job ends and rejects. */
  signal?: AbortSignal;
  onEvent: (event: CommandEvent) => void;
}

/** Starts the job's runner. Whatever `work` leaves running there ends with it. */
export async function withRunner<T>(
  { executor, repository: { id, objects }, signal }: Job,
  request: Omit<RunnerRequest, 'repository'>,
  work: (runner: Runner) => Promise<T>,
): Promise<T> {
  signal?.throwIfAborted();
  const runner = await executor.start({ ...request, repository: { id, objects } });
  try {
    return await work(runner);
  } finally {
    await runner.close();
  }
}
