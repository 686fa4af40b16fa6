import PQueue from 'p-queue';
import type { Ending } from '../agent/agent.js';
import { standing, type Candidate, type Progress } from '../core/tournament.js';
import type { Git } from '../git/git.js';
import type { TournamentOptions } from './options.js';
import type { Interruption } from './outcome.js';

/** A tournament under way: its progress, and the branches that keep its candidates' commits. */
export class Bracket {
  readonly progress: Progress;
  readonly git: Git;
  private met?: Interruption;
  private readonly saves = new PQueue({ concurrency: 1 });

  constructor(readonly options: TournamentOptions) {
    const { progress = { roundsPlayed: 0, candidates: [], matches: [] } } = options;
    this.progress = structuredClone(progress);
    this.git = options.pipeline.options.repository.git;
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
    const candidate = { name, round, branch: `${this.options.branchPrefix}-${name}`, costUsd: 0 };
    this.progress.candidates.push(candidate);
    return candidate;
  }

  async keep(candidate: Candidate, commit: string): Promise<void> {
    await this.git(['update-ref', this.options.refPrefix + candidate.branch, commit]);
    candidate.commit = commit;
  }

  /** Deletes the branches that have no more use. */
  async tidy(): Promise<void> {
    const { refPrefix, keepBranches, save } = this.options;
    if (keepBranches) return;
    const { candidates } = this.progress;
    const best = standing(this.progress)[0] ?? candidates.find(({ commit }) => commit);
    const doomed = candidates
      .filter((candidate) => candidate.commit && candidate !== best && (candidate.lost || !save))
      .map(({ branch }) => branch);
    if (doomed.length === 0) return;
    // Unlike `update-ref`, `branch` spares one that a person has checked out to look at.
    const input = doomed.map((branch) => `delete ${refPrefix}${branch}\n`).join('');
    if (refPrefix === 'refs/heads/') await this.git.attempt(['branch', '-D', '--', ...doomed]);
    else await this.git(['update-ref', '--stdin'], { input });
  }
}
