import type { Event } from './events.js';
import { nextFailure } from './failures.js';
import type { Post } from './posted.js';
import type { Item } from './record.js';
import { forNextAttempt, NO_TRIES, reduceWork } from './reduce-work.js';

/** The record after an event. This is the only place where a record changes. */
export function reduce(item: Item, event: Event): Item {
  switch (event.type) {
    case 'work-began':
      return { ...began(item, event.byBots), work: reduceWork(item.work, event) };
    case 'pull-found':
      return {
        ...withoutWork(item),
        phase: 'pr-open',
        pull: event.pull,
        hold: unlessQuestion(item),
      };
    case 'renewed':
      return renewed(item, event);
    case 'held': {
      const { work } = item;
      // A question is no failed try, however many are asked.
      const asked = work && event.hold.kind === 'question';
      const next = asked ? { ...work, tries: { ...work.tries, runs: 0 } } : work;
      return enqueue({ ...item, hold: event.hold, work: next }, event.comment);
    }
    case 'gave-up':
      return enqueue(gaveUp(item, event.then), event.comment);
    case 'workflows-read':
      return { ...item, exposure: event.exposure };
    case 'branch-taken':
      return { ...item, branch: event.freeBranch };
    case 'announced': {
      const pull = event.pull ?? item.pull;
      const phase = pull ? 'pr-open' : event.handedOff ? 'handed-off' : item.phase;
      return event.comments.reduce(enqueue, { ...withoutWork(item), pull, phase });
    }
    case 'work-discarded':
      return withoutWork(item);
    case 'ended':
      return { ...withoutWork(item), phase: 'done', outcome: event.outcome };

    case 'comment-queued':
      return enqueue(item, event.comment);
    case 'comments-sent':
      return {
        ...item,
        outbox: item.outbox.filter(({ key }) => !event.keys.includes(key)),
        unconfirmedWrites: without(item.unconfirmedWrites, event.keys),
      };
    case 'write-sent':
      return { ...item, unconfirmedWrites: { ...item.unconfirmedWrites, [event.key]: event.at } };
    case 'write-settled':
      return { ...item, unconfirmedWrites: without(item.unconfirmedWrites, [event.key]) };
    case 'note-begun':
      return { ...item, hasNote: true };
    case 'acknowledged':
      return { ...item, acknowledged: [...item.acknowledged, event.id] };
    case 'status-shown':
      return {
        ...item,
        status: { commentId: event.commentId, body: event.body },
        unconfirmedWrites: without(item.unconfirmedWrites, ['status']),
      };
    case 'relabelled':
      return item.labelsOwed === event.as ? { ...item, labelsOwed: undefined } : item;

    case 'charged': {
      const [spentUsd, totalUsd] = [
        addUsd(item.spentUsd, event.usd),
        addUsd(item.totalUsd, event.usd),
      ];
      return { ...item, spentUsd, totalUsd };
    }
    case 'session-changed':
      return { ...item, session: event.session };
    case 'workspace-used':
      return { ...item, workedAt: event.at };
    case 'workspace-removed':
      return { ...item, workedAt: undefined, session: undefined };
    case 'action-failed': {
      const failure = nextFailure(item.failures[event.action], event);
      return { ...item, failures: { ...item.failures, [event.action]: failure } };
    }
    case 'action-succeeded':
      return { ...item, failures: without(item.failures, [event.action]) };
    case 'looked':
      return { ...item, waiting: event.waiting, seen: event.seen };
    case 'went-missing':
      return { ...item, missingSince: item.missingSince ?? event.at };
    case 'found': {
      const repository = { ...item.repository, name: event.repositoryName };
      return { ...item, repository, missingSince: undefined };
    }
    default:
      return { ...item, work: reduceWork(item.work, event) };
  }
}

/** To a millionth of a dollar, so that a refund leaves no dust. */
export const addUsd = (one: number, other: number) => Math.round((one + other) * 1e6) / 1e6;

function began(item: Item, byBots: boolean | undefined): Item {
  if (!item.pull) {
    return {
      ...item,
      phase: 'implementing',
      status: item.status ?? {},
      hold: unlessQuestion(item),
    };
  }
  if (item.work || byBots === undefined) return item;
  return { ...item, botRounds: byBots ? item.botRounds + 1 : 0 };
}

/** A new attempt has a new budget and no holds, and carries on from any work that was kept. */
function renewed(item: Item, event: Extract<Event, { type: 'renewed' }>): Item {
  const { phase, work } = item;
  return {
    ...item,
    attempt: event.attempt,
    title: event.title,
    phase: phase === 'failed' || phase === 'handed-off' ? 'queued' : phase,
    branch: phase === 'handed-off' ? event.freeBranch : item.branch,
    labelsOwed: phase === 'failed' ? 'retrying' : item.labelsOwed,
    work: work && { ...work, tries: NO_TRIES },
    hold: undefined,
    failures: {},
    spentUsd: 0,
    botRounds: 0,
  };
}

function gaveUp(item: Item, then: 'fail' | 'hold' | 'go-on'): Item {
  if (then === 'go-on' || item.work?.stage !== 'failed') return withoutWork(item);
  const work = forNextAttempt(item.work);
  return then === 'hold'
    ? { ...item, work, hold: { kind: 'refused' } }
    : { ...item, work, phase: 'failed', labelsOwed: 'failed' };
}

/** What went wrong with the work, and any doubt about its writes, go with it. */
function withoutWork(item: Item): Item {
  const failures = without(item.failures, [
    'run',
    'repair',
    'collect',
    'check',
    'evolve',
    'push',
    'announce',
  ]);
  const unconfirmedWrites = without(item.unconfirmedWrites, ['push', 'pull']);
  return { ...item, work: undefined, exposure: undefined, failures, unconfirmedWrites };
}

function enqueue(item: Item, comment: Post | undefined): Item {
  if (!comment || item.posted.some(({ key }) => key === comment.key)) return item;
  return {
    ...item,
    posted: [...item.posted, { key: comment.key, answers: comment.answers }],
    outbox: comment.text ? [...item.outbox, comment] : item.outbox,
  };
}

const unlessQuestion = ({ hold }: Item) => (hold?.kind === 'question' ? undefined : hold);

function without<Value>(entries: Record<string, Value>, keys: string[]): Record<string, Value> {
  return Object.fromEntries(Object.entries(entries).filter(([key]) => !keys.includes(key)));
}
