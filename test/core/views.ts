/** Valid views and records, for tables that change one thing at a time. */
import { newItem } from '../../src/core/course.js';

export const NOW = 10_000_000;
export const ATTEMPT = { id: 'first', at: 1000 };
export const START = { base: 'base', baseline: 'base' };
export const RESULT = { message: 'Fix it', replies: [] };

export const PASSED = { result: 'passed', command: 'make' };
export const FAILED = { result: 'failed', command: 'make', output: 'no' };
export const failsOnBase = (hasNewFailures) => ({
  ...FAILED,
  ...{ result: 'fails-on-base', baseCommit: 'base', baseOutput: 'no', hasNewFailures },
});

export const comment = (more = {}) => ({
  ...{ id: 'A', author: 'maintainer', bot: false, body: 'Rename it.', url: 'url', at: 2000 },
  ...{ commands: [], wantsAnswer: true, ...more },
});

export const command = (name) => comment({ commands: [name], wantsAnswer: false });

export function work(stage, { tries = {}, ...more } = {}) {
  const committed = { start: START, leftOut: [], head: 'head', result: RESULT, replayed: false };
  const checked = { ...committed, verdicts: [PASSED], touchedScripts: [] };
  const fields = {
    starting: {},
    running: { start: START, leftOut: [], from: 'base' },
    collecting: { start: START, leftOut: [], from: 'base', result: RESULT, take: 'all' },
    checking: committed,
    publishing: checked,
    reporting: { ...checked, delivery: 'pushed' },
    failed: { reason: 'It went wrong', mendable: false },
  }[stage];
  const common = { task: 'implement', topic: 'implement', answers: [] };
  return {
    ...common,
    tries: { runs: 1, failures: 0, repairs: 0, ...tries },
    stage,
    ...fields,
    ...more,
  };
}

export const failure = (more = {}) => ({
  ...{ kind: 'refused', message: 'Forbidden', count: 1, since: 5, retryAt: NOW, ...more },
});

/** A labelled issue with a record. With `pull`, even an empty one, its pull request is open. */
export function viewOf({ settings, subject, pull, snapshot: facts, item, money, ...rest } = {}) {
  const snapshot = {
    settings: {
      ...{ switchedOn: [], evolve: { rounds: 0 }, publish: 'pull-request', issueBudget: 20 },
      ...settings,
    },
    trunk: { branch: 'main', commit: 'base' },
    subject: {
      ...{ kind: 'issue', number: 1, nodeId: 'I', open: true, labels: [], comments: [] },
      ...{ updatedAt: 0, text: { title: 'Fix a', body: '' }, ...subject },
    },
    pull: pull && {
      ...{ number: 2, nodeId: 'P', state: 'open', branch: 'ai/issue-1', head: 'abc' },
      ...{ createdAt: 1500, updatedAt: 0, baseBranch: 'main', comments: [], checks: [], ...pull },
    },
    ...{
      attempt: ATTEMPT,
      labelled: true,
      competingPulls: [],
      strangersPulls: [],
      posted: [],
      freeBranch: 'ai/issue-1',
    },
    ...facts,
  };
  const begun = newItem({ id: 1, name: 'acme/widgets' }, snapshot);
  return {
    snapshot,
    item: {
      ...begun,
      attempt: ATTEMPT,
      ...(item?.work && !pull && { phase: 'implementing' }),
      ...item,
    },
    ...{
      tracked: true,
      attemptUsed: false,
      busy: false,
      label: 'good-for-ai',
      now: NOW,
      readAt: NOW,
    },
    money: { runUsd: 5, dayUsd: 100, dayLeft: 50, openRuns: 0, ...money },
    paused: { model: false, disk: false },
    ...rest,
  };
}

/** Makes any write to it throw. */
export function frozen(value) {
  if (value && typeof value === 'object') Object.values(Object.freeze(value)).forEach(frozen);
  return value;
}
