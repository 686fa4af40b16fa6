import { readdirSync, readFileSync } from 'node:fs';
import { describe, expect, test } from '@jest/globals';
import { holdIn } from '../../src/core/marker.js';
import { parseState } from '../../src/state/state.js';

/** The released worker wrote these, through `record-states.ts`. Never edit them. */
const STATES = new URL('states/', import.meta.url);
const SCENES = readdirSync(STATES).map((file) => file.replace('.json', ''));

function migrate(scene: string, edit: (item) => unknown = () => {}) {
  const before = JSON.parse(readFileSync(new URL(`${scene}.json`, STATES), 'utf8'));
  const [old] = Object.values(before.items);
  edit(old);
  const { state, invalidItems } = parseState(JSON.stringify(before), scene);
  const [item] = Object.values(state.items);
  return { before, old, change: old.change, state, invalidItems, item, work: item?.work };
}

test.each(SCENES)('a state that was left at %s loses nothing', (scene) => {
  const { before, old, state, invalidItems, item } = migrate(scene);
  const { usedAttempts, spend, pauses } = before;
  expect(invalidItems).toEqual({});
  expect(state).toMatchObject({ version: 2, usedAttempts, spend, pauses, repositories: {} });

  const reshaped = ['change', 'said', 'doubts', 'outages', 'retryAt', 'seen'];
  const kept = Object.entries(old).filter(([field]) => !reshaped.includes(field));
  expect(item).toMatchObject(Object.fromEntries(kept));
  expect(item).toMatchObject({ posted: old.said, unconfirmedWrites: old.doubts });
  expect(item.seen).toBeUndefined();
  expect(parseState(JSON.stringify(state), scene).state).toEqual(state);
});

test.each([
  ['queued', undefined, undefined, undefined],
  ['starting', 'implement', 'starting', undefined],
  ['mid-run', 'implement', 'running', undefined],
  ['finished', 'implement', 'collecting', undefined],
  ['collected', 'implement', 'checking', undefined],
  ['mid-repair', 'implement', 'checking', undefined],
  ['verified', 'implement', 'checking', undefined],
  ['pushed', 'implement', 'checking', undefined],
  ['open', undefined, undefined, undefined],
  ['handoff', undefined, undefined, undefined],
  ['question', 'implement', 'running', 'question'],
  ['question-owed', 'implement', 'running', 'question'],
  ['question-answered', 'implement', 'collecting', undefined],
  ['run-cap', 'implement', 'running', 'budget'],
  ['failing', 'implement', 'failed', undefined],
  ['failed', 'implement', 'running', undefined],
  ['stopped', undefined, undefined, 'stopped'],
  ['blocked', 'feedback', 'running', 'refused'],
  ['feedback-finished', 'feedback', 'collecting', undefined],
  ['feedback-answered', 'feedback', 'reporting', undefined],
  ['merging', 'update', 'running', undefined],
  ['tournament', 'implement', 'checking', undefined],
])('%s becomes task %s, at stage %s, with hold %s', (scene, ...expected) => {
  const { item, work } = migrate(scene);
  expect([work?.task, work?.stage, item.hold?.kind]).toEqual(expected);
});

describe('work under way', () => {
  test('goes on from what is in its folder, or else from its commits', () => {
    const [inFolder, committed] = [migrate('mid-run'), migrate('blocked')];
    expect(inFolder.work).toMatchObject({ from: inFolder.change.base, head: undefined });
    expect(committed.work).toMatchObject({
      from: undefined,
      head: committed.change.head,
      lastError: committed.change.setback,
    });
  });

  test('keeps its answer and its start, and all that the agent left', () => {
    const { change, work } = migrate('feedback-finished');
    const { base, onto, baseline, result, topic, answers } = change;
    const start = { base, onto, baseline };
    expect(work).toMatchObject({ start, from: base, take: 'all', result, topic, answers });
  });

  test("that was just rebased is collected from the person's commit", () => {
    const { change, work } = migrate('feedback-rebased');
    expect(work).toMatchObject({ stage: 'collecting', from: change.base, head: undefined });
  });

  test('keeps the commit that it is merging', () => {
    const { change, work } = migrate('merging');
    expect(work.start.merging).toBe(change.merge.commit);
  });

  test('keeps its tournament', () => {
    const { change, work } = migrate('tournament');
    expect(work.tournament).toEqual({ state: 'under-way', progress: change.tournament });
  });

  test('keeps the report of a tournament that is over', () => {
    const { work } = migrate('pushed', ({ change }) => (change.rounds = 'One round.'));
    expect(work.tournament).toEqual({ state: 'over', report: 'One round.' });
  });

  test('that has failed keeps the reason, and the work', () => {
    const { change, work } = migrate('failing');
    const kept = { from: change.base };
    expect(work).toMatchObject({ reason: change.problem.text, mendable: false, kept });
  });

  test('that met an outage waits as long as it would have', () => {
    const { old, item } = migrate('outage');
    expect(item.failures.run).toMatchObject({ kind: 'passing', count: 1, retryAt: old.retryAt });
  });

  test('on CI gets the id of its task', () => {
    const { work } = migrate('feedback-finished', ({ change }) => (change.task = 'fix CI'));
    expect(work.task).toBe('fix-ci');
  });
});

describe('commits', () => {
  test.each([
    ['collected', {}],
    ['mid-repair', {}],
    ['feedback-push-unconfirmed', { push: 0 }],
    ['feedback-pushed', { push: 0 }],
    ['feedback-answered', {}],
  ])('at %s leave %j unconfirmed', (scene, writes) => {
    expect(migrate(scene).item.unconfirmedWrites).toEqual(writes);
  });

  test('that are pushed get no repair and no tournament', () => {
    const over = { state: 'over', report: '' };
    expect(migrate('pushed').work).toMatchObject({ tries: { repairs: 2 }, tournament: over });
    expect(migrate('verified').work).toMatchObject({
      tries: { repairs: 0 },
      tournament: undefined,
    });
  });
});

test.each(['pr-open', 'handed-off', 'failed'])('a question holds nothing that is %s', (phase) => {
  expect(migrate('question', (item) => (item.phase = phase)).item.hold).toBeUndefined();
});

test.each([
  [['A:question-1', 'A:run-cap', 'A:blocked', 'A:stopped'], 'stopped'],
  [['A:question-1', 'A:run-cap', 'A:blocked'], 'refused'],
  [['A:question-1', 'A:run-cap'], 'budget'],
  [['A:question-12'], 'question'],
  [['A:day-cap', 'A:issue-cap', 'A:reply-stopped'], undefined],
  [['B:stopped', 'AA:stopped'], undefined],
])('the comments %j put attempt A on hold: %s', (keys, kind) => {
  const posted = keys.map((key) => ({ key, answers: [] }));
  expect(holdIn(posted, 'A')?.kind).toBe(kind);
});
