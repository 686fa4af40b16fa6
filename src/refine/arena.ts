import { join } from 'node:path';
import PQueue from 'p-queue';
import type { Ending } from '../agent/agent.js';
import { Worktree } from '../git/worktree.js';
import type { TournamentOptions } from './options.js';
import type { Interruption } from './outcome.js';
import { standing, type Candidate, type Progress } from '../core/tournament.js';

/** One process's part in a tournament: the progress, and the worktrees and branches behind it. */
export class Arena {
  readonly progress: Progress;
  private met?: Interruption;
  private judgesWorktree?: Promise<Worktree>;
  private readonly saves = new PQueue({ concurrency: 1 });
  /** Git fails on a worktree that another git is still adding or removing. */
  private readonly changes = new PQueue({ concurrency: 1 });

  constructor(readonly options: TournamentOptions) {
    const { progress = { roundsPlayed: 0, candidates: [], matches: [] } } = options;
    this.progress = structuredClone(progress);
  }

  get interruption(): Interruption | undefined {
    return this.options.signal?.aborted ? { kind: 'stopped' } : this.met;
  }

  /** Whether a call ended for a reason that is not its own. If so, the tournament winds down. */
  interruptedBy(ending: Ending<unknown>): ending is Interruption {
    if (ending.kind !== 'stopped' && ending.kind !== 'unavailable') return false;
    this.met ??= ending;
    return true;
  }

  async save(): Promise<void> {
    await this.saves.add(async () => this.options.save?.(structuredClone(this.progress)));
  }

  enter(name: string, round: number): Candidate {
    const candidate = { name, round, branch: this.branchOf(name), costUsd: 0 };
    this.progress.candidates.push(candidate);
    return candidate;
  }

  /** The worktree of this name, which may or may not exist. */
  worktree(name: string): Worktree {
    const { sandbox, folder } = this.options;
    return new Worktree(sandbox, join(folder, name), this.branchOf(name));
  }

  addWorktree(name: string, commit: string): Promise<Worktree> {
    const { repository, sandbox } = this.options;
    const { path, branch } = this.worktree(name);
    return this.changes.add(() => Worktree.add(repository, sandbox, path, branch, commit));
  }

  removeWorktree(name: string): Promise<void> {
    return this.changes.add(() => this.worktree(name).remove(this.options.repository));
  }

  /** The judges read the base, so that their folder favours neither side. */
  async judgesFolder(): Promise<string> {
    this.judgesWorktree ??= this.addWorktree('base', this.options.base);
    return (await this.judgesWorktree).path;
  }

  /** Removes each worktree and branch that has no more use, those of a killed process included. */
  async tidy(): Promise<void> {
    const { repository, branchPrefix, keepBranches, save } = this.options;
    const { candidates } = this.progress;
    const resumable = save ? candidates.filter(({ message, lost }) => message && !lost) : [];
    const best = standing(this.progress)[0] ?? candidates.find(({ commit }) => commit);

    const listed = await repository([
      'for-each-ref',
      '--format=%(refname:lstrip=2)',
      `refs/heads/${branchPrefix}-*`,
    ]);
    const worktrees = await repository(['worktree', 'list', '--porcelain']);
    const folders = new Set(worktrees.match(/(?<=^worktree .*\/)[^/\n]+$/gm));
    const doomed = [];
    for (const branch of listed.split('\n').filter(Boolean)) {
      const name = branch.slice(branchPrefix.length + 1);
      const candidate = candidates.find((each) => each.name === name);
      const pending = resumable.find((each) => each === candidate);
      // Work that is paid for and not yet committed exists only in its worktree.
      if (pending && !pending.commit) continue;
      if (folders.has(name)) await this.removeWorktree(name);
      if (!candidate || !(keepBranches || pending || candidate === best)) doomed.push(branch);
    }
    this.judgesWorktree = undefined;
    // A branch that someone has checked out to look at cannot be deleted, and may stay.
    if (doomed.length > 0) await repository.attempt(['branch', '-D', '--', ...doomed]);
  }

  private branchOf(name: string): string {
    return `${this.options.branchPrefix}-${name}`;
  }
}
