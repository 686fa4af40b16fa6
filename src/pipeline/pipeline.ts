import type { Agent } from '../agent/agent.js';
import { isAncestor, mergeBase } from '../git/git.js';
import { checkMerge, type Merge } from '../git/merge.js';
import { rewriteCommits } from '../git/rewrite.js';
import { HOLDS_A_SECRET, screenCommits } from '../git/screen.js';
import { movedPointers } from '../git/submodules.js';
import {
  collectJob,
  eraseJob,
  recoverJob,
  runAgentJob,
  type AgentJob,
  type Commits,
  type Place,
} from '../jobs/agent-job.js';
import { runCheckJob, type CheckJob } from '../jobs/check-job.js';
import type { CommandResult } from '../jobs/commands.js';
import type { Runner } from '../jobs/executor.js';
import { mergeJob, rebaseJob } from '../jobs/git-job.js';
import type { Job } from '../jobs/job.js';
import type { Taking } from '../jobs/worktree.js';
import { mergeMessage } from '../text/commit-message.js';
import type { CommitStyle } from '../text/commit-style.js';
import type { Secrets } from '../text/redact.js';

export interface PipelineOptions extends Omit<Job, 'commit'> {
  workspace: string;
  agentIn: (runner: Runner) => Agent;
  verify: string[];
  /** The branch that the work is for. The agent may merge it in. */
  baseBranch?: { name: string; commit: string };
  trailers: string[];
  style?: CommitStyle;
  /** With these, commits are screened for them and for size, and output has them redacted. */
  secrets?: Secrets;
}

/** Where a change starts, and how its commits are to look. */
export interface Shape {
  /** The published commit that it builds on. */
  base: string;
  /** The base branch's commit, if the change is to be a merge of that. */
  merging?: string;
  /** The pull request's head, if the change is for one. */
  onto?: string;
  squash?: boolean;
}

export type Change = Pick<
  AgentJob,
  'commit' | 'worktree' | 'resume' | 'merge' | 'leftOut' | 'continues'
>;

export type Built =
  /** Fit to push. `head` is the base if nothing changed. */
  | { kind: 'built'; head: string; leftOut: string[] }
  /** It is spoilt, or too large. The agent may do better if it is told. */
  | { kind: 'rejected'; reason: string }
  /** It holds a secret. An agent that was told so could try again with the secret in disguise. */
  | { kind: 'leaks'; reason: string };

/** From the agent to commits to checks. The worker's tasks and the tournament both go through it. */
export class Pipeline {
  constructor(readonly options: PipelineOptions) {}

  with(changed: Partial<PipelineOptions>): Pipeline {
    return new Pipeline({ ...this.options, ...changed });
  }

  /**
   * Runs `turn` in a worktree that has been set up. It calls the agent, and says what to take of
   * the work, if anything, and into what shape.
   */
  async write(
    change: Change,
    turn: (agent: Agent, place: Place) => Promise<(Taking & Shape) | undefined>,
  ): Promise<Built | undefined> {
    let wanted: (Taking & Shape) | undefined;
    const commits = await runAgentJob({ ...this.options, ...change }, async (place) => {
      wanted = await turn(this.options.agentIn(place.runner), place);
      return wanted?.take === 'nothing' ? undefined : wanted;
    });
    return wanted && this.build(commits, wanted);
  }

  /** The rest of `write`, for a process that was killed just after the agent had answered. */
  async collect(change: Change, wanted: Taking & Shape): Promise<Built> {
    const job = { ...this.options, ...change };
    return this.build(
      wanted.take === 'nothing' ? undefined : await collectJob(job, wanted),
      wanted,
    );
  }

  /** Makes commits fit to push. Nothing that a job gives back is published as it is. */
  async rebuild(
    raw: string,
    shape: Shape & { message: string },
    leftOut: string[] = [],
  ): Promise<Built> {
    const { repository, baseBranch, trailers, style, secrets } = this.options;
    const { git } = repository;
    const { base, message } = shape;
    const merged = shape.merging ?? (await this.mergedIn(base, raw));
    if (merged) {
      const byGit = await this.merge(base, merged);
      const fault = byGit && (await checkMerge(git, base, byGit, raw));
      if (fault) return { kind: 'rejected', reason: fault };
    }
    const broken = await this.brokenPointer(merged ? [base, merged] : [base], raw);
    if (broken) return { kind: 'rejected', reason: broken };
    const merge = merged
      ? { commit: merged, message: mergeMessage(baseBranch?.name ?? merged) }
      : undefined;
    const words = { message, trailers, style, continuesPull: !!shape.onto };
    const rewrite = async (squash: boolean) => {
      const head = await rewriteCommits(git, { ...words, base, head: raw, merge, squash });
      const published = merged ? [base, merged] : [base];
      return { head, fault: secrets && (await screenCommits(git, secrets, head, published)) };
    };
    let { head, fault } = await rewrite(!!shape.squash || !!shape.merging);
    // What the agent added and then removed again need not be in the history.
    if (fault) ({ head, fault } = await rewrite(true));
    if (!fault) return { kind: 'built', head, leftOut };
    return { kind: fault === HOLDS_A_SECRET ? 'leaks' : 'rejected', reason: fault };
  }

  /** Runs `setup` and the checks on a commit, in a job of their own. */
  async check(
    commit: string,
    how: Pick<CheckJob, 'limitsMs' | 'fillsCache' | 'coldCache' | 'onSetUp'> = {},
  ): Promise<CommandResult[]> {
    const { verify: commands, secrets } = this.options;
    if (commands.length === 0 && !how.fillsCache) return [];
    const results = await runCheckJob({ ...this.options, ...how, commit, commands });
    return results.map((each) => ({
      ...each,
      output: secrets?.redact(each.output) ?? each.output,
    }));
  }

  /** Deletes a worktree that nothing will come back to. */
  erase(change: Change): Promise<void> {
    return eraseJob({ ...this.options, ...change, signal: undefined });
  }

  /** Fetches commits that were made in the workspace, and never handed over. */
  recover(change: Change, commits: string[]): Promise<void> {
    return recoverJob({ ...this.options, ...change }, commits);
  }

  merge(commit: string, other: string): Promise<Merge | undefined> {
    return mergeJob({ ...this.options, commit }, other);
  }

  /** Moves the commits from `base` to `head` on top of `onto`. Undefined if they do not fit. */
  async rebase(head: string, base: string, onto: string): Promise<string | undefined> {
    // A rebase would flatten a merge of the base branch, and put its files in the diff.
    if (await this.mergedIn(base, head)) return undefined;
    return rebaseJob({ ...this.options, commit: head }, base, onto);
  }

  private async build(commits: Commits | undefined, wanted: Taking & Shape): Promise<Built> {
    if (!commits) return { kind: 'built', head: wanted.base, leftOut: [] };
    if (commits.kind === 'damaged') return { kind: 'rejected', reason: commits.reason };
    return this.rebuild(commits.head, wanted, commits.leftOut);
  }

  /** Says so if a clone could not check out a submodule that `head` has added or moved. */
  private async brokenPointer(published: string[], head: string): Promise<string | undefined> {
    const { repository, submodules } = this.options;
    const [base = head, merged] = published;
    const moved = submodules ? await movedPointers(repository.git, base, head) : [];
    if (!submodules || moved.length === 0) return undefined;
    const sinceMerged = merged ? await movedPointers(repository.git, merged, head) : moved;
    const [before, after] = [await submodules.at(base), await submodules.at(head)];
    for (const { path, isNew } of moved) {
      const has = ({ present }: typeof after) =>
        present.some((each) => each.holder === '.' && each.path === path);
      if (has(after) || !sinceMerged.some((each) => each.path === path)) continue;
      if (has(before))
        return `The submodule ${path} points at a commit that its repository does not have.`;
      if (isNew && !after.absent.includes(path))
        return `${path} is a git repository of its own, which .gitmodules does not name.`;
    }
    return undefined;
  }

  /** The latest commit of the base branch that `head` has and `base` has not, if there is one. */
  private async mergedIn(base: string, head: string): Promise<string | undefined> {
    const { repository, baseBranch } = this.options;
    if (!baseBranch || baseBranch.commit === base) return undefined;
    const shared = await mergeBase(repository.git, baseBranch.commit, head);
    return shared && !(await isAncestor(repository.git, shared, base)) ? shared : undefined;
  }
}
