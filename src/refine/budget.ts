import { totalCost, type Progress } from '../core/tournament.js';

/** A judge call's cost as a part of a candidate's, until one has been seen. */
const JUDGE_GUESS = 0.25;

export interface RoundPlan {
  /** What the round would cost at the tournament's average prices so far. */
  estimateUsd: number;
  /** The part of the budget that is the challengers'. The rest is kept for judging them. */
  buildingShare: number;
}

export function planRound(progress: Progress, challengers: number, incumbentUsd = 0): RoundPlan {
  const building = average(progress.candidates) ?? incumbentUsd;
  const opinions = progress.matches.flatMap(({ opinions }) => opinions);
  const judging = average(opinions) ?? building * JUDGE_GUESS;
  // A knockout has one match for each challenger, and a match is two calls.
  const each = building + 2 * judging;
  return {
    estimateUsd: challengers * each,
    buildingShare: building > 0 ? building / each : 1 / (1 + 2 * JUDGE_GUESS),
  };
}

function average(items: { costUsd: number }[]): number | undefined {
  const paid = items.filter(({ costUsd }) => costUsd > 0);
  return paid.length > 0 ? totalCost(paid) / paid.length : undefined;
}
