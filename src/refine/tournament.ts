import { setMaxListeners } from 'node:events';
import { Bracket } from './bracket.js';
import { planRound } from './budget.js';
import { build } from './candidate.js';
import { knockOut } from './knockout.js';
import type { TournamentOptions } from './options.js';
import { outcomeOf, type Outcome, type TournamentEnding } from './outcome.js';
import { standing, type Candidate, type Committed } from '../core/tournament.js';
import { implementPrompt, improvePrompt } from './prompts.js';
import { sleep, together } from './waiting.js';

/**
 * Improves an implementation in rounds of challengers, or carries on from saved progress. It leaves
 * the winner's branch and, after an interruption, what resuming needs.
 */
export async function runTournament(options: TournamentOptions): Promise<Outcome> {
  // Every parallel call listens to the signal, which Node would take for a leak.
  if (options.signal) setMaxListeners(Infinity, options.signal);
  const bracket = new Bracket(options);
  let ending: TournamentEnding;
  try {
    ending = await play(bracket);
  } catch (error) {
    await bracket.tidy().catch(() => {});
    throw error;
  }
  await bracket.tidy();
  const outcome = outcomeOf(bracket.progress, ending);
  options.onEvent({ type: 'tournament-end', outcome });
  return outcome;
}

async function play(bracket: Bracket): Promise<TournamentEnding> {
  const { options, progress } = bracket;
  const first = progress.candidates[0] ?? (await enterFirst(bracket));
  await build(bracket, first, {
    ...options.implement,
    prompt: implementPrompt(options),
    budgetUsd: options.budgetLeft(),
  });

  for (;;) {
    if (bracket.interruption) return bracket.interruption;
    const [best] = standing(progress);
    if (!best) return { kind: 'failed', reason: first.lost?.reason ?? 'It did not finish' };

    const round = progress.roundsPlayed + 1;
    if (!progress.candidates.some((candidate) => candidate.round === round)) {
      const ending = reasonToStop(bracket, best);
      if (ending) return ending;
      if (round > 1) await sleep(options);
      if (bracket.interruption) return bracket.interruption;
      for (let n = 1; n <= options.challengers; n++) bracket.enter(`r${round}c${n}`, round);
    }
    await playRound(bracket, round, best);
  }
}

async function enterFirst(bracket: Bracket): Promise<Candidate> {
  const { incumbent, rounds, onEvent } = bracket.options;
  const first = bracket.enter('first', 0);
  if (incumbent) {
    await bracket.keep(first, incumbent.commit);
    first.message = incumbent.message;
    first.failing = incumbent.failing;
  } else onEvent({ type: 'round', number: 0, of: rounds, branch: first.branch });
  return first;
}

function reasonToStop(
  { options, progress }: Bracket,
  best: Committed,
): TournamentEnding | undefined {
  const { rounds, patience = Infinity, challengers, incumbent } = options;
  if (progress.roundsPlayed >= rounds) return { kind: 'finished' };
  if (progress.roundsPlayed - best.round >= patience) return { kind: 'out-of-patience' };
  const left = options.budgetLeft();
  const { estimateUsd } = planRound(progress, challengers, incumbent?.costUsd);
  return left <= 0 || left < estimateUsd ? { kind: 'out-of-budget' } : undefined;
}

async function playRound(bracket: Bracket, round: number, incumbent: Committed): Promise<void> {
  const { options, progress } = bracket;
  options.onEvent({ type: 'round', number: round, of: options.rounds, branch: incumbent.branch });

  const challengers = progress.candidates.filter((candidate) => candidate.round === round);
  const unwritten = challengers.filter(({ commit, lost }) => !commit && !lost).length;
  const { buildingShare } = planRound(progress, unwritten, options.incumbent?.costUsd);
  const brief = {
    ...options.improve,
    prompt: improvePrompt(options, progress, incumbent),
    budgetUsd: (options.budgetLeft() * buildingShare) / unwritten,
    incumbent,
  };
  await together(challengers.map((challenger) => build(bracket, challenger, brief)));
  await knockOut(bracket, round, incumbent);
  if (bracket.interruption) return;

  progress.roundsPlayed = round;
  await bracket.save();
  await bracket.tidy();
}
