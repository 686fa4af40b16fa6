import { z } from 'zod';
import { remark } from '../agent/prompts/parts.js';
import type { Comment } from '../core/snapshot.js';
import { answered, nextTopic, type Known } from '../core/view.js';
import type { Reply } from '../core/work.js';
import { codeBlock, inertText } from '../text/inert.js';
import { paragraphs } from '../text/paragraphs.js';
import { MAX_PROMPT_CHARACTERS, type Run, type Task } from './task.js';

/** After this many runs for bots alone, they are not heard again until a person speaks. */
const MAX_BOT_ROUNDS = 3;
const MAX_COMMENTS_PER_RUN = 100;

const UNANSWERED = {
  action: 'answered',
  text: 'I read this, but the run gave no reply to it. Please comment again if it still stands.',
};

const answerTo = (ids: string[]) =>
  z.object({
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

/** Answers reviews and comments on a pull request, all that are new in one run. */
export const feedback: Task<z.infer<ReturnType<typeof answerTo>>> = {
  id: 'feedback',
  verb: 'answer feedback',
  on: 'pull',
  heard: pending,

  trigger(view) {
    let room = MAX_PROMPT_CHARACTERS - 10_000;
    const batch = pending(view)
      .slice(0, MAX_COMMENTS_PER_RUN)
      .filter((comment, index) => (room -= describeComment(comment).length) > 0 || index === 0);
    if (batch.length === 0) return undefined;
    const run = {
      topic: nextTopic(view, 'feedback'),
      answers: batch.map(({ id }) => id),
      byBots: batch.every(({ bot }) => bot),
    };
    return { why: `${batch.length} comment(s) want an answer`, run };
  },

  prompt: (run) =>
    paragraphs(
      `Reviewers have commented on the pull request. Make and commit the changes that they ask for. If
you think that a request is mistaken, say why and leave the code. Give one entry in your answer for
each id below. The worker adds the commit's name to your reply.`,
      ...commentsOf(run).map(describeComment),
    ),

  schema: ({ answers }) => answerTo(answers),

  accept(answer, run) {
    const replies = commentsOf(run).map((comment) => {
      const given = answer.replies.find(({ id }) => id === comment.id);
      const earlier = run.previous?.replies.find(({ answers }) => answers.includes(comment.id));
      return given || !earlier ? replyTo(comment, given ?? UNANSWERED) : earlier;
    });
    const message =
      'Address review feedback\n\nThe replies in the review say what changed and why.';
    // A run that only answers may still leave files about, from running the tests for one.
    const take = replies.some(({ claimsChange }) => claimsChange) ? 'all' : 'commits';
    return { result: { message, replies }, take };
  },
};

function pending(known: Known): Comment[] {
  const { item, snapshot } = known;
  const done = answered(known);
  // In a handoff a person posts our drafts, which must not come back as feedback.
  const drafts = (snapshot.note?.posts ?? []).map(({ text }) => words(text));
  const waiting = (snapshot.pull?.comments ?? []).filter(
    ({ id, at, body, wantsAnswer }) =>
      wantsAnswer && at >= item.listensSince && !done.has(id) && !drafts.includes(words(body)),
  );
  return item.botRounds >= MAX_BOT_ROUNDS && waiting.every(({ bot }) => bot) ? [] : waiting;
}

const words = (text: string) => text.replace(/[^\p{L}\p{N}]+/gu, '');

function commentsOf({ snapshot, answers }: Run): Comment[] {
  return (snapshot.pull?.comments ?? []).filter(({ id }) => answers.includes(id));
}

function describeComment(comment: Comment): string {
  const { id, thread } = comment;
  return paragraphs(
    `## Comment ${id}`,
    thread && `On ${JSON.stringify(thread.path)}${thread.line ? `, line ${thread.line}` : ''}:`,
    thread && codeBlock(thread.hunk, 'diff'),
    ...(thread?.earlier ?? []).map((earlier) => `Earlier in the thread, ${remark(earlier)}`),
    remark(comment),
  );
}

function replyTo(comment: Comment, { action, text }: { action: string; text: string }): Reply {
  return {
    topic: `reply-${comment.id}`,
    answers: [comment.id],
    text: action === 'none' ? '' : inertText(text.trim() || 'Noted.'),
    claimsChange: action === 'changed',
    replyTo: comment.thread?.replyTo,
    url: comment.url,
  };
}
