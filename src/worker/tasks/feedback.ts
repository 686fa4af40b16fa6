import { feedbackAnswer } from '../../agent/answers.js';
import { describeFeedback, feedbackPrompt } from '../../agent/prompts/feedback.js';
import type { Comment } from '../../core/snapshot.js';
import type { Reply } from '../../core/record.js';
import { inertText } from '../../text/inert.js';
import { makeChange, MAX_PROMPT_CHARACTERS } from '../change.js';
import { step, TURN, type Step, type Task } from '../task.js';
import { answered, nextTopic, type Case } from '../view.js';

/** After this many runs for bots alone, they are not heard again until a person speaks. */
const MAX_BOT_ROUNDS = 3;
const MAX_COMMENTS_PER_RUN = 100;

export function pendingFeedback(known: Case): Comment[] {
  const { item, snapshot } = known;
  const done = answered(known);
  // In a handoff, a person posts our drafts.
  const drafts = (snapshot.note?.posts ?? []).map(({ text }) => words(text));
  const pending = (snapshot.pull?.comments ?? []).filter(
    ({ id, at, body, wantsAnswer }) =>
      wantsAnswer && at >= item.listensSince && !done.has(id) && !drafts.includes(words(body)),
  );
  return item.botRounds >= MAX_BOT_ROUNDS && pending.every(({ bot }) => bot) ? [] : pending;
}

export function feedbackRule(known: Case): Step | undefined {
  let room = MAX_PROMPT_CHARACTERS - 10_000;
  const batch = pendingFeedback(known)
    .slice(0, MAX_COMMENTS_PER_RUN)
    .filter((comment, index) => (room -= describeFeedback(comment).length) > 0 || index === 0);
  return batch.length > 0
    ? step(feedback, `${batch.length} comment(s) want an answer`, batch)
    : undefined;
}

const feedback: Task<Comment[]> = {
  name: 'answer feedback',
  turn: TURN.openPull,
  paid: true,
  fresh: true,
  perform(context, comments) {
    const { item } = context;
    const ids = comments.map(({ id }) => id);
    if (!item.change) item.botRounds = comments.every(({ bot }) => bot) ? item.botRounds + 1 : 0;
    return makeChange(context, {
      task: feedback.name,
      topic: nextTopic(context, 'feedback'),
      answers: ids,
      ask: () => ({ prompt: feedbackPrompt(comments), schema: feedbackAnswer(ids) }),
      accept: ({ replies }) => ({
        message: 'Address review feedback\n\nThe replies in the review say what changed and why.',
        replies: comments.map((comment) =>
          replyTo(comment, replies.find(({ id }) => id === comment.id) ?? UNANSWERED),
        ),
      }),
    });
  },
};

const UNANSWERED = {
  action: 'answered',
  text: 'I read this, but the run gave no reply to it. Please comment again if it still stands.',
};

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

const words = (text: string) => text.replace(/[^\p{L}\p{N}]+/gu, '');
