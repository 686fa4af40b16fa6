import { z } from 'zod';
import { remark } from '../agent/prompts/parts.js';
import type { Comment, Thread } from '../core/snapshot.js';
import { answered, BRIEFED, nextTopic, type Known } from '../core/view.js';
import type { Reply } from '../core/work.js';
import { codeBlock, inertText } from '../text/inert.js';
import { paragraphs } from '../text/paragraphs.js';
import { MAX_PROMPT_CHARACTERS, type Run, type Task } from './task.js';

/** After this many runs for bots alone, they are not heard again until a person speaks. */
const MAX_BOT_ROUNDS = 3;
const MAX_COMMENTS_PER_RUN = 100;
/** A new session is also given the issue, as background. */
const ROOM_FOR_THE_REST = 130_000;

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

/** Answers reviews and comments on a pull request or its issue, all that are new in one run. */
export const feedback: Task<z.infer<ReturnType<typeof answerTo>>> = {
  id: 'feedback',
  verb: 'answer feedback',
  on: 'pull',
  heard: pending,

  trigger(view) {
    let room = MAX_PROMPT_CHARACTERS - ROOM_FOR_THE_REST;
    const batch = pending(view)
      .slice(0, MAX_COMMENTS_PER_RUN)
      .filter(
        (comment, index) => (room -= describeComment(comment, view).length) > 0 || index === 0,
      );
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
      ...commentsOf(run).map((comment) => describeComment(comment, run)),
      ...retractions(run),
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
  const waiting = [...sincePull(known), ...onPull(known)]
    .filter(({ id, wantsAnswer }) => wantsAnswer && !done.has(id))
    .filter(({ body }) => drafts.length === 0 || !drafts.includes(words(body)))
    .sort((one, other) => one.at - other.at);
  return item.botRounds >= MAX_BOT_ROUNDS && waiting.every(({ bot }) => bot) ? [] : waiting;
}

const words = (text: string) => text.replace(/[^\p{L}\p{N}]+/gu, '');

/** The comments, less those that the implementation is known or taken to have seen. */
function sincePull(known: Known): Comment[] {
  const { subject, pull } = known.snapshot;
  if (!pull) return [];
  const isRecorded = known.item.posted.some(({ key }) => key.endsWith(`:${BRIEFED}`));
  return subject.comments.filter(({ at }) => isRecorded || at >= pull.createdAt);
}

/** Of what came before the label, only reviews that still stand count, and each thread once. */
function onPull({ item, snapshot }: Known): Comment[] {
  const comments = snapshot.pull?.comments ?? [];
  const standing = comments.filter(
    ({ at, wantsAnswer, unresolved }) => at < item.listensSince && wantsAnswer && unresolved,
  );
  const lastOfEach = new Map(standing.map((each) => [each.thread?.id ?? each.id, each]));
  return [...lastOfEach.values(), ...comments.filter(({ at }) => at >= item.listensSince)];
}

function commentsOf({ snapshot, answers }: Run): Comment[] {
  const all = [...snapshot.subject.comments, ...(snapshot.pull?.comments ?? [])];
  return all.filter(({ id }) => answers.includes(id)).sort((one, other) => one.at - other.at);
}

/** "Never mind" starts no run, but it matters to one that is due. */
function retractions(run: Run): string[] {
  const { subject, pull } = run.snapshot;
  const asked = commentsOf(run);
  return [...subject.comments, ...(pull?.comments ?? [])].flatMap((later) => {
    if (later.wantsAnswer || later.bot || !/^[^>\n]*\bnever ?mind\b/im.test(later.body)) return [];
    const before = asked.findLast(
      ({ at, thread }) => at <= later.at && thread?.id === later.thread?.id,
    );
    return before ? `After comment ${before.id}, ${later.author} wrote "Never mind".` : [];
  });
}

function describeComment(comment: Comment, { snapshot }: Known): string {
  const { id, thread } = comment;
  const { subject } = snapshot;
  return paragraphs(
    `## Comment ${id}`,
    subject.comments.includes(comment) &&
      `Under issue #${subject.number}, where your reply goes too:`,
    thread && describePlace(thread),
    thread && codeBlock(thread.hunk, 'diff'),
    ...(thread?.earlier ?? []).map((earlier) => `Earlier in the thread, ${remark(earlier)}`),
    remark(comment),
  );
}

function describePlace({ path, lines, outdated }: Thread): string {
  const [start, end] = lines ?? [];
  const range = start === end ? `, line ${start}` : `, lines ${start} to ${end}`;
  const place = `On ${JSON.stringify(path)}${lines ? range : ''}`;
  return outdated
    ? `${place} of an earlier commit. The comment is outdated: that code has changed since, so see whether it still applies. It was:`
    : `${place}:`;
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
