// What people do that starts an item, ends it, or changes its course.
import type { Step } from './decision.js';
import type { Event } from './events.js';
import { readMarker } from './marker.js';
import type { Item } from './record.js';
import { STOP } from './settings.js';
import type { Snapshot } from './snapshot.js';
import { ENDED } from './status.js';
import {
  commandId,
  commentOn,
  hasPosted,
  isUnlabelledPull,
  keyFor,
  mayPost,
  requests,
  type View,
} from './view.js';
import { expectsRelabelling, labelAgain, waitForLabel } from './waits.js';

export const FAILED_LABEL = 'ai-failed';

/** The record that an item would get, with all that GitHub remembers of earlier work on it. */
export function newItem(repository: Item['repository'], snapshot: Snapshot): Item {
  const { subject, pull, note } = snapshot;
  const attempt = snapshot.attempt ?? { id: 'unlabelled', at: 0 };
  const handed = note?.changes.find(({ key, branch }) => branch && key.startsWith(attempt.id));
  return {
    repository,
    number: subject.number,
    nodeId: subject.nodeId,
    title: subject.text?.title ?? '',
    phase: pull ? 'pr-open' : handed ? 'handed-off' : 'queued',
    attempt,
    listensSince: subject.kind === 'pull' ? (snapshot.firstLabelledAt ?? 0) : 0,
    branch: pull?.branch ?? handed?.branch ?? snapshot.freeBranch,
    pull: pull && { number: pull.number, nodeId: pull.nodeId },
    hold: snapshot.hold,
    failures: {},
    botRounds: 0,
    spentUsd: 0,
    totalUsd: 0,
    posted: [...snapshot.posted],
    outbox: [],
    unconfirmedWrites: {},
    acknowledged: [],
    status: subject.kind === 'pull' ? {} : undefined,
    labelsOwed: subject.labels.includes(FAILED_LABEL) ? 'retrying' : undefined,
    hasNote: note !== undefined,
    waiting: '',
  };
}

/** Why an item with no record does not get one. */
export function whyNotBegin(view: View): string | undefined {
  const { snapshot, item } = view;
  const { subject, pull, status } = snapshot;
  const followsPull = subject.kind === 'issue' && pull?.state === 'open';
  if (followsPull && !(view.attemptUsed && !subject.open)) return undefined;
  if (!subject.open) return 'it is closed';
  if (!snapshot.labelled) return 'no trusted person has labelled it';
  const used =
    view.attemptUsed ||
    snapshot.closedSinceAttempt ||
    hasPosted(view, 'failed') ||
    readMarker(status?.body ?? '')?.key === keyFor(item, ENDED);
  return used ? 'its attempt is over; labelling again starts another' : undefined;
}

/** These come before all else, and end any job that is under way. */
export function changeOfCourse(view: View): Step | undefined {
  const { item, snapshot, label } = view;
  const { pull, attempt, hold, freeBranch } = snapshot;
  const step = (why: string, event: Event): Step => ({
    action: { type: 'record', event, interrupts: true },
    why,
  });
  if (item.phase === 'done') return undefined;
  if (pull && !item.pull) {
    const { number, nodeId } = pull;
    return step('it has a pull request', { type: 'pull-found', pull: { number, nodeId } });
  }
  const outcome = outcomeOf(view);
  if (outcome) return step(outcome, { type: 'ended', outcome });

  const isNew = attempt && attempt.id !== item.attempt.id && attempt.at >= item.attempt.at;
  if (isNew && (snapshot.labelled || item.pull)) {
    const title = snapshot.subject.text?.title ?? item.title;
    return step('it was labelled again', { type: 'renewed', attempt, title, freeBranch });
  }
  // After a lost state, GitHub may list the comment that announced a hold only later.
  if (hold && waitForLabel(hold) && !waitForLabel(item.hold) && attempt?.id === item.attempt.id) {
    return step('an earlier comment says that it is held', { type: 'held', hold });
  }
  const stops = requests(view, STOP);
  if (stops.length === 0 || item.phase === 'failed' || item.hold?.kind === 'stopped') {
    return undefined;
  }
  const comment = commentOn(view, 'stopped', {
    text: `Stopped. I will leave this alone. To go on, ${labelAgain(label)}.`,
    answers: stops.map((each) => commandId(each, STOP)),
  });
  return step('a maintainer said to stop', { type: 'held', hold: { kind: 'stopped' }, comment });
}

/** How an item has ended, if it has. */
function outcomeOf(view: View): string | undefined {
  const { snapshot, item } = view;
  const { pull, subject } = snapshot;
  if (pull && pull.state !== 'open') return `Pull request #${pull.number} was ${pull.state}.`;
  const pushed = item.phase === 'pr-open' || item.work?.stage === 'reporting';
  if (!subject.open && (!pushed || !mayPost(snapshot))) return 'Stopped: the issue was closed.';
  if (item.phase === 'handed-off' && snapshot.closedSinceAttempt) {
    return 'Its pull request was closed.';
  }
  const implementing = !pushed && (item.phase === 'queued' || item.phase === 'implementing');
  const ownPull = isUnlabelledPull(snapshot) && item.work?.stage !== 'reporting';
  // With the label on, the event that says who applied it may only be unlisted or unread.
  const isOn = subject.labels.includes(view.label.toLowerCase());
  const unsure = isOn && (snapshot.unread ?? (ownPull && snapshot.lagging));
  const withdrawn =
    (ownPull || (implementing && !snapshot.labelled)) && !unsure && !expectsRelabelling(view);
  return withdrawn ? 'Stopped: the label was taken off.' : undefined;
}
