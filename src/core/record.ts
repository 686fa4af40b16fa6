import { z } from 'zod';
import { post, posted } from './posted.js';
import { work } from './work.js';

/** A wait that only a person can end: a question by a reply, and the others by labelling again. */
const hold = z.object({ kind: z.enum(['question', 'stopped', 'budget', 'refused']) });

/** An action that keeps going wrong. */
const failure = z.object({
  /**
   * `early`: nothing is wrong, but it is too soon. `passing`: GitHub, the network or the model is
   * in trouble. `refused`: GitHub said no. `host`: only the operator can mend it.
   */
  kind: z.enum(['early', 'passing', 'refused', 'host']),
  message: z.string(),
  /** Failures in a row, and when the first was. */
  count: z.number(),
  since: z.number(),
  retryAt: z.number(),
});

/** A workflow would hand a secret, or a right to write, to the item's unreviewed code. */
const exposure = z.object({
  why: z.string(),
  notice: z.object({ topic: z.string(), text: z.string() }),
  /** The attempt and the snapshot in which that was last seen. */
  attemptId: z.string(),
  readAt: z.number(),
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
  /** The trusted person's `labeled` event that the work is for. */
  attempt: z.object({ id: z.string(), at: z.number() }),
  /** Comments on the pull request from before this time are not ours to answer. */
  listensSince: z.number(),
  branch: z.string(),
  pull: z.object({ number: z.number(), nodeId: z.string() }).optional(),

  work: work.optional(),
  hold: hold.optional(),
  exposure: exposure.optional(),
  /** By the type of action. Each waits by itself, so a refused push does not hold up a comment. */
  failures: z.record(z.string(), failure),
  /** Since when GitHub has not shown the item or its repository. */
  missingSince: z.number().optional(),

  session: z.object({ id: z.string(), totalUsd: z.number() }).optional(),
  /** When the workspace was last used. Unset while there is none. */
  workedAt: z.number().optional(),
  /** Runs in a row that answered only bots. */
  botRounds: z.number(),
  /** By this attempt, and by all of them. */
  spentUsd: z.number(),
  totalUsd: z.number(),

  /** Includes what is still in the outbox. */
  posted: z.array(posted),
  outbox: z.array(post),
  /** When each write was sent that may or may not have taken effect. */
  unconfirmedWrites: z.record(z.string(), z.number()),
  acknowledged: z.array(z.string()),
  /** Set once a status comment is wanted. */
  status: z.object({ commentId: z.number().optional(), body: z.string().optional() }).optional(),
  labelsOwed: z.enum(['failed', 'retrying']).optional(),
  hasNote: z.boolean().optional(),

  /** Why nothing more is being done, for `oompa status`. */
  waiting: z.string(),
  /** The fingerprint at the last complete look, and whether only a new one calls for another. */
  seen: z.object({ fingerprint: z.string(), resting: z.boolean() }).optional(),
});

type DeepReadonly<T> = T extends unknown[]
  ? T
  : T extends object
    ? { readonly [Key in keyof T]: DeepReadonly<T[Key]> }
    : T;

/** Read-only, because only `reduce` makes a new one. */
export type Item = DeepReadonly<z.infer<typeof item>>;
export type Hold = z.infer<typeof hold>;
export type Failure = z.infer<typeof failure>;

/** Names an item in the state, and its workspace and its transcript on disk. */
export const itemKey = (repositoryId: number, number: number) => `${repositoryId}-${number}`;
export const keyOf = ({ repository, number }: Item) => itemKey(repository.id, number);
