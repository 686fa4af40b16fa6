import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { decide } from '../../src/worker/decide.js';
import { newItem } from '../../src/worker/tasks/begin.js';

const NOW = 10_000_000;
const ATTEMPT = { id: 'first', at: 1000 };

const { boolean: either, constant, constantFrom: oneOf, record } = fc;
const mostly = (usual, ...others) => oneOf(usual, usual, usual, usual, ...others);
const few = (arbitrary) => fc.array(arbitrary, { maxLength: 2 });
const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 2 });

const comment = record({
  id: oneOf('A', 'B', 'C'),
  author: constant('maintainer'),
  bot: mostly(false, true),
  body: constant('Rename it.'),
  at: mostly(2000, 0),
  commands: oneOf([], [], [], ['stop'], ['fix-ci'], ['update']),
  wantsAnswer: either(),
});

const check = record({
  name: oneOf('unit', 'lint'),
  state: oneOf('failed', 'failed', 'pending', 'passed', 'needs-person'),
  failsOnBase: mostly(false, true),
  at: oneOf(0, NOW),
});

const pull = record({
  number: constant(2),
  state: mostly('open', 'closed', 'merged'),
  branch: constant('ai/issue-1'),
  head: constant('abc'),
  fromFork: mostly(false, true),
  conflicting: either(),
  comments: few(comment),
  checks: few(check),
});

const topics = ['stopped', 'blocked', 'run-cap', 'question-1', 'fix-ci-1', 'failed', 'day-cap'];
const said = record({
  key: oneOf(...topics.map((it) => `first:${it}`)),
  answers: oneOf([], ['A']),
});

const snapshot = record({
  settings: record({
    fixCi: either(),
    resolveConflicts: either(),
    evolve: record({ rounds: oneOf(0, 1) }),
    publish: mostly('pull-request', 'handoff'),
    issueBudget: constant(20),
  }),
  trunk: constant({ branch: 'main', commit: 'def' }),
  subject: record({
    kind: constant('issue'),
    number: constant(1),
    open: mostly(true, false),
    labels: mostly([], ['ai-failed']),
    text: mostly({ title: 'Fix a', body: '' }, undefined),
    comments: few(comment),
  }),
  pull: maybe(pull),
  attempt: mostly(ATTEMPT, { id: 'second', at: 3000 }),
  labelled: mostly(true, false),
  closedSinceAttempt: mostly(false, true),
  rivals: mostly([], [9]),
  said: fc.array(said, { maxLength: 1 }),
});

const change = record({
  task: oneOf('implement', 'answer feedback', 'fix CI', 'merge the base'),
  stage: oneOf('working', 'finished', 'collected', 'verified', 'verified', 'pushed'),
  answers: oneOf([]),
  runs: oneOf(1, 3),
  repairs: oneOf(0, 1, 2),
  problem: mostly(undefined, { text: 'It went wrong' }),
  verdicts: few(record({ result: oneOf('passed', 'failed', 'unusable') })),
});

const kept = record({
  phase: oneOf('queued', 'implementing', 'implementing', 'handed-off', 'failed', 'done'),
  change: maybe(change),
  spentUsd: mostly(1, 20, 25),
  outbox: mostly([], [{ key: 'first:notice', answers: [], text: 'Hello' }]),
  status: oneOf(undefined, {}),
});

const views = record({
  snapshot,
  kept,
  tracked: mostly(true, false),
  attemptUsed: mostly(false, true),
  running: mostly(false, true),
  money: record({ dayLeft: mostly(50, 0, -1), openRuns: oneOf(0, 1) }),
  providerShut: mostly(false, true),
}).map(({ kept, money, ...view }) => {
  const item = newItem({ id: 1, fullName: 'acme/widgets' }, view.snapshot);
  const phase = item.pull && kept.phase !== 'done' ? 'pr-open' : kept.phase;
  if (view.tracked) Object.assign(item, kept, { phase, attempt: ATTEMPT });
  // Handing off is the end of a change.
  if (phase === 'handed-off') item.change = undefined;
  const caps = { runUsd: 5, dayUsd: 100 };
  return { ...view, item, label: 'good-for-ai', now: NOW, money: { ...money, ...caps } };
});

const cases = fc.sample(views, { seed: 1, numRuns: 10_000 }).map((view) => {
  const before = JSON.stringify(view);
  const decision = decide(view);
  return { ...view, view, before, decision, task: decision.task ?? {} };
});

/** Also fails if the views never meet the condition, which would prove nothing. */
function whenever(condition, promise) {
  const meeting = cases.filter(condition);
  expect(meeting.length).toBeGreaterThan(5);
  const broken = meeting.find((each) => !promise(each));
  expect(broken && { ...broken.decision, view: broken.view }).toBeUndefined();
}

const callsAgent = ({ task }) => task.paid || task.name === 'evolve';
const takesTurn = ({ task }) => task.turn !== undefined;
const doing = (name) => (each) => each.task.name === name;

describe('decide', () => {
  test('changes nothing, gives the same answer twice, and always says why', () => {
    whenever(
      () => true,
      ({ view, before, decision }) =>
        JSON.stringify(view) === before &&
        JSON.stringify(decide(view)) === JSON.stringify(decision) &&
        decision.why.length > 0,
    );
  });

  test("starts no paid run without the issue's money and the day's", () => {
    whenever(
      ({ task }) => task.paid,
      ({ item, money }) => item.spentUsd < 20 && money.dayLeft > 0,
    );
  });

  test('calls the agent only in a turn, with the provider open', () => {
    whenever(callsAgent, (each) => takesTurn(each) && !each.providerShut);
  });

  test('works on an issue, up to the push, only while it is open with a trusted label', () => {
    whenever(
      (each) => takesTurn(each) && !each.item.pull,
      ({ snapshot }) => snapshot.labelled && snapshot.subject.open,
    );
  });

  test('implements only text that is vouched for', () => {
    whenever(doing('implement'), ({ snapshot }) => snapshot.subject.text);
  });

  test('takes no turn for an item that has one, has no record, has ended or was stopped', () => {
    whenever(
      takesTurn,
      ({ running, tracked, item, snapshot }) =>
        !running &&
        tracked &&
        !['failed', 'done'].includes(item.phase) &&
        !snapshot.said.some(({ key }) => key === 'first:stopped'),
    );
  });

  test('does not begin an attempt that is used up', () => {
    whenever(
      (each) => doing('begin')(each) && !each.snapshot.pull,
      ({ attemptUsed, snapshot }) => !attemptUsed && !snapshot.closedSinceAttempt,
    );
  });

  test('pushes only what is verified, and repairs only a failure, twice at most', () => {
    whenever(
      doing('push'),
      ({ item: { change } }) => change.stage === 'verified' && !change.problem,
    );
    whenever(
      doing('repair'),
      ({ item: { change } }) =>
        change.repairs < 2 && change.verdicts.some(({ result }) => result === 'failed'),
    );
  });

  test("fixes only failures that are the pull request's own", () => {
    whenever(doing('fix CI'), ({ decision }) =>
      decision.input.failures.every(({ state, failsOnBase }) => state === 'failed' && !failsOnBase),
    );
  });

  test('neither reacts nor reports in a handoff', () => {
    whenever(
      ({ task }) => ['acknowledge', 'report'].includes(task.name),
      ({ snapshot }) => snapshot.settings.publish !== 'handoff',
    );
  });

  test('ends an item whose pull request is closed or merged, whatever else is going on', () => {
    whenever(
      ({ tracked, item, snapshot }) =>
        tracked && item.pull && snapshot.pull.state !== 'open' && item.phase !== 'done',
      doing('finish'),
    );
  });

  test('forgets an item that is over, and only once it owes nothing', () => {
    whenever(
      ({ item }) => item.phase === 'done',
      ({ task }) => ['post', 'relabel', 'report', 'forget'].includes(task.name),
    );
    whenever(
      doing('forget'),
      ({ item }) => item.phase === 'done' && item.outbox.length === 0 && !item.labelsOwed,
    );
  });
});
