import { z } from 'zod';
import { holdIn } from '../core/marker.js';
import { MAX_REPAIRS } from '../core/work.js';
import { posted } from '../core/posted.js';
import type { Failure, Hold } from '../core/record.js';

const TASK_IDS: Record<string, string> = {
  'answer feedback': 'feedback',
  'fix CI': 'fix-ci',
  'merge the base': 'update',
};

// These schemas check only what the migration reads. Format 2's own checks the outcome.
const change = z.object({
  task: z.string(),
  stage: z.enum(['working', 'finished', 'collected', 'verified', 'pushed']),
  topic: z.string(),
  answers: z.array(z.string()),
  base: z.string().optional(),
  onto: z.string().optional(),
  baseline: z.string().optional(),
  merge: z.object({ commit: z.string() }).optional(),
  head: z.string().optional(),
  replayed: z.boolean().default(false),
  runs: z.number(),
  failures: z.number(),
  repairs: z.number(),
  setback: z.string().optional(),
  problem: z.object({ text: z.string(), keep: z.boolean().default(false) }).optional(),
  result: z.unknown().optional(),
  verdicts: z.array(z.object({ result: z.string() })).default([]),
  tournament: z.unknown().optional(),
  rounds: z.string().optional(),
});

const item = z.looseObject({
  phase: z.string(),
  attempt: z.object({ id: z.string(), at: z.number() }),
  workedAt: z.number().optional(),
  pull: z.unknown().optional(),
  change: change.optional(),
  outages: z.number(),
  retryAt: z.number().optional(),
  said: z.array(posted),
  doubts: z.record(z.string(), z.number()),
});

type Change = z.infer<typeof change>;
type OldItem = z.infer<typeof item>;

/** An item of format 1 in the shape of format 2, or undefined if it is not valid. */
export function migrateItem(saved: unknown): unknown {
  const old = item.safeParse(saved).data;
  if (!old) return undefined;
  const work = old.change && workOf(old.change);
  // The time 0 says that the push was long enough ago to look for it.
  const mayBePushed =
    work?.stage === 'checking' && !!old.pull && !!old.change && wasAtPush(old.change);
  return {
    ...old,
    work,
    hold: holdOf(old),
    failures: failuresOf(old),
    posted: old.said,
    unconfirmedWrites: { ...old.doubts, ...(mayBePushed && { push: 0 }) },
    seen: undefined,
  };
}

function wasAtPush({ stage, verdicts, repairs }: Change): boolean {
  const repairing = repairs < MAX_REPAIRS && verdicts.some(({ result }) => result === 'failed');
  return stage === 'pushed' || (stage === 'verified' && !repairing);
}

function holdOf({ said, attempt, phase, change }: OldItem): Hold | undefined {
  const hold = holdIn(said, attempt.id);
  if (hold?.kind !== 'question') return hold;
  const beforePull = phase === 'queued' || phase === 'implementing';
  const unfinished = !change || (change.stage === 'working' && !change.problem);
  return beforePull && unfinished ? hold : undefined;
}

function failuresOf({ outages, retryAt = 0, workedAt, attempt }: OldItem): Record<string, Failure> {
  if (outages === 0) return {};
  const message = 'the model is not answering';
  const since = workedAt ?? attempt.at;
  return { run: { kind: 'passing', message, count: outages, since, retryAt } };
}

function workOf(change: Change) {
  const { stage, base, head, problem, result, replayed, runs, failures, repairs } = change;
  const common = {
    task: TASK_IDS[change.task] ?? change.task,
    topic: change.topic,
    answers: change.answers,
    tries: { runs, failures, repairs },
    lastError: change.setback,
    tournament: tournamentOf(change),
  };
  const kept = unfinishedOf(change);
  if (problem) {
    return { ...common, stage: 'failed', reason: problem.text, mendable: problem.keep, kept };
  }
  if (!kept) return { ...common, stage: 'starting' };
  if (stage === 'working') return { ...common, ...kept, stage: 'running' };
  if (stage === 'finished') {
    const from = kept.head ?? base;
    return { ...common, ...kept, stage: 'collecting', from, result, take: 'all' };
  }

  // Format 1's checks ran in the agent's own folder, so its verdicts prove nothing.
  const checking = { ...common, ...kept, stage: 'checking', result, replayed };
  if (stage !== 'pushed') return checking;
  if (head === base) {
    const unchecked = { verdicts: [], touchedScripts: [] };
    return { ...checking, ...unchecked, stage: 'reporting', delivery: 'nothing' };
  }
  // These commits are on GitHub already, so no repair or tournament may replace them.
  return {
    ...checking,
    tries: { runs, failures, repairs: MAX_REPAIRS },
    tournament: { state: 'over', report: change.rounds ?? '' },
  };
}

function unfinishedOf({ stage, base, onto, baseline, merge, replayed, ...change }: Change) {
  if (!base) return undefined;
  // Until a rebase had been collected, `head` still named the commit from before it.
  const head = replayed && stage === 'finished' ? undefined : change.head;
  const start = { base, onto, baseline: baseline ?? merge?.commit ?? base, merging: merge?.commit };
  return { start, head, from: head ? undefined : base, leftOut: [] };
}

function tournamentOf({ rounds, tournament }: Change) {
  if (rounds) return { state: 'over', report: rounds };
  return tournament ? { state: 'under-way', progress: tournament } : undefined;
}
