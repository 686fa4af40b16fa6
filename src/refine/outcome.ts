import { standing, totalCost, type Loss, type Match, type Progress } from '../core/tournament.js';

export interface Iteration {
  result: 'done' | 'verified' | 'failed-verify' | 'failed' | 'unfinished';
  reason: string;
  costUsd: number;
}

export interface LoopOutcome {
  ending: 'finished' | 'verified' | 'out-of-budget' | 'unavailable' | 'stopped';
  /** No iteration failed, and the verify commands, if there are any, passed in the end. */
  succeeded: boolean;
  iterations: Iteration[];
  costUsd: number;
}

/** Saved progress can be resumed after either of these. */
export type Interruption = { kind: 'stopped' } | { kind: 'unavailable'; reason: string };

export type TournamentEnding =
  | { kind: 'finished' }
  | { kind: 'out-of-patience' }
  | { kind: 'out-of-budget' }
  /** There was no first implementation to improve on. */
  | { kind: 'failed'; reason: string }
  | Interruption;

export interface CandidateAccount {
  name: string;
  branch: string;
  result: 'winner' | 'unfinished' | Loss['kind'];
  /** Why it lost. It may hold a model's or a command's words, so it is untrusted. */
  reason: string;
  costUsd: number;
}

export interface RoundAccount {
  /** Round 0 holds only the implementation that the tournament started from. */
  number: number;
  candidates: CandidateAccount[];
  matches: Match[];
  judgingUsd: number;
}

export interface Outcome {
  ending: TournamentEnding;
  /** The best so far. With an incumbent given there always is one, and in round 0 it is that. */
  winner?: {
    name: string;
    round: number;
    branch: string;
    commit: string;
    message: string;
    /** The verify commands that it fails. Undefined if they have not run. */
    failing?: string[];
    /** New files that it never added to git. */
    leftOut?: string[];
  };
  /** The branch that keeps what a first implementation had done when it was cut short. */
  salvaged?: string;
  rounds: RoundAccount[];
  costUsd: number;
}

export function outcomeOf(progress: Progress, ending: TournamentEnding): Outcome {
  const [best] = standing(progress);
  const numbers = new Set(progress.candidates.map(({ round }) => round));
  const rounds = [...numbers].map((number): RoundAccount => {
    const matches = progress.matches.filter(({ round }) => round === number);
    const candidates = progress.candidates
      .filter(({ round }) => round === number)
      .map(({ name, branch, lost, costUsd }): CandidateAccount => {
        const result = lost?.kind ?? (name === best?.name ? 'winner' : 'unfinished');
        return { name, branch, result, reason: lost?.reason ?? '', costUsd };
      });
    return { number, candidates, matches, judgingUsd: judgingCost(matches) };
  });
  const [first] = progress.candidates;
  return {
    ending,
    winner: best && {
      name: best.name,
      round: best.round,
      branch: best.branch,
      commit: best.commit,
      message: best.message,
      failing: best.failing?.map(({ command }) => command),
      leftOut: best.leftOut,
    },
    salvaged: !best && first?.commit ? first.branch : undefined,
    rounds,
    costUsd: totalCost(progress.candidates) + judgingCost(progress.matches),
  };
}

function judgingCost(matches: Match[]): number {
  return totalCost(matches.flatMap(({ opinions }) => opinions));
}
