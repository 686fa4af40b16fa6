import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { decide } from '../../src/core/decide.js';
import { priorityOf } from '../../src/core/decision.js';
import { item as schema } from '../../src/core/record.js';
import { reduce } from '../../src/core/reduce.js';
import { TASKS } from '../../src/tasks/index.js';
import * as valid from './views.js';

const { constantFrom: oneOf, record } = fc;
const mostly = (usual, ...others) => oneOf(usual, usual, usual, usual, ...others);
const few = (arbitrary) => fc.array(arbitrary, { maxLength: 2 });
const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 2 });
const { NOW } = valid;

const comment = record({
  id: oneOf('A', 'B', 'C'),
  bot: mostly(false, true),
  at: mostly(2000, 0),
  commands: oneOf([], [], [], ['stop'], ['fix-ci'], ['update']),
  wantsAnswer: fc.boolean(),
}).map(valid.comment);

const check = record({
  name: oneOf('unit', 'lint'),
  state: oneOf('failed', 'failed', 'pending', 'passed', 'needs-person'),
  failsOnBase: mostly(false, true),
  at: oneOf(0, NOW),
});

const STAGES = [
  'starting',
  'running',
  'collecting',
  'checking',
  'publishing',
  'publishing',
  'reporting',
  'failed',
];
const work = record({
  stage: oneOf(...STAGES),
  task: oneOf('feedback', 'fix-ci', 'update'),
  tries: record({ runs: mostly(1, 3, 6), repairs: oneOf(0, 1, 2) }),
  verdicts: few(
    oneOf(valid.PASSED, valid.FAILED, valid.failsOnBase(true), valid.failsOnBase(false)),
  ),
});

const views = record({
  settings: record({
    switchedOn: fc.subarray(['fix-ci', 'resolve-conflicts']),
    evolve: record({ rounds: oneOf(0, 1) }),
    publish: mostly('pull-request', 'handoff'),
  }),
  subject: record({
    open: mostly(true, false),
    labels: mostly([], ['ai-failed']),
    text: mostly({ title: 'Fix a', body: '' }, undefined),
    comments: few(comment),
  }),
  pull: maybe(
    record({
      state: mostly('open', 'closed', 'merged'),
      fromFork: mostly(false, true),
      conflicting: fc.boolean(),
      comments: few(comment),
      checks: few(check),
    }),
  ),
  snapshot: record({
    attempt: mostly(valid.ATTEMPT, { id: 'second', at: 3000 }),
    labelled: mostly(true, false),
    closedSinceAttempt: mostly(false, true),
    competingPulls: mostly([], [9]),
    settingsError: mostly(undefined, 'line 2'),
  }),
  item: record({
    phase: oneOf(
      'queued',
      'implementing',
      'implementing',
      'implementing',
      'handed-off',
      'failed',
      'done',
    ),
    work: maybe(work),
    hold: oneOf(
      ...Array(9).fill(undefined),
      { kind: 'stopped' },
      { kind: 'budget' },
      { kind: 'question' },
    ),
    spentUsd: mostly(1, 20),
    outbox: mostly([], [{ key: 'first:notice', answers: [], text: 'Hello', draft: false }]),
    status: oneOf(undefined, {}),
    failures: mostly({}, { push: valid.failure({ count: 3 }) }, { run: valid.failure() }),
  }),
  tracked: mostly(true, false),
  attemptUsed: mostly(false, true),
  busy: mostly(false, true),
  money: record({ dayLeft: mostly(50, 0), openRuns: oneOf(0, 1) }),
  paused: record({ model: mostly(false, true), disk: mostly(false, true) }),
}).map(({ item, ...view }) => {
  const phase = view.pull && item.phase !== 'done' ? 'pr-open' : item.phase;
  const { stage, task, ...more } = item.work ?? {};
  // Handing off is the end of a piece of work.
  const hasWork = stage && phase !== 'handed-off';
  const work = hasWork
    ? valid.work(stage, { ...more, task: view.pull ? task : 'implement' })
    : undefined;
  return valid.frozen(
    valid.viewOf({ ...view, item: view.tracked ? { ...item, phase, work } : {} }),
  );
});

const cases = fc.sample(views, { seed: 1, numRuns: 20_000 }).map((view) => {
  const decision = decide(view, TASKS);
  return { ...view, view, decision, action: decision.action ?? {} };
});

/** Also fails if the views never meet the condition, which would prove nothing. */
function whenever(condition, promise) {
  const meeting = cases.filter(condition);
  expect(meeting.length).toBeGreaterThan(5);
  const broken = meeting.find((each) => !promise(each));
  expect(broken && { ...broken.decision, view: broken.view }).toBeUndefined();
}

const doing =
  (...types) =>
  ({ action }) =>
    types.includes(action.type);
const running =
  (task) =>
  ({ action }) =>
    action.assignment?.task === task;
const startsJob = ({ action }) => priorityOf(action, false) !== undefined;

describe('decide', () => {
  test('changes nothing, gives the same plain data twice, and always says why', () => {
    const asData = (decision) => JSON.stringify(structuredClone(decision));
    whenever(
      () => true,
      ({ view, decision }) =>
        asData(decide(view, TASKS)) === asData(decision) && decision.why !== '',
    );
  });

  test('records only events that leave a valid record, and does not record one twice', () => {
    whenever(doing('record'), ({ view, item, decision }) => {
      const next = reduce(item, decision.action.event);
      const again = decide({ ...view, item: next }, TASKS);
      return schema.safeParse(next).success && JSON.stringify(again) !== JSON.stringify(decision);
    });
  });

  test("starts no paid run without the issue's money and the day's", () => {
    whenever(doing('run', 'repair'), ({ item, money }) => item.spentUsd < 20 && money.dayLeft > 0);
  });

  test('calls no agent while the model is paused', () => {
    whenever(doing('run', 'repair', 'evolve'), ({ paused }) => !paused.model);
  });

  test('works on an issue, up to the push, only while it is open with a trusted label', () => {
    whenever(
      (each) => startsJob(each) && !each.item.pull,
      ({ snapshot }) => snapshot.labelled && snapshot.subject.open,
    );
  });

  test('implements only text that is vouched for', () => {
    whenever(running('implement'), ({ snapshot }) => snapshot.subject.text);
  });

  test('starts no job for an item that has one, has no record, has ended or is held', () => {
    whenever(
      startsJob,
      ({ busy, tracked, item }) =>
        !busy &&
        tracked &&
        !['failed', 'done'].includes(item.phase) &&
        (item.hold?.kind ?? 'question') === 'question',
    );
  });

  test('starts no job on a full disk, with wrong settings, or before its retry is due', () => {
    whenever(
      startsJob,
      ({ paused, snapshot, item, action }) =>
        !paused.disk && !snapshot.settingsError && !item.failures[action.type],
    );
  });

  test('does not begin an attempt that is used up', () => {
    whenever(
      (each) => doing('begin')(each) && !each.snapshot.pull,
      ({ attemptUsed, snapshot }) => !attemptUsed && !snapshot.closedSinceAttempt,
    );
  });

  test('pushes only what is checked, and repairs only a failure, twice at most', () => {
    whenever(doing('push'), ({ item }) => item.work.stage === 'publishing');
    whenever(
      doing('repair'),
      ({ item: { work } }) =>
        work.tries.repairs < 2 && work.verdicts.some(({ result }) => result !== 'passed'),
    );
  });

  test("fixes CI only for a failure that is the pull request's own", () => {
    whenever(running('fix-ci'), ({ snapshot }) =>
      snapshot.pull.checks.some(({ state, failsOnBase }) => state === 'failed' && !failsOnBase),
    );
  });

  test('neither reacts nor reports in a handoff', () => {
    whenever(
      doing('acknowledge', 'report'),
      ({ snapshot }) => snapshot.settings.publish !== 'handoff',
    );
  });

  test('ends an item whose pull request is closed or merged, whatever else is going on', () => {
    whenever(
      ({ tracked, item, snapshot }) =>
        tracked && item.pull && snapshot.pull.state !== 'open' && item.phase !== 'done',
      ({ action }) => action.event?.type === 'ended',
    );
  });

  test('forgets an item that is over, and only once it owes nothing', () => {
    whenever(({ item }) => item.phase === 'done', doing('post', 'relabel', 'report', 'forget'));
    whenever(
      doing('forget'),
      ({ item }) => item.phase === 'done' && item.outbox.length === 0 && !item.labelsOwed,
    );
  });
});
