import { join } from 'node:path';
import { NO_ANSWER } from '../agent/agent.js';
import { GitError } from '../git/git.js';
import type { Worktree } from '../git/worktree.js';
import { commitMessage } from '../text/commit-message.js';
import type { Arena } from './arena.js';
import type { SystemPrompts } from './options.js';
import type { Candidate, Committed, Loss } from '../core/tournament.js';
import { changeSchema } from './prompts.js';
import { runSetup } from './setup.js';
import { callAgent, failingCommands, whyUnfinished, type Actor } from './steps.js';

export interface Assignment extends SystemPrompts {
  prompt: string;
  budgetUsd: number;
  /** The candidate to improve on. The first implementation has none. */
  incumbent?: Committed;
}

/** Takes a candidate on from wherever it stands, until it is committed and verified or has lost. */
export async function build(arena: Arena, candidate: Candidate, job: Assignment): Promise<void> {
  if (candidate.lost || candidate.failing || arena.interruption) return;
  const worktree = (await reopen(arena, candidate)) ?? (await prepare(arena, candidate, job));
  if (worktree) {
    if (!candidate.message) await write(arena, candidate, worktree, job);
    if (candidate.message && !candidate.commit) {
      const loss = await squash(arena, candidate, worktree, candidate.message, job);
      if (loss) eliminate(arena, candidate, loss);
      await arena.save();
    }
    if (candidate.message && !candidate.lost) await verify(arena, candidate, worktree, job);
  }
  await arena.save();
  await arena.removeWorktree(candidate.name);
}

/** Finds the worktree of a call that ended just before its process did. */
async function reopen(arena: Arena, candidate: Candidate): Promise<Worktree | undefined> {
  if (!candidate.message || candidate.commit) return undefined;
  const worktree = arena.worktree(candidate.name);
  if ((await worktree.git.attempt(['rev-parse', 'HEAD'])).exitCode === 0) return worktree;
  delete candidate.message;
  return undefined;
}

async function prepare(
  arena: Arena,
  candidate: Candidate,
  { incumbent }: Assignment,
): Promise<Worktree | undefined> {
  const { options } = arena;
  const { setup, borrowed, signal } = options;
  const start = candidate.commit ?? incumbent?.commit ?? options.base;
  const worktree = await arena.addWorktree(candidate.name, start);
  const cwd = startFolder(arena, worktree);
  const failure = await runSetup(options, actorOf(candidate), worktree, setup, { cwd, borrowed });
  if (signal?.aborted) return undefined;
  if (!failure) return worktree;
  const { output } = failure;
  if (candidate.commit && !incumbent) {
    candidate.failing = options.verify.map((command) => ({ command, output }));
  } else {
    eliminate(arena, candidate, { kind: 'failed', reason: `Setup failed: \`${failure.command}\`` });
  }
  return undefined;
}

async function write(arena: Arena, candidate: Candidate, worktree: Worktree, job: Assignment) {
  const { incumbent, ...request } = job;
  const { ending, costUsd } = await callAgent(arena.options, actorOf(candidate), {
    ...request,
    cwd: startFolder(arena, worktree),
    schema: changeSchema,
  });
  candidate.costUsd += costUsd;
  if (ending.kind === 'finished') {
    candidate.message = commitMessage(ending.answer);
    return arena.save();
  }
  if (ending.kind === 'failed' && ending.reason === NO_ANSWER) {
    // Finished work is not thrown away for want of a commit message.
    candidate.message = incumbent?.message ?? messageFrom(arena.options.task);
    return arena.save();
  }
  if (!arena.interruptedBy(ending)) {
    const kind = ending.kind === 'over-budget' ? ending.kind : 'failed';
    eliminate(arena, candidate, { kind, reason: whyUnfinished(ending) });
  }
  if (!incumbent && !arena.options.save) {
    // Nothing will resume this, and there is no other candidate: keep what there is.
    const message = messageFrom(`Unfinished: ${arena.options.task.trim()}`);
    await squash(arena, candidate, worktree, message, job);
  }
}

/** Makes the work one commit on top of the base, or says why there is none. */
async function squash(
  { options: { base } }: Arena,
  candidate: Candidate,
  worktree: Worktree,
  message: string,
  { incumbent }: Assignment,
): Promise<Loss | undefined> {
  const { git } = worktree;
  try {
    const commits = [await worktree.commitAll(message), incumbent?.commit ?? base, base];
    const trees = await git(['rev-parse', ...commits.map((commit) => `${commit}^{tree}`)]);
    const [tree = '', before, original] = trees.split('\n');
    if (tree === before) return { kind: 'unchanged', reason: 'It changed nothing' };
    if (tree === original) return { kind: 'unchanged', reason: 'It undid the whole change' };
    const commit = await git(['commit-tree', tree, '-p', base], { input: `${message}\n` });
    await git(['update-ref', 'HEAD', commit]);
    candidate.commit = commit;
    return undefined;
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    return { kind: 'failed', reason: `Its work could not be committed: ${error.message}` };
  }
}

async function verify(arena: Arena, candidate: Candidate, worktree: Worktree, job: Assignment) {
  const { options } = arena;
  const cwd = startFolder(arena, worktree);
  const failing = await failingCommands(options, actorOf(candidate), cwd, options.verify);
  if (!failing) return;
  candidate.failing = failing;
  const excused = job.incumbent?.failing ?? failing;
  const broken = failing.find(({ command }) => !excused.some((old) => old.command === command));
  if (broken) {
    eliminate(arena, candidate, {
      kind: 'failed-verify',
      reason: `It broke \`${broken.command}\``,
    });
  }
}

function messageFrom(task: string): string {
  const [subject = ''] = task.trim().split('\n', 1);
  return commitMessage({ subject });
}

function eliminate({ options }: Arena, candidate: Candidate, loss: Loss): void {
  candidate.lost = loss;
  options.onEvent({ type: 'eliminated', actor: candidate.name, loss });
}

function startFolder({ options }: Arena, worktree: Worktree): string {
  return join(worktree.path, options.subfolder ?? '');
}

function actorOf({ name, branch }: Candidate): Actor {
  return { actor: name, branch };
}
