import type { Arena } from './arena.js';
import { JUDGE_RETRIES } from './defaults.js';
import { standing, type Committed, type Match, type Opinion } from '../core/tournament.js';
import { comparePrompt, verdictSchema, type Submission } from './prompts.js';
import { callAgent, together } from './steps.js';
import { submissionOf } from './submission.js';

interface Side {
  candidate: Committed;
  submission: Submission;
}

/** Has the standing candidates meet in pairs, all pairs at once, until one is left. */
export async function knockOut(arena: Arena, round: number, incumbent: Committed): Promise<void> {
  const { options, progress } = arena;
  const entrants = standing(progress);
  if (entrants.length < 2 || arena.interruption) return;

  const sides = new Map<string, Side>();
  await together(
    entrants.map(async (candidate) => {
      const submission = await submissionOf(options, candidate, incumbent);
      sides.set(candidate.name, { candidate, submission });
    }),
  );

  const undecided = () => progress.matches.filter(({ winner }) => !winner);
  while (standing(progress).length > 1 && !arena.interruption) {
    if (undecided().length === 0) progress.matches.push(...draw(standing(progress), round));
    const matches = undecided();
    const share = options.budgetLeft() / (2 * matches.length);
    await together(
      matches.map((match) =>
        play(arena, match, sideOf(sides, match.holder), sideOf(sides, match.rival), share),
      ),
    );
  }
}

function sideOf(sides: Map<string, Side>, name: string): Side {
  const side = sides.get(name);
  if (!side) throw new Error(`The saved tournament has a match for ${name}, which has no commit.`);
  return side;
}

/** Pairs neighbours. With an odd number, the last waits for the next level. */
function draw(entrants: Committed[], round: number): Match[] {
  const opinion = (a: string, b: string): Opinion => ({ a, b, attempts: 0, costUsd: 0 });
  return entrants.flatMap(({ name: holder }, index) => {
    const rival = entrants[index + 1]?.name;
    if (index % 2 === 1 || !rival) return [];
    return { round, holder, rival, opinions: [opinion(holder, rival), opinion(rival, holder)] };
  });
}

async function play(arena: Arena, match: Match, holder: Side, rival: Side, share: number) {
  await together(
    match.opinions.map((opinion) => {
      const [a, b] = opinion.a === match.holder ? [holder, rival] : [rival, holder];
      return ask(arena, opinion, comparePrompt(arena.options, a.submission, b.submission), share);
    }),
  );
  if (arena.interruption && match.opinions.some(({ verdict }) => !verdict)) return;

  const { upset, reason } = decide(match);
  const [winner, loser] = upset ? [rival, holder] : [holder, rival];
  match.winner = winner.candidate.name;
  loser.candidate.lost = { kind: 'outranked', reason };
  arena.options.onEvent({ type: 'verdict', match: structuredClone(match), reason });
  await arena.save();
}

/** Order alone sways a model, so a verdict counts only if it holds both ways round. */
function decide({ holder, rival, opinions }: Match): { upset: boolean; reason: string } {
  const [first, second] = opinions.map(({ verdict }) => verdict);
  if (!first || !second) {
    return { upset: false, reason: `The judge gave no verdict, so ${holder} stays` };
  }
  if (first.worse !== second.worse) {
    return { upset: false, reason: `The verdict changed with the order, so ${holder} stays` };
  }
  const upset = first.worse === holder;
  return { upset, reason: `The judge preferred ${upset ? rival : holder} in both orders` };
}

async function ask(arena: Arena, opinion: Opinion, prompt: string, share: number): Promise<void> {
  const { options } = arena;
  const { judgeRetries = JUDGE_RETRIES, compare } = options;
  const cwd = await arena.judgesFolder();
  const actor = { actor: `${opinion.a} vs ${opinion.b}` };
  let budgetUsd = share;
  while (!opinion.verdict && opinion.attempts <= judgeRetries && !arena.interruption) {
    const { ending, costUsd } = await callAgent(options, actor, {
      prompt,
      cwd,
      systemPrompt: compare?.systemPrompt,
      appendSystemPrompt: compare?.appendSystemPrompt,
      schema: verdictSchema,
      readOnly: true,
      budgetUsd: Math.min(budgetUsd, options.budgetLeft()),
    });
    budgetUsd -= costUsd;
    opinion.costUsd += costUsd;
    if (!arena.interruptedBy(ending)) opinion.attempts++;
    if (ending.kind === 'finished') {
      const { worse, reason } = ending.answer;
      opinion.verdict = { worse: worse === 'A' ? opinion.a : opinion.b, reason };
    }
    await arena.save();
    if (ending.kind === 'over-budget') return;
  }
}
