import type { Agent } from '../agent/agent.js';
import { callAgent } from '../agent/call.js';
import type { Bracket } from './bracket.js';
import { JUDGE_RETRIES } from './defaults.js';
import { standing, type Committed, type Match, type Opinion } from '../core/tournament.js';
import { comparePrompt, verdictSchema, type Submission } from './prompts.js';
import { eventsOf } from './events.js';
import { submissionOf } from './submission.js';
import { together, unlessStopped } from './waiting.js';

/** The judges read a checkout of the base, so that their folder favours neither side. */
interface Judge {
  agent: Agent;
  cwd: string;
}

interface Side {
  candidate: Committed;
  submission: Submission;
}

/** Has the standing candidates meet in pairs, all pairs at once, until one is left. */
export async function knockOut(
  bracket: Bracket,
  round: number,
  incumbent: Committed,
): Promise<void> {
  const { options, progress } = bracket;
  const entrants = standing(progress);
  if (entrants.length < 2 || bracket.interruption) return;

  const sides = new Map<string, Side>();
  await together(
    entrants.map(async (candidate) => {
      const submission = await submissionOf(bracket.git, options.base, candidate, incumbent);
      sides.set(candidate.name, { candidate, submission });
    }),
  );

  const base = { commit: options.base, worktree: 'candidates/base' };
  const judging = options.pipeline
    .with({ setup: [], subfolder: '' })
    .write(base, async (agent, { cwd }) => {
      await playMatches(bracket, round, sides, { agent, cwd });
      return undefined;
    });
  await unlessStopped(options, judging);
}

async function playMatches(
  bracket: Bracket,
  round: number,
  sides: Map<string, Side>,
  judge: Judge,
) {
  const { options, progress } = bracket;
  const undecided = () => progress.matches.filter(({ winner }) => !winner);
  while (standing(progress).length > 1 && !bracket.interruption) {
    if (undecided().length === 0) progress.matches.push(...draw(standing(progress), round));
    const matches = undecided();
    const share = options.budgetLeft() / (2 * matches.length);
    await together(matches.map((match) => play(bracket, judge, match, sides, share)));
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

async function play(
  bracket: Bracket,
  judge: Judge,
  match: Match,
  sides: Map<string, Side>,
  share: number,
) {
  const [holder, rival] = [sideOf(sides, match.holder), sideOf(sides, match.rival)];
  await together(
    match.opinions.map((opinion) => {
      const [a, b] = opinion.a === match.holder ? [holder, rival] : [rival, holder];
      const prompt = comparePrompt(bracket.options, a.submission, b.submission);
      return ask(bracket, judge, opinion, prompt, share);
    }),
  );
  if (bracket.interruption && match.opinions.some(({ verdict }) => !verdict)) return;

  const { upset, reason } = decide(match);
  const [winner, loser] = upset ? [rival, holder] : [holder, rival];
  match.winner = winner.candidate.name;
  loser.candidate.lost = { kind: 'outranked', reason };
  bracket.options.onEvent({ type: 'verdict', match: structuredClone(match), reason });
  await bracket.save();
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

async function ask(
  bracket: Bracket,
  { agent, cwd }: Judge,
  opinion: Opinion,
  prompt: string,
  share: number,
): Promise<void> {
  const { options } = bracket;
  const { judgeRetries = JUDGE_RETRIES, compare } = options;
  let budgetUsd = share;
  while (!opinion.verdict && opinion.attempts <= judgeRetries && !bracket.interruption) {
    const { ending, costUsd } = await callAgent(agent, {
      signal: options.signal,
      onEvent: eventsOf(options.onEvent, `${opinion.a} vs ${opinion.b}`),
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
    if (!bracket.interruptedBy(ending)) opinion.attempts++;
    if (ending.kind === 'finished') {
      const { worse, reason } = ending.answer;
      opinion.verdict = { worse: worse === 'A' ? opinion.a : opinion.b, reason };
    }
    await bracket.save();
    if (ending.kind === 'over-budget') return;
  }
}
