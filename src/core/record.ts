import { z } from 'zod';
import { progressSchema } from './tournament.js';
import { said } from './posted.js';

/** A comment that is owed. */
const post = said.extend({
  text: z.string(),
  /** The first comment of the review thread that it belongs in. */
  replyTo: z.number().optional(),
  /** The comment that it replies to. */
  url: z.string().optional(),
  /** It goes into the note in git, not to GitHub. */
  draft: z.boolean(),
});

const verdict = z.object({
  command: z.string(),
  /** `unusable`: it fails without the change too. */
  result: z.enum(['passed', 'failed', 'unusable']),
  output: z.string(),
});

/** One piece of the agent's work, on its way from a worktree to GitHub. */
const change = z.object({
  task: z.string(),
  stage: z.enum(['working', 'finished', 'collected', 'verified', 'pushed']),
  /** What it is announced under, and the comments and failures that it deals with. */
  topic: z.string(),
  answers: z.array(z.string()),

  /** The commit that it builds on. Unset until the worktree stands there. */
  base: z.string().optional(),
  /** The pull request's head at that time. In a handoff, `base` may be ahead of it. */
  onto: z.string().optional(),
  /** Where the branch left the default branch: what a failing command is compared with. */
  baseline: z.string().optional(),
  /** A commit being merged in, the files that conflict, and the tree that keeps our side of them. */
  merge: z
    .object({ commit: z.string(), conflicts: z.array(z.string()), oursTree: z.string() })
    .optional(),
  /** The checked commits in the mirror. */
  head: z.string().optional(),
  /** Whether it has been moved on top of a person's push. */
  replayed: z.boolean().optional(),

  /** Counted before each run, so that a crash counts too. */
  runs: z.number(),
  failures: z.number(),
  repairs: z.number(),
  /** What went wrong last time, for the next prompt. */
  setback: z.string().optional(),
  /** Why it cannot go on. If `keep`, a person can put that right. */
  problem: z.object({ text: z.string(), keep: z.boolean().optional() }).optional(),

  result: z
    .object({
      /** For work that the agent left uncommitted. */
      message: z.string(),
      proposal: z
        .object({ title: z.string(), body: z.string(), kind: z.string(), releaseNote: z.string() })
        .optional(),
      /** One with no text only records that its comment needs no reply. */
      replies: z.array(
        post
          .omit({ key: true, draft: true })
          .extend({ topic: z.string(), claimsChange: z.boolean() }),
      ),
    })
    .optional(),
  verdicts: z.array(verdict).optional(),
  /** The changed files that the verify commands themselves run. */
  touchedScripts: z.array(z.string()).optional(),
  tournament: progressSchema.optional(),
  /** Its account, in Markdown, once it is over. */
  rounds: z.string().optional(),
});

/** What GitHub cannot tell us about one issue, or one person's pull request. */
export const item = z.object({
  repository: z.object({ id: z.number(), name: z.string() }),
  number: z.number(),
  nodeId: z.string(),
  title: z.string(),
  phase: z.enum(['queued', 'implementing', 'handed-off', 'pr-open', 'failed', 'done']),
  /** How it ended, as a sentence. */
  outcome: z.string().optional(),
  attempt: z.object({ id: z.string(), at: z.number() }),
  /** Comments on the pull request from before this time are not ours to answer. */
  listensSince: z.number(),
  branch: z.string(),
  pull: z.object({ number: z.number(), nodeId: z.string() }).optional(),

  session: z.object({ id: z.string(), totalUsd: z.number() }).optional(),
  /** When the worktree was last used. Unset until it is made and set up. */
  workedAt: z.number().optional(),
  change: change.optional(),
  /** Runs in a row that the provider cut short, and when the next may start. */
  outages: z.number(),
  retryAt: z.number().optional(),
  /** Runs in a row that answered only bots. */
  botRounds: z.number(),
  /** By this attempt, and by all of them. */
  spentUsd: z.number(),
  totalUsd: z.number(),

  /** Includes what is still in the outbox. */
  said: z.array(said),
  outbox: z.array(post),
  /** When each write whose effect is unknown was sent. */
  doubts: z.record(z.string(), z.number()),
  acknowledged: z.array(z.string()),
  /** Set once a status comment is wanted. */
  status: z.object({ commentId: z.number().optional(), body: z.string().optional() }).optional(),
  labelsOwed: z.enum(['failed', 'retrying']).optional(),
  hasNote: z.boolean().optional(),

  /** Why nothing more is being done, for `oompa status`. */
  waiting: z.string(),
  /** The pulse at the last complete look, and whether only a change to it calls for another. */
  seen: z.object({ pulse: z.string(), resting: z.boolean() }).optional(),
});

export type Item = z.infer<typeof item>;
export type Change = z.infer<typeof change>;
export type Result = NonNullable<Change['result']>;
export type Reply = Result['replies'][number];
export type Post = z.infer<typeof post>;
export type Verdict = z.infer<typeof verdict>;

/** Names an item in the state, and its folder and its transcript on disk. */
export const itemKey = (repositoryId: number, number: number) => `${repositoryId}-${number}`;
export const keyOf = ({ repository, number }: Item) => itemKey(repository.id, number);
