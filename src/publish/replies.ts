import type { Post } from '../core/posted.js';
import { commentOn, hasPosted, type Known } from '../core/view.js';
import type { Reply, WorkAt } from '../core/work.js';
import { paragraphs } from '../text/paragraphs.js';
import { checksReport, short } from './reports.js';

/** The agent's replies, each with what the worker itself knows to have become of the change. */
export function repliesTo(
  known: Known,
  work: WorkAt<'reporting'>,
  { draft }: { draft: boolean },
): Post[] {
  const replies: Reply[] = [...work.result.replies];
  if (work.delivery !== 'nothing' && !replies.some(({ claimsChange }) => claimsChange)) {
    const text = 'I made a change while reading this feedback.';
    replies.push({ topic: work.topic, answers: [], text, claimsChange: true });
  }
  const reporter = replies.find(({ claimsChange }) => claimsChange);
  const spoken = replies.filter(({ text }) => text);
  // They go in the first reply's marker, so that GitHub too shows that they were dealt with.
  const unspoken = replies.filter(({ text }) => !text).flatMap(({ answers }) => answers);
  return (spoken.length > 0 ? spoken : replies)
    .filter(({ topic }) => !hasPosted(known, topic))
    .map((reply) => {
      const { topic, claimsChange, replyTo, url } = reply;
      const text =
        reply.text &&
        paragraphs(
          !replyTo && !draft && url && `In reply to ${url}`,
          claimsChange ? claimOf(reply.text, work, draft) : reply.text,
          reply === reporter && work.delivery === 'pushed' && checksReport(work),
        );
      const answers = reply === spoken[0] ? [...reply.answers, ...unspoken] : reply.answers;
      return commentOn(known, topic, { text, answers, replyTo, url, draft });
    });
}

/** A reply that says "I changed it" stands only if the change is on the branch. */
function claimOf(text: string, { delivery, replayed, head }: WorkAt<'reporting'>, draft: boolean) {
  if (delivery === 'dropped') {
    return `I pushed ${short(head)} for this. A force-push has since removed that commit, and I have not put it back.`;
  }
  if (delivery === 'nothing' && !replayed) {
    return 'I set out to change the code for this, but the run made no change, so nothing was pushed.';
  }
  // An adopted commit gets a new name, so a draft names none.
  if (draft) return text;
  return `${text}\n\n${delivery === 'pushed' ? 'Pushed in' : 'This is already in'} ${short(head)}.`;
}
