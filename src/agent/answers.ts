import { z } from 'zod';

export function implementAnswer(kinds: string[]) {
  return z.object({
    outcome: z.enum(['done', 'question', 'declined']),
    title: z.string().describe("If done: the pull request's title").default(''),
    body: z.string().describe("If done: the pull request's description, in Markdown").default(''),
    kind: z.enum(kinds).describe('If done: the kind of change').optional(),
    releaseNote: z.string().describe('If done: one line for users, or NONE').default(''),
    message: z.string().describe('Otherwise: your question, or why you decline').default(''),
  });
}

export function feedbackAnswer(ids: string[]) {
  return z.object({
    replies: z.array(
      z.object({
        id: z.enum(ids),
        action: z
          .enum(['changed', 'answered', 'none'])
          .describe('changed: you changed code for it. none: it is talk between people'),
        text: z.string().describe('Your reply, in Markdown. Empty if the action is none'),
      }),
    ),
  });
}

export const ciAnswer = z.object({
  outcome: z.enum(['fixed', 'unrelated']),
  text: z.string().describe('The cause of each failure, and what you did about it'),
});

export const summaryAnswer = z.object({
  text: z.string().describe('What you did, in a few sentences'),
});
