import { dollars } from '../text/dollars.js';
import { codeBlock } from '../text/inert.js';
import { KEPT_DAYS } from './day.js';
import type { Wait } from './decision.js';
import type { Failure, Hold } from './record.js';
import { hasPosted, handsOff, issueLeft, type View } from './view.js';

/** A run with less than this would end before it did anything. */
const LEAST_USD = 0.1;

const HOLD_REASONS = {
  stopped: 'a maintainer said to stop',
  refused: 'its commits could not be pushed',
  budget: 'a run reached its budget',
};

export const labelAgain = (label: string) => `take the \`${label}\` label off and apply it again`;

/** The topic of the comment which tells that an action keeps failing. */
export const stuckTopic = ({ since }: Failure) => `stuck-${since}`;

/** A hold that stops all work, until a trusted person applies the label again. */
export function waitForLabel(hold: Hold | undefined): Wait | undefined {
  if (!hold || hold.kind === 'question') return undefined;
  return { why: `${HOLD_REASONS[hold.kind]}; labelling again goes on` };
}

/** Whether people have been asked to label again. Taking the label off must then not end the work. */
export function expectsRelabelling(view: View): boolean {
  const { item, snapshot, busy } = view;
  if (!item.work || busy) return false;
  const needsAgent = item.work.stage === 'starting' || item.work.stage === 'running';
  return (
    !!waitForLabel(item.hold) ||
    !!item.exposure?.notice.text.includes(labelAgain(view.label)) ||
    Object.values(item.failures).some((failure) => hasPosted(view, stuckTopic(failure))) ||
    (needsAgent && (!snapshot.subject.text || !hasIssueMoney(view)))
  );
}

export function hasIssueMoney(view: View): boolean {
  const { money, snapshot } = view;
  return issueLeft(view) >= Math.min(LEAST_USD, money.runUsd, snapshot.settings.issueBudget);
}

export function hasDayMoney({ runUsd, dayUsd, dayLeft }: View['money']): boolean {
  return dayLeft >= Math.min(LEAST_USD, runUsd, dayUsd);
}

export function waitForMoney(view: View): Wait | undefined {
  const { money, snapshot, label } = view;
  if (!hasIssueMoney(view)) {
    return {
      why: "it has spent the issue's budget; labelling again goes on",
      notice: {
        topic: 'issue-cap',
        text: `This has used its budget of ${dollars(snapshot.settings.issueBudget)}. The work so far is kept for ${KEPT_DAYS} days. To go on with a new budget, ${labelAgain(label)}.`,
      },
    };
  }
  if (hasDayMoney(money)) return undefined;
  if (money.openRuns > 0) return { why: "other runs hold the day's budget", recheck: true };
  return {
    why: "the day's budget is spent",
    notice: {
      topic: 'day-cap',
      text: "Today's budget is spent. Any work so far is kept, and I will go on after midnight UTC, or once `--daily-budget` is raised.",
    },
    recheck: true,
  };
}

export function waitForModel({ paused }: View): Wait | undefined {
  return paused.model ? { why: 'the model is not answering', recheck: true } : undefined;
}

export function waitForDisk({ paused }: View): Wait | undefined {
  return paused.disk ? { why: "the worker's disk is full", recheck: true } : undefined;
}

/** GitHub refuses a push to a queued pull request. If ours may have landed, that is looked into. */
export function waitForQueue({ snapshot, item }: View): Wait | undefined {
  const isQueued = snapshot.pull?.inMergeQueue && !handsOff(snapshot);
  if (!isQueued || 'push' in item.unconfirmedWrites) return undefined;
  return {
    why: 'it is in the merge queue',
    notice: {
      topic: `queued-${item.work?.topic}`,
      text: 'I have a change ready, but GitHub takes no push while this is in the merge queue. I will push it if this leaves the queue unmerged.',
    },
    recheck: true,
  };
}

export function waitForSettings({ snapshot: { settingsError } }: View): Wait | undefined {
  if (!settingsError) return undefined;
  return {
    why: 'the settings file is wrong',
    notice: {
      topic: 'settings',
      text: `I cannot work in this repository while its settings are wrong:\n\n${codeBlock(settingsError, 'text')}\n\nI will go on by myself once that is corrected on the default branch.`,
    },
    recheck: true,
  };
}
