import { changeOfCourse, whyNotBegin } from './course.js';
import type { Decision, Step, TaskRule, Wait } from './decision.js';
import { unlessFailing } from './failures.js';
import { nextWork, recording } from './next-work.js';
import { MAX_LIST_CHARACTERS, MAX_LIST_ENTRIES, type Comment, type Unread } from './snapshot.js';
import { statusOwed } from './status.js';
import {
  BRIEFED,
  commentOn,
  hasPosted,
  isUnlabelledPull,
  mayPost,
  requests,
  type View,
} from './view.js';
import { waitForLabel } from './waits.js';

/** An item that changed this recently may have more to show than GitHub's lists do yet. */
const SETTLING_MS = 5 * 60_000;

const STILL = 'I still see `/oompa stop`, and a merge or a close.';

const UNREAD: Record<Unread, Wait> = {
  'too-long': {
    why: 'it has more comments than I read',
    notice: {
      topic: 'too-long',
      text: `This is past the limit of what I read: ${MAX_LIST_ENTRIES.toLocaleString('en')} comments, reviews or threads, or ${MAX_LIST_CHARACTERS / 1e6} million characters of one kind. I cannot tell what has been answered, so I will do no more work here. ${STILL} To go on, open a new issue or pull request.`,
    },
  },
  'too-busy': {
    why: "it has used its share of GitHub's hourly limit",
    notice: {
      topic: 'too-busy',
      text: `So much has been written here that reading it has used this item's share of GitHub's hourly limit. I will go on by myself once it has been quiet for an hour, which locking the conversation would ensure. ${STILL}`,
    },
    recheck: true,
  },
};

/** The next thing to do about an item, and why. It reads nothing and changes nothing. */
export function decide(view: View, tasks: readonly TaskRule[]): Decision {
  if (!view.tracked) {
    const why = whyNotBegin(view);
    return why ? rest(view, { why }) : { action: { type: 'begin' }, why: 'it has new work' };
  }
  const turn = changeOfCourse(view);
  if (turn) return turn;

  const work = view.busy ? undefined : unlessDeaf(view, nextWork(view, tasks));
  if (work?.action) return briefingOwed(view, work) ?? work;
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

/** Notes which of the issue's comments the finished work has seen. The rest will be feedback. */
function briefingOwed(view: View, { action }: Step): Step | undefined {
  if (action.type !== 'announce' || view.item.pull || hasPosted(view, BRIEFED)) return undefined;
  const comment = commentOn(view, BRIEFED, { text: '', answers: action.work.answers });
  return recording('its implementation is finished', { type: 'comment-queued', comment });
}

/** The next work, unless nobody wants it or what has been asked cannot be known. */
function unlessDeaf(view: View, next: Decision | undefined): Decision | undefined {
  const { snapshot, item } = view;
  // What has been pushed is still announced.
  if (item.phase === 'done' || item.phase === 'failed' || next?.action?.type === 'announce') {
    return next;
  }
  if (snapshot.unread && !waitForLabel(item.hold)) return UNREAD[snapshot.unread];
  return isUnlabelledPull(snapshot) && next?.action ? { why: 'its label is off' } : next;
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
  if (snapshot.unread || isUnlabelledPull(snapshot)) return [];
  return tasks
    .flatMap((task) => [...(task.heard?.(view) ?? []), ...requests(view, task.command)])
    .filter((comment) => !item.acknowledged.includes(groupOf(comment)))
    .sort((one, other) => Number(!!one.thread) - Number(!!other.thread));
}

function rest(view: View, wait: Wait | undefined): Wait {
  const { subject, pull, lagging } = view.snapshot;
  // A pull request's fingerprint counts its comments and reviews, so a list that lags shows there.
  // A label's event is not counted, so an item that has just changed is looked at again.
  // Nor are an issue's comments, which would make every poll dearer.
  const issueMayLag =
    subject.kind === 'issue' &&
    view.now - subject.updatedAt <= SETTLING_MS &&
    (subject.changedUnseen || subject.updatedAt > (pull?.createdAt ?? 0));
  const counted = view.item.phase === 'pr-open' && !wait && !issueMayLag;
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
