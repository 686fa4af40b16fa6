import { setMaxListeners } from 'node:events';
import { Arena } from './arena.js';
import { planRound } from './budget.js';
import { build } from './candidate.js';
import { knockOut } from './knockout.js';
import type { TournamentOptions } from './options.js';
import { outcomeOf, type Outcome, type TournamentEnding } from './outcome.js';
import { standing, type Candidate, type Committed } from '../core/tournament.js';
import { implementPrompt, improvePrompt } from './prompts.js';
import { sleep, together } from './steps.js';

/**
 * Improves an implementation in rounds of challengers, or carries on from saved progress. It leaves
 * the winner's branch and, after an interruption, what resuming needs.
 */
export async function runTournament(options: TournamentOptions): Promise<Outcome> {
  // Every parallel call listens to the signal, which Node would take for a leak.
  if (options.signal) setMaxListeners(Infinity, options.signal);
  const arena = new Arena(options);
  let ending: TournamentEnding;
  try {
    ending = await play(arena);
  } catch (error) {
    await arena.tidy().catch(() => {});
    throw error;
  }
  await arena.tidy();
  const outcome = outcomeOf(arena.progress, ending);
  options.onEvent({ type: 'tournament-end', outcome });
  return outcome;
}

async function play(arena: Arena): Promise<TournamentEnding> {
  const { options, progress } = arena;
  const first = progress.candidates[0] ?? (await enterFirst(arena));
  await build(arena, first, {
    ...options.implement,
    prompt: implementPrompt(options),
    budgetUsd: options.budgetLeft(),
  });

  for (;;) {
    if (arena.interruption) return arena.interruption;
    const [best] = standing(progress);
    if (!best) return { kind: 'failed', reason: first.lost?.reason ?? 'It did not finish' };

    const round = progress.roundsPlayed + 1;
    if (!progress.candidates.some((candidate) => candidate.round === round)) {
      const ending = reasonToStop(arena, best);
      if (ending) return ending;
      if (round > 1) await sleep(options, options.sleepMs);
      if (arena.interruption) return arena.interruption;
      for (let n = 1; n <= options.challengers; n++) arena.enter(`r${round}c${n}`, round);
    }
    await playRound(arena, round, best);
  }
}

async function enterFirst(arena: Arena): Promise<Candidate> {
  const { incumbent, repository, rounds, verify, onEvent } = arena.options;
  const first = arena.enter('first', 0);
  if (incumbent) {
    const { commit, message, failing = verify.length === 0 ? [] : undefined } = incumbent;
    await repository(['update-ref', `refs/heads/${first.branch}`, commit]);
    return Object.assign(first, { commit, message, failing });
  }
  onEvent({ type: 'round', number: 0, of: rounds, branch: first.branch });
  return first;
}

function reasonToStop({ options, progress }: Arena, best: Committed): TournamentEnding | undefined {
  const { rounds, patience = Infinity, challengers, incumbent } = options;
  if (progress.roundsPlayed >= rounds) return { kind: 'finished' };
  if (progress.roundsPlayed - best.round >= patience) return { kind: 'out-of-patience' };
  const left = options.budgetLeft();
  const { estimateUsd } = planRound(progress, challengers, incumbent?.costUsd);
  return left <= 0 || left < estimateUsd ? { kind: 'out-of-budget' } : undefined;
}

async function playRound(arena: Arena, round: number, incumbent: Committed): Promise<void> {
  const { options, progress } = arena;
  options.onEvent({ type: 'round', number: round, of: options.rounds, branch: incumbent.branch });

  const challengers = progress.candidates.filter((candidate) => candidate.round === round);
  const unwritten = challengers.filter(({ commit, lost }) => !commit && !lost).length;
  const { buildingShare } = planRound(progress, unwritten, options.incumbent?.costUsd);
  const assignment = {
    ...options.improve,
    prompt: improvePrompt(options, progress, incumbent),
    budgetUsd: (options.budgetLeft() * buildingShare) / unwritten,
    incumbent,
  };
  await together(challengers.map((challenger) => build(arena, challenger, assignment)));
  await knockOut(arena, round, incumbent);
  if (arena.interruption) return;

  progress.roundsPlayed = round;
  await arena.save();
  await arena.tidy();
}
