import type { Repository } from '../../github/repository.js';
import { readMarker } from '../../github/marker.js';
import type { Snapshot } from '../../core/snapshot.js';
import { keyOf, type Item } from '../../core/record.js';
import type { Task } from '../task.js';
import { hasSaid, keyFor, type View } from '../view.js';
import { FAILED_LABEL } from './relabel.js';
import { ENDED } from './report.js';

/** The record that an item would get, with all that GitHub remembers of earlier work on it. */
export function newItem(repository: Repository, snapshot: Snapshot): Item {
  const { subject, pull, note } = snapshot;
  const attempt = snapshot.attempt ?? { id: 'unlabelled', at: 0 };
  const handed = note?.changes.find(({ key, branch }) => branch && key.startsWith(attempt.id));
  return {
    repository: { id: repository.id, name: repository.fullName },
    number: subject.number,
    nodeId: subject.nodeId,
    title: subject.text?.title ?? '',
    phase: pull ? 'pr-open' : handed ? 'handed-off' : 'queued',
    attempt,
    listensSince: subject.kind === 'pull' ? (snapshot.firstLabelledAt ?? 0) : 0,
    branch: pull?.branch ?? handed?.branch ?? snapshot.freeBranch,
    pull: pull && { number: pull.number, nodeId: pull.nodeId },
    outages: 0,
    botRounds: 0,
    spentUsd: 0,
    totalUsd: 0,
    said: [...snapshot.said],
    outbox: [],
    doubts: {},
    acknowledged: [],
    status: subject.kind === 'pull' ? {} : undefined,
    labelsOwed: subject.labels.includes(FAILED_LABEL) ? 'retrying' : undefined,
    hasNote: note !== undefined,
    waiting: '',
  };
}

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
    hasSaid(view, 'failed') ||
    readMarker(status?.body ?? '')?.key === keyFor(item, ENDED);
  return used ? 'its attempt is over; labelling again starts another' : undefined;
}

export const begin: Task = {
  name: 'begin',
  local: true,
  fresh: true,
  perform({ item, services }) {
    services.store.state.items[keyOf(item)] = item;
  },
};
