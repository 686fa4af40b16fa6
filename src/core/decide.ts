import { changeOfCourse, whyNotBegin } from './course.js';
import type { Decision, Step, TaskRule, Wait } from './decision.js';
import { unlessFailing } from './failures.js';
import { nextWork, recording } from './next-work.js';
import type { Comment } from './snapshot.js';
import { statusOwed } from './status.js';
import { commentOn, hasPosted, mayPost, requests, type View } from './view.js';
import { waitForLabel } from './waits.js';

/** An item that changed this recently may have more to show than GitHub's lists do yet. */
const SETTLING_MS = 5 * 60_000;

/** The next thing to do about an item, and why. It reads nothing and changes nothing. */
export function decide(view: View, tasks: readonly TaskRule[]): Decision {
  if (!view.tracked) {
    const why = whyNotBegin(view);
    return why ? rest(view, { why }) : { action: { type: 'begin' }, why: 'it has new work' };
  }
  const turn = changeOfCourse(view);
  if (turn) return turn;

  const work = view.busy ? undefined : nextWork(view, tasks);
  if (work?.action) return work;
  if (work?.notice && !hasPosted(view, work.notice.topic)) {
    const comment = commentOn(view, work.notice.topic, { text: work.notice.text });
    return recording(work.why, { type: 'comment-queued', comment });
  }
  const chores = upkeep(view, tasks, work).map((chore) => unlessFailing(view, chore));
  const [failing] = chores;
  return (
    chores.find(({ action }) => action) ??
    rest(view, failing ? { why: (work ?? failing).why, recheck: true } : work)
  );
}

/** Keeping people informed. It goes on beside a job, and never holds one up. */
function upkeep(view: View, tasks: readonly TaskRule[], wait: Wait | undefined): Step[] {
  const { outbox, labelsOwed, phase } = view.item;
  const [comment] = outbox;
  const [unseen] = unacknowledged(view, tasks);
  const body = statusOwed(view, wait?.quiet ? undefined : wait);
  const steps: Step[] = [];
  if (comment) steps.push({ action: { type: 'post', comment }, why: 'a comment is owed' });
  if (labelsOwed) {
    steps.push({ action: { type: 'relabel', as: labelsOwed }, why: `it is ${labelsOwed}` });
  }
  if (unseen) {
    const action = { type: 'acknowledge', comment: unseen, group: groupOf(unseen) } as const;
    steps.push({ action, why: 'it has new feedback' });
  }
  if (body) steps.push({ action: { type: 'report', body }, why: 'its status has changed' });
  if (phase === 'done' && steps.length === 0) {
    steps.push({ action: { type: 'forget' }, why: 'it is over' });
  }
  return steps;
}

/** A whole review gets one reaction. */
const groupOf = ({ review, id }: Comment) => review ?? id;

/** What to react to. A review's body comes before its comments, and one with no body has none. */
function unacknowledged(view: View, tasks: readonly TaskRule[]): Comment[] {
  const { item, snapshot } = view;
  if (!mayPost(snapshot) || item.phase !== 'pr-open' || waitForLabel(item.hold)) return [];
  return tasks
    .flatMap((task) => [...(task.heard?.(view) ?? []), ...requests(view, task.command)])
    .filter((comment) => !item.acknowledged.includes(groupOf(comment)))
    .sort((one, other) => Number(!!one.thread) - Number(!!other.thread));
}

function rest(view: View, wait: Wait | undefined): Wait {
  const { subject, pull, lagging } = view.snapshot;
  // A pull request's fingerprint counts its comments and reviews, so a list that lags shows there.
  // A label's event is not counted, so an item that has just changed is looked at again.
  const counted = view.item.phase === 'pr-open' && !wait;
  const recent = view.now - Math.max(subject.updatedAt, pull?.updatedAt ?? 0) <= SETTLING_MS;
  return {
    why: wait?.why ?? idleReason(view),
    recheck: view.busy || !!wait?.recheck || lagging || (recent && !counted),
  };
}

function idleReason({ busy, item }: View): string {
  if (busy) return 'it waits for its turn';
  return item.phase === 'failed' ? 'it failed; labelling again retries' : 'it waits for review';
}
