import { z } from 'zod';
import { describe } from '../agent/prompts/parts.js';
import type { Wait } from '../core/decision.js';
import { OPENINGS } from '../core/posted.js';
import { answered, type View } from '../core/view.js';
import { hasIssueMoney, labelAgain } from '../core/waits.js';
import { commitMessage } from '../text/commit-message.js';
import { codeBlock, inertText } from '../text/inert.js';
import { paragraphs } from '../text/paragraphs.js';
import { templateKinds } from '../text/pull-body.js';
import { briefOf, type Task } from './task.js';

/** So that a lively issue still gets its pull request. */
const MAX_RUNS_FOR_COMMENTS = 3;

const answerWith = (kinds: string[]) =>
  z.object({
    outcome: z.enum(['done', 'question', 'declined']),
    title: z.string().describe("If done: the pull request's title").default(''),
    body: z.string().describe("If done: the pull request's description, in Markdown").default(''),
    kind: z.enum(kinds).describe('If done: the kind of change').optional(),
    releaseNote: z.string().describe('If done: one line for users, or NONE').default(''),
    message: z.string().describe('Otherwise: your question, or why you decline').default(''),
  });

/** Turns a labelled issue into a pull request. */
export const implement: Task<z.infer<ReturnType<typeof answerWith>>> = {
  id: 'implement',
  verb: 'implement',
  on: 'issue',

  trigger(view) {
    const answers = view.snapshot.subject.comments.map(({ id }) => id);
    return reasonToWait(view) ?? { why: 'it is labelled', run: { topic: 'implement', answers } };
  },

  /**
   * A maintainer has said more since the agent was asked, and there is still room to listen. What
   * there is no room for is feedback once the pull request is open.
   */
  isOutdated(view, { tournament, tries, answers }) {
    const { text, comments } = view.snapshot.subject;
    if (tournament || !text || tries.runs >= MAX_RUNS_FOR_COMMENTS) return false;
    const missed = comments.some(
      ({ id, bot, wantsAnswer }) => wantsAnswer && !bot && !answers.includes(id),
    );
    return missed && hasIssueMoney(view);
  },

  prompt: ({ snapshot, template }) =>
    paragraphs(
      'Resolve the issue below. The comments under it are from maintainers, and may answer a question of yours.',
      describe(briefOf(snapshot)),
      `## Your answer`,
      `If you would have to guess at what is wanted, answer with the outcome "question". If the issue
should not or cannot be done, answer "declined" and say why. Otherwise commit the change, answer
"done", and describe it for a reviewer. Claim only what you did and saw.`,
      template &&
        `Write the description by filling in this template. Keep its headings and any start and end
markers, and tick no box. Put a line that it asks for, such as /area, on a line of its own. The
worker adds any /kind line, the release note and the link to the issue.
${codeBlock(template, 'markdown')}`,
    ),

  schema: ({ template }) => answerWith(templateKinds(template)),

  accept({ outcome, message, kind = '', body, releaseNote, ...answer }, { item, previous }) {
    if (outcome !== 'done') {
      const resume = "A maintainer's reply here resumes the work.";
      return { question: paragraphs(`${OPENINGS[outcome]}:`, inertText(message), resume) };
    }
    const title = answer.title.trim() || previous?.proposal?.title || item.title;
    const result = {
      message: commitMessage({ subject: title, body: `This is for issue #${item.number}.` }),
      proposal: { title, body: body || (previous?.proposal?.body ?? ''), kind, releaseNote },
      replies: [],
    };
    return { result, take: 'all' };
  },
};

function reasonToWait(view: View): Wait | undefined {
  const { snapshot, item, label } = view;
  const { text, comments } = snapshot.subject;
  if (!text && snapshot.lagging) return { why: 'GitHub does not show yet who has changed it' };
  if (!text) {
    return {
      why: 'a stranger edited it after it was labelled',
      notice: {
        topic: 'edited',
        text: `Someone without write access edited this issue after it was labelled. If the new text is fine, ${labelAgain(label)}.`,
      },
    };
  }
  const [other] = snapshot.competingPulls;
  if (other && item.phase === 'queued') {
    return {
      why: `pull request #${other} will close it`,
      notice: {
        topic: 'rival',
        text: `Pull request #${other} will close this issue, so I have not started. I will if it is closed unmerged.`,
      },
      recheck: true,
    };
  }
  const heard = answered(view);
  const replied = comments.some(
    ({ id, bot, wantsAnswer }) => wantsAnswer && !bot && !heard.has(id),
  );
  return item.hold?.kind === 'question' && !replied ? { why: 'it needs an answer' } : undefined;
}
