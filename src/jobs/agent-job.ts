import { GitError } from '../git/git.js';
import { DISK_FULL, type CommandResult } from './commands.js';
import { JobLost, type Runner } from './executor.js';
import { withRunner, type Job } from './job.js';
import { Worktree, type Taking } from './worktree.js';

/** A job in which the agent works. */
export interface AgentJob extends Job {
  /** The folder that keeps its sessions and its unfinished work from one job to the next. */
  workspace: string;
  /** The checkout's name in there, for jobs that run side by side. */
  worktree?: string;
  /** The commit that an earlier run began at. Its unfinished work, if any, is gone on from. */
  resume?: string;
  /** A commit to start merging in, which leaves the conflicts in the files. */
  merge?: string;
  /** Files that earlier runs never added. They stay for the agent to add, and are not swept up. */
  leftOut?: string[];
  /** Whether the job's commit is what earlier runs made of the same piece of work. */
  continues?: boolean;
}

/** Where the agent is to run, once `setup` has. */
export interface Place {
  runner: Runner;
  cwd: string;
  /** Whether it holds the unfinished work of `resume`, and does not stand at the job's commit. */
  resumed: boolean;
  setupFailure: CommandResult | undefined;
}

export type Commits =
  /** They are in the worker's repository, as the agent made them, and nobody has screened them. */
  { kind: 'taken'; head: string; leftOut: string[] } | { kind: 'damaged'; reason: string };

/** Makes the worktree ready, lets `turn` run the agent there, and takes what that says to take. */
export function runAgentJob(
  job: AgentJob,
  turn: (place: Place) => Promise<Taking | undefined>,
): Promise<Commits | undefined> {
  return inWorktree(job, async (worktree, runner) => {
    const { resume, merge, continues, leftOut: keep = [] } = job;
    const { resumed, setupFailure } = await worktree.prepare({ resume, merge, keep, continues });
    const taking = await turn({ runner, cwd: worktree.cwd, resumed, setupFailure });
    return taking && takeCommits(worktree, (resumed && resume) || job.commit, taking);
  });
}

/** Takes the commits of a run that began at the job's commit, and whose own job did not get to it. */
export function collectJob(job: AgentJob, taking: Taking): Promise<Commits> {
  return inWorktree(job, (worktree) => takeCommits(worktree, job.commit, taking));
}

/** Hands over commits that are only in the workspace's own repository. Those that are not, stay lost. */
export function recoverJob(job: AgentJob, commits: string[]): Promise<void> {
  return inWorktree(job, async (worktree) => {
    for (const commit of commits) await worktree.handOver(commit).catch(damageIn);
  });
}

export function eraseJob(job: AgentJob): Promise<void> {
  return inWorktree(job, (worktree) => worktree.erase());
}

function inWorktree<T>(job: AgentJob, work: (worktree: Worktree, runner: Runner) => Promise<T>) {
  return withRunner(job, { workspace: job.workspace }, (runner) =>
    work(new Worktree(job, runner, job.worktree), runner),
  );
}

async function takeCommits(worktree: Worktree, from: string, taking: Taking): Promise<Commits> {
  try {
    return { kind: 'taken', ...(await worktree.commit(from, taking)) };
  } catch (error) {
    const reason = `The work could not be taken from the worktree: ${damageIn(error)}`;
    return { kind: 'damaged', reason };
  }
}

/** Git's complaint, if that is about the worktree. Any other error is the host's, and goes on up. */
function damageIn(error: unknown): string {
  if (!(error instanceof GitError)) throw error;
  if (DISK_FULL.test(error.stderr)) throw new JobLost('The disk is full.', true);
  return error.message;
}
