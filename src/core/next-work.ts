import { inertText } from '../text/inert.js';
import { KEPT_DAYS } from './day.js';
import type { Action, Decision, Step, TaskRule } from './decision.js';
import type { Event } from './events.js';
import { unlessExposed } from './exposure.js';
import { unlessFailing } from './failures.js';
import { commandId, commentOn, requests, type View } from './view.js';
import {
  hasIssueMoney,
  labelAgain,
  waitForDisk,
  waitForLabel,
  waitForModel,
  waitForMoney,
  waitForQueue,
  waitForSettings,
} from './waits.js';
import { MAX_REPAIRS, type Verdict, type Work, type WorkAt } from './work.js';

/** Runs of any ending, after which a piece of work is given up. */
const MAX_RUNS = 6;
/** For an issue with the `ai-evolve` label, where the settings ask for no tournament. */
const LABEL_ROUNDS = 3;

const step = (why: string, action: Action): Step => ({ action, why });
export const recording = (why: string, event: Event) => step(why, { type: 'record', event });

/** The next step of the item's work, or what that waits for. Undefined if there is no work. */
export function nextWork(view: View, tasks: readonly TaskRule[]): Decision | undefined {
  const { work, phase, hold, pull } = view.item;
  if (phase === 'done' || phase === 'failed') return undefined;
  // What has been pushed is announced even under a hold, unless that keeps failing.
  const mustAnnounce = work?.stage === 'reporting' && !view.item.failures.announce;
  const held = mustAnnounce ? undefined : waitForLabel(hold);
  const next = held ?? (work && carryOn(view, tasks, work)) ?? startOrResume(view, tasks);
  if (!next?.action || next.action.type === 'record') return next;

  const { type } = next.action;
  if (!pull && !view.snapshot.labelled && type !== 'announce') return { why: 'its label is off' };
  const isPaid = type === 'run' || type === 'repair';
  return (
    waitForSettings(view) ??
    unlessExposed(view, next) ??
    (isPaid ? waitForMoney(view) : undefined) ??
    // With no money a tournament ends by itself, with the best so far.
    (isPaid || type === 'evolve' ? waitForModel(view) : undefined) ??
    (type === 'push' ? waitForQueue(view) : undefined) ??
    (type === 'announce' ? undefined : waitForDisk(view)) ??
    unlessFailing(view, next)
  );
}

/** Takes work from the agent's answer to its announcement. Undefined while it needs the agent. */
function carryOn(view: View, tasks: readonly TaskRule[], work: Work): Decision | undefined {
  const task = tasks.find(({ id }) => id === work.task);
  if (!task) return recording(`there is no task ${work.task}`, { type: 'work-discarded' });
  switch (work.stage) {
    case 'starting':
    case 'running': {
      if (work.tries.runs < MAX_RUNS) return undefined;
      const reason = [`${MAX_RUNS} runs did not finish.`, work.lastError ?? []].flat().join(' ');
      return recording(reason, { type: 'work-failed', reason, mendable: false });
    }
    case 'collecting':
      return step('the agent has answered', { type: 'collect', work });
    case 'checking':
      return step('it has new commits', { type: 'check', work });
    case 'publishing':
      return publish(view, task, work);
    case 'reporting':
      if (view.item.pull || work.delivery !== 'nothing') {
        return step('its commits are ready', { type: 'announce', work });
      }
      return recording('nothing has changed', {
        type: 'work-failed',
        reason: work.replayed
          ? 'The default branch already has this change.'
          : 'The run ended with no change made.',
        mendable: false,
      });
    case 'failed':
      return giveUp(view, task, work);
  }
}

/** How many repair runs a verdict is worth. What fails on the base too may not be ours to mend. */
function repairsFor(verdict: Verdict): number {
  if ('refusedHosts' in verdict && verdict.refusedHosts?.length) return 0;
  if (verdict.result === 'failed') return MAX_REPAIRS;
  return verdict.result === 'fails-on-base' && verdict.hasNewFailures ? 1 : 0;
}

function publish(view: View, task: TaskRule, work: WorkAt<'publishing'>): Decision | undefined {
  const { item, snapshot } = view;
  // After a push that may have landed, other commits would no longer fit the branch.
  const mayChange = !('push' in item.unconfirmedWrites);
  if (mayChange && task.isOutdated?.(view, work)) return triggered(view, task);
  const repairable = work.verdicts.some((verdict) => work.tries.repairs < repairsFor(verdict));
  if (mayChange && repairable && hasIssueMoney(view)) {
    return step('a check fails', { type: 'repair', work });
  }
  const rounds = snapshot.settings.evolve.rounds || (snapshot.evolveLabelled ? LABEL_ROUNDS : 0);
  const mayCompete = !item.pull && !!snapshot.subject.text && work.tournament?.state !== 'over';
  return mayChange && mayCompete && rounds > 0
    ? step('a tournament is wanted', { type: 'evolve', work, rounds })
    : step('its commits are checked', { type: 'push', work });
}

/** Says once why the work cannot go on. Only an issue with no pull request counts as failed. */
function giveUp(view: View, task: TaskRule, work: WorkAt<'failed'>): Step {
  const why = inertText(work.reason, 10_000);
  const gaveUp = (then: 'fail' | 'hold' | 'go-on', topic: string, text: string) => {
    const answers = then === 'go-on' ? work.answers : [];
    const comment = commentOn(view, topic, { text, answers });
    return recording(work.reason, { type: 'gave-up', then, comment });
  };
  if (!view.item.pull) {
    const retry = `Any work so far is kept for ${KEPT_DAYS} days. To retry, apply the \`${view.label}\` label again.`;
    return gaveUp('fail', 'failed', `I could not finish this:\n\n${why}\n\n${retry}`);
  }
  if (work.mendable) {
    const retry = `The work is kept. Once that is put right, ${labelAgain(view.label)}.`;
    return gaveUp('hold', 'blocked', `${why}\n\n${retry}`);
  }
  const opening = `I could not ${task.verb}, and pushed nothing:`;
  return gaveUp(
    'go-on',
    work.topic,
    `${opening}\n\n${why}\n\nAsk again in a new comment to retry.`,
  );
}

function startOrResume(view: View, tasks: readonly TaskRule[]): Decision | undefined {
  const { work, phase } = view.item;
  if (phase === 'handed-off') return { why: 'it waits for `oompa adopt`', recheck: true };
  const current = tasks.find(({ id }) => id === work?.task);
  if (current) {
    const needless = recording(`there is no more need to ${current.verb}`, {
      type: 'work-discarded',
    });
    // While the settings file is wrong, a key such as `fix-ci` reads as off. That must not end work.
    return triggered(view, current) ?? waitForSettings(view) ?? needless;
  }
  const on = phase === 'pr-open' ? 'pull' : 'issue';
  const wanted = tasks.flatMap((task) => (task.on === on && triggered(view, task)) || []);
  return wanted.find(({ action }) => action) ?? wanted[0];
}

function triggered(view: View, task: TaskRule): Decision | undefined {
  const { command = '', setting } = task;
  const trigger = task.trigger(view, {
    asked: requests(view, command).map((comment) => commandId(comment, command)),
    switchedOn: !!setting && view.snapshot.settings.switchedOn.includes(setting.key),
  });
  if (trigger && 'run' in trigger) {
    const assignment = { task: task.id, ...trigger.run };
    return step(trigger.why, { type: 'run', verb: task.verb, assignment });
  }
  if (trigger && 'reply' in trigger) {
    const { topic, ...words } = trigger.reply;
    return recording(trigger.why, {
      type: 'comment-queued',
      comment: commentOn(view, topic, words),
    });
  }
  return trigger;
}
