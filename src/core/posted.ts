import { z } from 'zod';

/** One comment of Oompa's. It never posts twice under one key. */
export const posted = z.object({
  /** `<attempt>:<topic>`. */
  key: z.string(),
  /** The ids of the comments that it deals with. */
  answers: z.array(z.string()),
});

/** A comment that waits in the outbox. */
export const post = posted.extend({
  text: z.string(),
  /** The first comment of the review thread that it belongs in. */
  replyTo: z.number().optional(),
  /** The comment that it replies to. */
  url: z.string().optional(),
  /** It goes into the handoff's note, for a person to post. */
  draft: z.boolean(),
});

export type Posted = z.infer<typeof posted>;
export type Post = z.infer<typeof post>;

/** How Oompa begins when it will not implement an issue yet. These are on GitHub, so they stay. */
export const OPENINGS = {
  question: 'I have a question',
  declined: 'I think this should not be done as it stands',
};

/** Whether a comment of Oompa's asks something, so that "OK" or 👍 is an answer to it. */
export function isQuestion(text: string): boolean {
  if (text.includes(`${OPENINGS.declined}:`)) return false;
  return (
    text.includes(`${OPENINGS.question}:`) || /[?？](?:\s|$)/.test(text.replace(/(`+)[^`]+\1/g, ''))
  );
}
