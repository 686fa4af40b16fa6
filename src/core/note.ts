import { z } from 'zod';
import { posted } from './posted.js';

const commit = z.string().regex(/^[0-9a-f]{40,64}$/);

/** What Oompa would have posted, left in git for a maintainer to pick up with `oompa adopt`. */
const note = z.object({
  version: z.literal(1),
  number: z.number(),
  title: z.string(),
  /** The repository's web address. */
  repositoryUrl: z.string(),
  /** The branch that the work is meant to be merged into. */
  baseBranch: z.string(),
  /** The pull request that Oompa follows, once there is one. */
  pull: z.object({ number: z.number(), branch: z.string(), head: commit }).optional(),
  /** Oldest first. The note's commit has each `head` among its ancestors. */
  changes: z.array(
    z.object({
      key: z.string(),
      /** The commits are `base..head`. */
      base: commit,
      head: commit,
      /** The pull request's head when the change was made, which `base` is or descends from. */
      onto: commit.optional(),
      /** Only an implementation has these. It starts the work afresh. */
      branch: z.string().optional(),
      proposal: z.object({ title: z.string(), body: z.string() }).optional(),
    }),
  ),
  /** Questions, failures and drafted replies, oldest first. `url` is the comment replied to. */
  posts: z.array(posted.extend({ text: z.string(), url: z.string().optional() })),
});

export type Note = z.infer<typeof note>;

export const NOTE_FILE = 'note.json';
export const NOTES_PREFIX = 'ai/notes/issue-';
export const noteBranch = (number: number) => `${NOTES_PREFIX}${number}`;
/** The branch that `oompa adopt` makes. The worker knows the pull request by this name. */
export const adoptedBranch = (number: number) => `oompa/issue-${number}`;

export function parseNote(text: string, number: number): Note {
  try {
    return note.parse(JSON.parse(text));
  } catch (cause) {
    const advice = 'Upgrade Oompa, or delete that branch if it was edited by hand.';
    throw new Error(`Cannot read ${NOTE_FILE} on ${noteBranch(number)}. ${advice}`, { cause });
  }
}
