import { describe, expect, test } from '@jest/globals';
import { item as schema } from '../../src/core/record.js';
import { reduce } from '../../src/core/reduce.js';
import { FAILED, failure, frozen, RESULT, START, viewOf, work } from './views.js';

/** The record after the events, which must be valid and have no field from another stage. */
function after(item, ...events) {
  const last = events.reduce(
    (record, event) => frozen(reduce(record, event)),
    frozen(viewOf({ item }).item),
  );
  expect(schema.parse(last)).toEqual(last);
  return last;
}

const BEGAN = { type: 'work-began', task: 'implement', topic: 'implement', answers: ['A'] };
const RUN = { type: 'run-began', start: START, from: 'base' };
const ANSWERED = { type: 'answered', result: RESULT, take: 'all' };
const SENT_BACK = { type: 'sent-back', reason: 'Markers remain' };
const COMMENT = { key: 'first:failed', answers: ['A'], text: 'Sorry', draft: false };
const PULL = { number: 2, nodeId: 'P' };
const collected = (head) => ({ type: 'collected', head, leftOut: ['nohup.out'] });
const gaveUp = (then) => ({ type: 'gave-up', then, comment: COMMENT });
const OVER = { type: 'tournament-ended', report: 'Rounds' };

describe('work', () => {
  test.each(
    [
      [undefined, BEGAN, { stage: 'starting', tries: { runs: 0 } }],
      ['starting', RUN, { stage: 'running', from: 'base', tries: { runs: 2 } }],
      [
        'starting',
        { type: 'done-without-agent', start: START, head: 'merge', result: RESULT },
        { stage: 'checking' },
      ],
      ['running', { type: 'run-interrupted' }, { stage: 'running', tries: { runs: 0 } }],
      [
        'running',
        { type: 'run-crashed', reason: 'Killed' },
        { lastError: 'Killed', tries: { runs: 1 } },
      ],
      ['running', ANSWERED, { stage: 'collecting', from: 'base', take: 'all' }],
      [
        'running',
        { type: 'work-failed', reason: 'No', mendable: true },
        { stage: 'failed', kept: { from: 'base' } },
      ],
      [
        'collecting',
        collected('head'),
        { stage: 'checking', head: 'head', leftOut: ['nohup.out'] },
      ],
      ['collecting', collected('base'), { stage: 'reporting', delivery: 'nothing', verdicts: [] }],
      ['collecting', SENT_BACK, { stage: 'running', from: 'base', lastError: 'Markers remain' }],
      [
        'checking',
        { type: 'checked', verdicts: [FAILED], touchedScripts: [] },
        { stage: 'publishing', verdicts: [FAILED] },
      ],
      ['publishing', RUN, { stage: 'publishing', tries: { runs: 1, repairs: 1 } }],
      ['publishing', ANSWERED, { stage: 'collecting', head: 'head' }],
      ['publishing', BEGAN, { stage: 'running', head: 'head', answers: ['A'] }],
      ['publishing', OVER, { stage: 'publishing', tournament: { state: 'over' } }],
      [
        'publishing',
        { ...OVER, winner: { head: 'best', leftOut: [] } },
        { stage: 'checking', head: 'best' },
      ],
      [
        'publishing',
        { type: 'replayed', start: { ...START, base: 'tip' }, head: 'new' },
        { stage: 'checking', replayed: true },
      ],
      [
        'publishing',
        { type: 'delivered', delivery: 'dropped' },
        { stage: 'reporting', delivery: 'dropped' },
      ],
    ].map(([stage, event, wanted]) => [stage, event.type, event, wanted]),
  )('that is %s moves on after %s', (stage, _, event, wanted) => {
    expect(after({ work: stage && work(stage) }, event).work).toMatchObject(wanted);
  });

  test('that is sent back twice has failed', () => {
    expect(after({ work: work('running') }, SENT_BACK, SENT_BACK).work.stage).toBe('failed');
  });

  test.each([
    ['checking', { type: 'delivered', delivery: 'pushed' }],
    ['reporting', ANSWERED],
    [undefined, RUN],
  ])('that is %s refuses an event of another stage', (stage, event) => {
    expect(() => after({ work: stage && work(stage) }, event)).toThrow('does not fit');
  });
});

describe('an item', () => {
  const failed = { work: work('failed', { kept: { start: START, head: 'head', leftOut: [] } }) };
  const RENEWED = {
    type: 'renewed',
    attempt: { id: 'second', at: 3 },
    title: 'New',
    freeBranch: 'next',
  };
  const kept = { stage: 'running', head: 'head', lastError: 'It went wrong' };

  test.each([
    [
      'that begins work is no longer held by its question',
      { hold: { kind: 'question' } },
      BEGAN,
      { phase: 'implementing', hold: undefined, status: {} },
    ],
    [
      'counts rounds for bots alone',
      { pull: PULL, botRounds: 1 },
      { ...BEGAN, byBots: true },
      { botRounds: 2 },
    ],
    [
      'counts them anew after a person',
      { pull: PULL, botRounds: 2 },
      { ...BEGAN, byBots: false },
      { botRounds: 0 },
    ],
    [
      'that fails keeps its work',
      failed,
      gaveUp('fail'),
      { phase: 'failed', labelsOwed: 'failed', work: kept, outbox: [COMMENT] },
    ],
    ['that is refused is held', failed, gaveUp('hold'), { hold: { kind: 'refused' }, work: kept }],
    [
      'that goes on drops it',
      failed,
      gaveUp('go-on'),
      { work: undefined, posted: [{ answers: ['A'] }] },
    ],
    [
      'that asks has used no try',
      { work: work('running') },
      { type: 'held', hold: { kind: 'question' } },
      { work: { tries: { runs: 0 } } },
    ],
    [
      'that is renewed has a new budget, and keeps its total',
      { spentUsd: 3, totalUsd: 3, hold: { kind: 'budget' } },
      RENEWED,
      { spentUsd: 0, totalUsd: 3, hold: undefined },
    ],
    [
      'that had failed is queued again',
      { phase: 'failed' },
      RENEWED,
      { phase: 'queued', labelsOwed: 'retrying', branch: 'ai/issue-1' },
    ],
    [
      'that was handed off gets a new branch',
      { phase: 'handed-off' },
      RENEWED,
      { phase: 'queued', branch: 'next' },
    ],
    [
      'that is announced has its pull request',
      { work: work('reporting') },
      { type: 'announced', pull: PULL, comments: [] },
      { phase: 'pr-open', work: undefined },
    ],
    [
      'is charged to a millionth',
      { spentUsd: 0.1, totalUsd: 1 },
      { type: 'charged', usd: 0.2 },
      { spentUsd: 0.3, totalUsd: 1.2 },
    ],
    [
      'is missing from the first time on',
      { missingSince: 1 },
      { type: 'went-missing', at: 2 },
      { missingSince: 1 },
    ],
    [
      'owes labels that were owed anew meanwhile',
      { labelsOwed: 'retrying' },
      { type: 'relabelled', as: 'failed' },
      { labelsOwed: 'retrying' },
    ],
  ])('%s', (_, item, event, wanted) => {
    expect(after(item, event)).toMatchObject(wanted);
  });

  test('queues a comment once, and one with no text only as a record', () => {
    const queued = (comment) => ({ type: 'comment-queued', comment });
    const silent = { ...COMMENT, key: 'first:reply', text: '' };
    const { outbox, posted } = after({}, queued(COMMENT), queued(COMMENT), queued(silent));
    expect([outbox, posted.length]).toEqual([[COMMENT], 2]);
  });

  test("forgets its work's failures and doubts with the work, and no others", () => {
    const item = {
      failures: { push: failure(), post: failure() },
      unconfirmedWrites: { push: 1, status: 1 },
    };
    const { failures, unconfirmedWrites } = after(item, { type: 'work-discarded' });
    expect([failures, unconfirmedWrites]).toEqual([{ post: failure() }, { status: 1 }]);
  });
});

describe('an action that keeps failing', () => {
  const failed = (kind, at = 0) => ({
    type: 'action-failed',
    action: 'push',
    kind,
    message: 'No',
    at,
    pollMs: 120_000,
  });

  test.each([
    [1, 0],
    [2, 2],
    [3, 6],
    [4, 14],
    [5, 30],
    [6, 60],
    [2000, 60],
  ])('waits, after %i failures, for %i minutes', (count, minutes) => {
    const { push } = after({}, ...Array(count).fill(failed('passing'))).failures;
    expect([push.count, push.retryAt / 60_000]).toEqual([count, minutes]);
  });

  test('for being too early counts only once that has lasted', () => {
    expect(after({}, failed('early'), failed('early', 500_000)).failures.push.count).toBe(0);
    expect(after({}, failed('early'), failed('early', 700_000)).failures.push).toMatchObject({
      kind: 'passing',
      count: 1,
    });
  });

  test('starts afresh after a success', () => {
    expect(
      after({}, failed('host'), { type: 'action-succeeded', action: 'push' }).failures,
    ).toEqual({});
  });
});
