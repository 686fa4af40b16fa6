import { dollars } from '../text/dollars.js';
import { answered, hasSaid, issueLeft, timesSaid, type View } from './view.js';

/** A reason to wait. With a `notice`, people are told once in each attempt. */
export interface Hold {
  why: string;
  notice?: { topic: string; text: string };
  recheck?: boolean;
}

/** A run with less than this would end before it did anything. */
const LEAST_USD = 0.1;

export const labelAgain = (label: string) => `take the \`${label}\` label off and apply it again`;

/** Holds that stop all work, until a trusted person applies the label again. */
export function standingHold(view: View): Hold | undefined {
  const reasons = {
    stopped: 'a maintainer said to stop',
    blocked: 'its commits could not be pushed',
    'run-cap': 'a run reached its budget',
  };
  const [, reason] = Object.entries(reasons).find(([topic]) => hasSaid(view, topic)) ?? [];
  return reason ? { why: `${reason}; labelling again goes on` } : undefined;
}

/** Holds that keep an implementation from starting or resuming. */
export function issueHold(view: View): Hold | undefined {
  const { snapshot, item, label } = view;
  if (!snapshot.subject.text && snapshot.lagging) {
    return { why: 'GitHub does not show yet who has changed it' };
  }
  if (!snapshot.subject.text) {
    return {
      why: 'a stranger edited it after it was labelled',
      notice: {
        topic: 'edited',
        text: `Someone without write access edited this issue after it was labelled. If the new text is fine, ${labelAgain(label)}.`,
      },
    };
  }
  const [rival] = snapshot.rivals;
  if (rival && item.phase === 'queued') {
    return {
      why: `pull request #${rival} will close it`,
      notice: {
        topic: 'rival',
        text: `Pull request #${rival} will close this issue, so I have not started. I will if it is closed unmerged.`,
      },
      recheck: true,
    };
  }
  const heard = answered(view);
  const replied = snapshot.subject.comments.some(({ id, bot }) => !bot && !heard.has(id));
  if (timesSaid(view, 'question') > 0 && !replied) return { why: 'it needs an answer' };
  return undefined;
}

/** Whether kept work waits for the label to be applied again, which begins with taking it off. */
export function awaitsLabel(view: View): boolean {
  if (!view.item.change || view.running) return false;
  const stuck = !view.snapshot.subject.text || !hasIssueMoney(view);
  return !!standingHold(view) || (stuck && view.item.change.stage === 'working');
}

export function hasIssueMoney(view: View): boolean {
  const { money, snapshot } = view;
  return issueLeft(view) >= Math.min(LEAST_USD, money.runUsd, snapshot.settings.issueBudget);
}

export function hasDayMoney({ runUsd, dayUsd, dayLeft }: View['money']): boolean {
  return dayLeft >= Math.min(LEAST_USD, runUsd, dayUsd);
}

/** Holds that keep any paid run from starting. */
export function runHold(view: View): Hold | undefined {
  const { money, snapshot, label } = view;
  if (!hasIssueMoney(view)) {
    return {
      why: "it has spent the issue's budget; labelling again goes on",
      notice: {
        topic: 'issue-cap',
        text: `This has used its budget of ${dollars(snapshot.settings.issueBudget)}. The work so far is kept. To go on with a new budget, ${labelAgain(label)}.`,
      },
    };
  }
  if (!hasDayMoney(money)) {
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
  return providerHold(view);
}

export function providerHold(view: View): Hold | undefined {
  const waits = view.providerShut || view.now < (view.item.retryAt ?? 0);
  return waits ? { why: 'the model is not answering', recheck: true } : undefined;
}
