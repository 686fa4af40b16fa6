import { z } from 'zod';
import { post } from './posted.js';
import { progressSchema } from './tournament.js';

/** Repair runs for one piece of work. */
export const MAX_REPAIRS = 2;

const sha = z.string();

/** Where a piece of work starts in the history. */
const start = z.object({
  /** The commit that it builds on. */
  base: sha,
  /** The pull request's head at that time. In a handoff, `base` may be ahead of it. */
  onto: sha.optional(),
  /** Where the branch left its base branch. A failing check is compared with this commit. */
  baseline: sha,
  /** The base branch's commit, if the work is to merge it in. */
  merging: sha.optional(),
});

/** The agent's answer, as what is to be published. */
const result = z.object({
  /** The commit message for what the agent left uncommitted. */
  message: z.string(),
  /** The text of a new pull request. */
  proposal: z
    .object({ title: z.string(), body: z.string(), kind: z.string(), releaseNote: z.string() })
    .optional(),
  /** One with no text only records that its comment needs no reply. */
  replies: z.array(
    post.omit({ key: true, draft: true }).extend({ topic: z.string(), claimsChange: z.boolean() }),
  ),
});

/** The hosts that the sandbox kept a failing command from. No repair could change that. */
const refusedHosts = z.array(z.string()).optional();

/** How one command fared in a fresh checkout of the change. */
const verdict = z.discriminatedUnion('result', [
  z.object({ result: z.literal('passed'), command: z.string() }),
  z.object({ result: z.literal('failed'), command: z.string(), output: z.string(), refusedHosts }),
  z.object({
    result: z.literal('fails-on-base'),
    command: z.string(),
    output: z.string(),
    baseCommit: sha,
    baseOutput: z.string(),
    /** Whether the change's output shows failures that the base's does not. */
    hasNewFailures: z.boolean(),
    refusedHosts,
  }),
  // It was stopped early, because it hangs at `baseCommit`.
  z.object({
    result: z.literal('not-waited-for'),
    command: z.string(),
    output: z.string(),
    baseCommit: sha,
  }),
]);

/** What the agent goes on from. */
const unfinished = z.object({
  start,
  /** Commits that are already in the mirror, and were sent back for more work. */
  head: sha.optional(),
  /** The commit at which the last run began. The workspace may hold more work on top of it. */
  from: sha.optional(),
  /** New files that earlier runs never added to git. */
  leftOut: z.array(z.string()),
});

const committed = unfinished.extend({
  head: sha,
  result,
  /** Whether the commits have been moved on top of a person's push. */
  replayed: z.boolean(),
});

const checked = committed.extend({
  verdicts: z.array(verdict),
  /** The changed files that the checks themselves run, such as the Makefile. */
  touchedScripts: z.array(z.string()),
});

const common = z.object({
  /** A task's id: `implement`, `feedback`, `fix-ci` or `update`. */
  task: z.string(),
  /** What it is reported under, and the ids of the comments and failures that it deals with. */
  topic: z.string(),
  answers: z.array(z.string()),
  /** Runs and repairs are counted before they start, so that a crash counts too. */
  tries: z.object({ runs: z.number(), failures: z.number(), repairs: z.number() }),
  /** Why the last try came to nothing, for the next prompt. */
  lastError: z.string().optional(),
  tournament: z
    .discriminatedUnion('state', [
      z.object({ state: z.literal('under-way'), progress: progressSchema }),
      z.object({ state: z.literal('over'), report: z.string() }),
    ])
    .optional(),
});

const stage = <Name extends string, Shape extends z.ZodRawShape>(name: Name, shape: Shape) =>
  z.object({ ...common.shape, ...shape, stage: z.literal(name) });

/** One run of a task, on its way from the agent to GitHub. */
export const work = z.discriminatedUnion('stage', [
  stage('starting', {}),
  stage('running', unfinished.shape),
  // The agent has answered, and its work is still in the workspace.
  stage('collecting', {
    ...unfinished.shape,
    from: sha,
    result,
    /** `all` takes uncommitted work too, and `nothing` not even commits. */
    take: z.enum(['all', 'commits', 'nothing']),
  }),
  stage('checking', committed.shape),
  stage('publishing', checked.shape),
  // `dropped`: the commits were pushed, and a person's force-push has removed them.
  stage('reporting', { ...checked.shape, delivery: z.enum(['pushed', 'nothing', 'dropped']) }),
  stage('failed', {
    reason: z.string(),
    /** Whether a person can put the cause right, so that the work is worth keeping. */
    mendable: z.boolean(),
    kept: unfinished.optional(),
    /** Set if only the push failed, so that it can be tried again as it is. */
    unpushed: checked.optional(),
  }),
]);

export type Work = z.infer<typeof work>;
export type WorkAt<Stage extends Work['stage']> = Extract<Work, { stage: Stage }>;
export type Start = z.infer<typeof start>;
export type Unfinished = z.infer<typeof unfinished>;
export type Result = z.infer<typeof result>;
export type Reply = Result['replies'][number];
export type Take = WorkAt<'collecting'>['take'];
export type Delivery = WorkAt<'reporting'>['delivery'];
export type Verdict = z.infer<typeof verdict>;
