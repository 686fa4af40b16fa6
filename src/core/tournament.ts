import { z } from 'zod';

const candidateSchema = z.object({
  name: z.string(),
  /** 0 for the implementation that the tournament starts from. */
  round: z.int(),
  branch: z.string(),
  costUsd: z.number(),
  /** Set once the agent has answered. */
  message: z.string().optional(),
  /** Set once its work is committed. */
  commit: z.string().optional(),
  /** New files that it never added to git. */
  leftOut: z.array(z.string()).optional(),
  /** The verify commands that fail. Set once they have all run. */
  failing: z.array(z.object({ command: z.string(), output: z.string() })).optional(),
  lost: z
    .object({
      kind: z.enum(['failed', 'over-budget', 'unchanged', 'failed-verify', 'outranked']),
      reason: z.string(),
    })
    .optional(),
});

/** The judge's view of a match in one order. `a` and `b` are the candidates behind the letters. */
const opinionSchema = z.object({
  a: z.string(),
  b: z.string(),
  attempts: z.int(),
  costUsd: z.number(),
  verdict: z.object({ worse: z.string(), reason: z.string() }).optional(),
});

/** The holder is the earlier of the two, and stays unless both opinions go against it. */
const matchSchema = z.object({
  round: z.int(),
  holder: z.string(),
  rival: z.string(),
  opinions: z.array(opinionSchema),
  winner: z.string().optional(),
});

/** All that a new process needs to carry a tournament on. */
export const progressSchema = z.object({
  roundsPlayed: z.int(),
  /** In the order they entered. The first that has not lost is the best so far. */
  candidates: z.array(candidateSchema),
  matches: z.array(matchSchema),
});

export type Progress = z.infer<typeof progressSchema>;
export type Candidate = z.infer<typeof candidateSchema>;
export type Loss = NonNullable<Candidate['lost']>;
export type Match = z.infer<typeof matchSchema>;
export type Opinion = z.infer<typeof opinionSchema>;

export type Committed = Candidate & { commit: string; message: string };

function isCommitted(candidate: Candidate): candidate is Committed {
  return candidate.commit !== undefined && candidate.message !== undefined;
}

/** The candidates that have work to show and have not lost, the best so far first. */
export function standing({ candidates }: Progress): Committed[] {
  return candidates.filter(isCommitted).filter((candidate) => !candidate.lost);
}

export function totalCost(items: { costUsd: number }[]): number {
  return items.reduce((sum, { costUsd }) => sum + costUsd, 0);
}
