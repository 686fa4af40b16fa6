import { codeBlock } from '../../text/inert.js';
import { paragraphs, remark, type Remark } from './parts.js';

export interface Feedback extends Remark {
  id: string;
  thread?: { path: string; line: number | null; hunk: string; earlier: Remark[] };
}

export function feedbackPrompt(comments: Feedback[]): string {
  return paragraphs(
    `Reviewers have commented on the pull request. Make and commit the changes that they ask for. If
you think that a request is mistaken, say why and leave the code. Give one entry in your answer for
each id below. The worker adds the commit's name to your reply.`,
    ...comments.map(describeFeedback),
  );
}

export function describeFeedback(comment: Feedback): string {
  const { id, thread } = comment;
  return paragraphs(
    `## Comment ${id}`,
    thread && `On ${JSON.stringify(thread.path)}${thread.line ? `, line ${thread.line}` : ''}:`,
    thread && codeBlock(thread.hunk, 'diff'),
    ...(thread?.earlier ?? []).map((earlier) => `Earlier in the thread, ${remark(earlier)}`),
    remark(comment),
  );
}
