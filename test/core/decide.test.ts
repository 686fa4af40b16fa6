import { describe, expect, test } from '@jest/globals';
import { decide } from '../../src/core/decide.js';
import { TASKS } from '../../src/tasks/index.js';
import {
  command,
  comment,
  FAILED,
  failsOnBase,
  failure,
  frozen,
  NOW,
  viewOf,
  work,
} from './views.js';

/** A decision in a few words: the action, the event that is recorded, or the reason to wait. */
function decision(changes, tasks = TASKS) {
  const { action, why } = decide(frozen(viewOf(changes)), tasks);
  if (!action) return `wait: ${why}`;
  if (action.type === 'run') return `run ${action.assignment.task}`;
  if (action.type === 'report') return `report: ${action.body}`;
  if (action.type !== 'record') return action.type;
  const { type, comment: said } = action.event;
  return said ? `${type} ${said.key.replace('first:', '')}: ${said.text}` : type;
}

const table = (title, rows) =>
  describe(title, () => {
    test.each(rows)('%s', (_, changes, wanted) => expect(decision(changes)).toMatch(wanted));
  });

const at = (stage, more) => ({ item: { work: work(stage, more) } });
const posted = (topic, answers = []) => [{ key: `first:${topic}`, answers }];
const RED = { name: 'unit', state: 'failed', failsOnBase: false, at: NOW };
const AGAIN = { attempt: { id: 'second', at: 3000 } };

table('an item with no record', [
  ['begins if it is labelled', { tracked: false }, /^begin/],
  [
    'waits if no trusted person has labelled it',
    { tracked: false, snapshot: { labelled: false } },
    /^wait/,
  ],
  ['waits if it is closed', { tracked: false, subject: { open: false } }, /^wait: it is closed/],
  [
    'waits if the state knows that its attempt is over',
    { tracked: false, attemptUsed: true },
    /attempt is over/,
  ],
  [
    'waits if GitHub shows that it failed',
    { tracked: false, snapshot: { posted: posted('failed') } },
    /attempt is over/,
  ],
  [
    'begins, with no label, if its pull request is open',
    { tracked: false, pull: {}, snapshot: { labelled: false } },
    /^begin/,
  ],
]);

table('what people do', [
  ['a merge ends it, even during a job', { pull: { state: 'merged' }, busy: true }, /^ended/],
  ['closing the issue ends it', { subject: { open: false } }, /^ended/],
  [
    'closing the issue leaves its pull request looked after',
    { pull: {}, subject: { open: false } },
    /waits for review/,
  ],
  ['taking the label off ends it', { ...at('running'), snapshot: { labelled: false } }, /^ended/],
  [
    'taking the label off, as it asked, keeps the work',
    { item: { work: work('running'), hold: { kind: 'budget' } }, snapshot: { labelled: false } },
    /labelling again/,
  ],
  [
    'taking the label off while a push keeps failing pushes nothing',
    {
      item: {
        work: work('publishing'),
        failures: { push: failure({ count: 3, since: 7, retryAt: 0 }) },
        posted: [{ key: 'first:stuck-7', answers: [] }],
      },
      snapshot: { labelled: false },
    },
    /its label is off/,
  ],
  [
    'taking the label off ends the work, if nobody has been asked to label again',
    {
      item: { work: work('publishing'), failures: { acknowledge: failure({ count: 2 }) } },
      snapshot: { labelled: false },
    },
    /^ended/,
  ],
  ['labelling again renews it', { snapshot: AGAIN }, /^renewed/],
  ['a stop holds it', { pull: { comments: [command('stop')] }, busy: true }, /^held stopped/],
  [
    'a hold that only GitHub remembers is taken up',
    { snapshot: { hold: { kind: 'stopped' } }, item: { hold: undefined } },
    /^held/,
  ],
  [
    'a pull request that the record lacks is taken up',
    { pull: {}, item: { pull: undefined } },
    /^pull-found/,
  ],
]);

table('an issue', [
  ['is implemented', {}, /^run implement/],
  ['waits while it has a job', { busy: true }, /^wait/],
  ["says so after a stranger's edit", { subject: { text: undefined } }, /^comment-queued edited/],
  [
    'says so only once',
    { subject: { text: undefined }, item: { posted: posted('edited') } },
    /^wait: a stranger/,
  ],
  [
    'says so if another pull request will close it',
    { snapshot: { competingPulls: [9] } },
    /^comment-queued rival.*#9/,
  ],
  [
    'waits for the answer to its question',
    { item: { hold: { kind: 'question' } } },
    /needs an answer/,
  ],
  [
    "takes no bot's comment for the answer",
    { item: { hold: { kind: 'question' } }, subject: { comments: [comment({ bot: true })] } },
    /needs an answer/,
  ],
  [
    'goes on after the answer',
    { item: { hold: { kind: 'question' } }, subject: { comments: [comment()] } },
    /^run implement/,
  ],
]);

table('work', [
  ['that was cut short is resumed', at('running'), /^run implement/],
  ['is given up after six runs', at('running', { tries: { runs: 6 } }), /^work-failed/],
  ['that is answered is collected', at('collecting'), /^collect/],
  ['that is collected is checked', at('checking'), /^check/],
  ['that passes is pushed', at('publishing'), /^push/],
  [
    'that has missed a comment goes back first',
    { ...at('publishing'), subject: { comments: [comment()] } },
    /^run implement/,
  ],
  [
    'meets a tournament if the settings say so',
    { ...at('publishing'), settings: { evolve: { rounds: 1 } } },
    /^evolve/,
  ],
  [
    'meets only one',
    { ...at('publishing', { tournament: { state: 'over' } }), snapshot: { evolveLabelled: true } },
    /^push/,
  ],
  [
    'that is pushed is announced, even after a stop',
    {
      item: {
        work: work('reporting'),
        hold: { kind: 'stopped' },
        posted: [{ key: 'first:briefed', answers: [] }],
      },
    },
    /^announce/,
  ],
  ['that is pushed first notes what it has seen', at('reporting'), /^comment-queued briefed/],
  [
    'that changed nothing fails its issue',
    at('reporting', { delivery: 'nothing' }),
    /^work-failed/,
  ],
  ['that has failed says why', at('failed'), /^gave-up failed[^]*It went wrong/],
  [
    'on a pull request that a person can mend is kept',
    { ...at('failed', { mendable: true }), pull: {} },
    /^gave-up blocked/,
  ],
  [
    'for feedback that is gone is dropped',
    { ...at('running', { task: 'feedback' }), pull: {} },
    /^work-discarded/,
  ],
]);

describe('a check', () => {
  test.each(
    [
      ['that fails', FAILED, 0, 'repair'],
      ['that fails', FAILED, 1, 'repair'],
      ['that fails', FAILED, 2, 'push'],
      ['with failures that the base has not', failsOnBase(true), 0, 'repair'],
      ['with failures that the base has not', failsOnBase(true), 1, 'push'],
      ['that fails as it does on the base', failsOnBase(false), 0, 'push'],
    ].map(([what, verdict, repairs, wanted]) => [what, repairs, wanted, verdict]),
  )('%s, after %i repairs, leads to a %s', (_, repairs, wanted, verdict) => {
    expect(decision(at('publishing', { verdicts: [verdict], tries: { repairs } }))).toBe(wanted);
  });

  test.each([
    ['with no money', { spentUsd: 20 }],
    ['after a push that may have landed', { unconfirmedWrites: { push: 1 } }],
  ])('is not repaired %s', (_, item) => {
    expect(decision({ item: { ...item, work: work('publishing', { verdicts: [FAILED] }) } })).toBe(
      'push',
    );
  });
});

table('a pull request', [
  ['rests', { pull: {} }, /^wait: it waits for review/],
  [
    'has feedback answered first',
    { pull: { comments: [command('update'), comment({ id: 'B' })] } },
    /^run feedback/,
  ],
  [
    'has feedback answered once',
    { pull: { comments: [comment()] }, item: { posted: posted('reply-A', ['A']) } },
    /^wait/,
  ],
  [
    'has feedback acknowledged during a job',
    { pull: { comments: [comment()] }, busy: true },
    /^acknowledge/,
  ],
  [
    'hears bots for three rounds',
    { pull: { comments: [comment({ bot: true })] }, item: { botRounds: 3 } },
    /^wait/,
  ],
  ['is updated on request', { pull: { comments: [command('update')] } }, /^run update/],
  ['keeps its conflict by default', { pull: { conflicting: true } }, /^wait/],
  [
    'loses it by the setting',
    { pull: { conflicting: true }, settings: { switchedOn: ['resolve-conflicts'] } },
    /^run update/,
  ],
  ['keeps its red CI by default', { pull: { checks: [RED] } }, /^wait/],
  [
    'has it fixed by the setting',
    { pull: { checks: [RED] }, settings: { switchedOn: ['fix-ci'] } },
    /^run fix-ci/,
  ],
  [
    'is told when there is no CI to fix',
    { pull: { comments: [command('fix-ci')] } },
    /^comment-queued ci-left-1/,
  ],
  [
    'says in its status why it waits',
    { pull: {}, item: { status: {}, hold: { kind: 'stopped' } } },
    /^report[^]*said to stop/,
  ],
]);

table('a wait', [
  ["for the issue's budget is told", { item: { spentUsd: 20 } }, /^comment-queued issue-cap/],
  ["for the day's budget is told", { money: { dayLeft: 0 } }, /^comment-queued day-cap/],
  [
    'for money that other runs only hold is not',
    { money: { dayLeft: 0, openRuns: 1 } },
    /^wait: other runs/,
  ],
  ['for the model holds a run', { paused: { model: true } }, /^wait: the model/],
  ['for the model holds no push', { ...at('publishing'), paused: { model: true } }, /^push/],
  ['for the disk holds a check', { ...at('checking'), paused: { disk: true } }, /^wait.*disk/],
  [
    'for the settings is told, with the line',
    { snapshot: { settingsError: 'line 2' } },
    /^comment-queued settings[^]*line 2/,
  ],
]);

const pushing = (more) => ({
  item: { work: work('publishing'), failures: { push: failure(more) } },
});

table('an action that has failed', [
  ['waits for a snapshot from after its time', pushing(), /^wait: it could not push.*Forbidden/],
  ['is then tried again', pushing({ retryAt: NOW - 1 }), /^push/],
  [
    'by a refusal is told at the third time',
    pushing({ count: 3 }),
    /^comment-queued stuck[^]*Forbidden/,
  ],
  ['by an outage is not', pushing({ kind: 'passing', count: 4 }), /^wait/],
  [
    'by an outage is told at the fifth',
    pushing({ kind: 'passing', count: 5 }),
    /^comment-queued stuck/,
  ],
  [
    "on the host is told without the host's words",
    pushing({ kind: 'host', count: 3 }),
    /^comment-queued stuck(?![^]*Forbidden)/,
  ],
  [
    'holds up no other',
    { item: { failures: { report: failure() }, status: {} } },
    /^run implement/,
  ],
  [
    'keeps a finished item from being forgotten',
    { item: { phase: 'done', outbox: [{ key: 'k' }], failures: { post: failure() } } },
    /^wait: it could not post/,
  ],
]);

test('a task needs only its place in the list to be triggered and acknowledged', () => {
  const trigger = (_, { asked }) =>
    asked[0] && { why: 'asked', run: { topic: 'tidy', answers: asked } };
  const tasks = [...TASKS, { id: 'tidy', verb: 'tidy', on: 'pull', command: 'tidy', trigger }];
  const pull = { comments: [command('tidy')] };
  expect(decision({ pull }, tasks)).toBe('run tidy');
  expect(decision({ pull, busy: true }, tasks)).toBe('acknowledge');
  expect(decision({ pull })).toMatch(/^wait/);
});
