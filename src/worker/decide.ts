import type { Change } from '../core/record.js';
import {
  hasIssueMoney,
  issueHold,
  providerHold,
  runHold,
  standingHold,
  type Hold,
} from './holds.js';
import { step, type Decision, type Step, type Wait } from './task.js';
import { acknowledge, unacknowledged } from './tasks/acknowledge.js';
import { announce } from './tasks/announce.js';
import { begin, whyNotBegin } from './tasks/begin.js';
import { collect } from './tasks/collect.js';
import { discard } from './tasks/discard.js';
import { evolve, wantsTournament } from './tasks/evolve.js';
import { feedbackRule } from './tasks/feedback.js';
import { finish, whyOver } from './tasks/finish.js';
import { fixCiRule } from './tasks/fix-ci.js';
import { follow } from './tasks/follow.js';
import { forget } from './tasks/forget.js';
import { giveUp } from './tasks/give-up.js';
import { implement, missedComments } from './tasks/implement.js';
import { notify } from './tasks/notify.js';
import { post } from './tasks/post.js';
import { push } from './tasks/push.js';
import { relabel } from './tasks/relabel.js';
import { renew } from './tasks/renew.js';
import { MAX_REPAIRS, repair } from './tasks/repair.js';
import { report, statusOwed } from './tasks/report.js';
import { stop } from './tasks/stop.js';
import { updateRule } from './tasks/update.js';
import { verify } from './tasks/verify.js';
import { hasSaid, requests, type View } from './view.js';

/** What an open pull request may need, most pressing first. A new task adds its rule here. */
const PULL_RULES = [feedbackRule, updateRule, fixCiRule];

/** An item that changed this recently may have more to show than GitHub's lists do yet. */
const SETTLING_MS = 5 * 60_000;

/** The next thing to do about an item, and why. It reads nothing and changes nothing. */
export function decide(view: View): Decision {
  if (!view.tracked) {
    const why = whyNotBegin(view);
    return why ? wait(view, { why }) : step(begin, 'it has new work');
  }
  const turn = lifecycle(view);
  if (turn) return turn;

  const work = view.running ? undefined : nextWork(view);
  if (work && 'task' in work) return work;
  if (work?.notice && !hasSaid(view, work.notice.topic)) return step(notify, work.why, work.notice);
  return upkeep(view, work) ?? wait(view, work);
}

/** What people have done that changes the course of the work. */
function lifecycle(view: View): Step | undefined {
  const { item, snapshot } = view;
  if (item.phase === 'done') return undefined;
  if (snapshot.pull && !item.pull) return step(follow, 'it has a pull request', snapshot.pull);
  const outcome = whyOver(view);
  if (outcome) return step(finish, outcome, outcome);
  const { attempt } = snapshot;
  const isNew = attempt && attempt.id !== item.attempt.id && attempt.at >= item.attempt.at;
  if (isNew && (snapshot.labelled || item.pull)) return step(renew, 'labelled again', attempt);
  const stops = requests(view, 'stop');
  if (stops.length > 0 && item.phase !== 'failed' && !hasSaid(view, 'stopped')) {
    return step(stop, 'a maintainer said to stop', stops);
  }
  return undefined;
}

function nextWork(view: View): Step | Hold | undefined {
  const { change, phase } = view.item;
  if (phase === 'done' || phase === 'failed') return undefined;
  if (change?.stage === 'pushed' && !change.problem) {
    return step(announce, 'its commits are ready', change);
  }
  const next = standingHold(view) ?? (change && carryOn(view, change)) ?? startOrResume(view);
  return next && 'task' in next && next.task.paid ? (runHold(view) ?? next) : next;
}

/** Takes a change from the agent's last word to the push. */
function carryOn(view: View, change: Change): Step | Hold | undefined {
  if (change.problem) return step(giveUp, change.problem.text, change);
  if (change.stage === 'finished') return step(collect, 'the agent has finished', change);
  if (change.stage === 'collected') return step(verify, 'it has new commits', change);
  if (change.stage !== 'verified') return undefined;
  if (missedComments(view, change)) return step(implement, 'a maintainer commented meanwhile');
  const failing = change.verdicts?.some(({ result }) => result === 'failed');
  if (failing && change.repairs < MAX_REPAIRS && hasIssueMoney(view)) {
    return step(repair, 'a check fails', change);
  }
  if (!wantsTournament(view, change)) return step(push, 'its commits are checked', change);
  // With no money a tournament ends by itself, with the best so far.
  return providerHold(view) ?? step(evolve, 'a tournament is wanted', change);
}

function startOrResume(view: View): Step | Hold | undefined {
  const { change, phase } = view.item;
  if (phase === 'handed-off') return { why: 'it waits for `oompa adopt`', recheck: true };
  if (phase !== 'pr-open') return issueHold(view) ?? step(implement, 'it is labelled');
  const wanted = PULL_RULES.flatMap((rule) => rule(view) ?? []);
  if (!change) return wanted.find((each) => 'task' in each) ?? wanted[0];
  const same = wanted.find((each) => 'task' in each && each.task.name === change.task);
  return same ?? step(discard, `there is no more need to ${change.task}`);
}

/** Keeping people informed. It goes on beside a run, and never holds one up. */
function upkeep(view: View, hold: Hold | undefined): Step | undefined {
  const { item } = view;
  if (item.outbox.length > 0) return step(post, 'a comment is owed');
  if (item.labelsOwed) return step(relabel, `it is ${item.labelsOwed}`);
  const [unseen] = standingHold(view) ? [] : unacknowledged(view);
  if (unseen) return step(acknowledge, 'it has new feedback', unseen);
  const status = statusOwed(view, hold);
  if (status) return step(report, 'its status has changed', status);
  return item.phase === 'done' ? step(forget, 'it is over') : undefined;
}

function wait(view: View, hold: Hold | undefined): Wait {
  const { subject, pull, lagging } = view.snapshot;
  // A pull request's pulse counts its comments and reviews. A label's event has no such guard.
  const counted = view.item.phase === 'pr-open' && !hold;
  const recent = view.now - Math.max(subject.updatedAt, pull?.updatedAt ?? 0) <= SETTLING_MS;
  return {
    why: hold?.why ?? idleReason(view),
    recheck: view.running || !!hold?.recheck || lagging || (recent && !counted),
  };
}

function idleReason({ running, item }: View): string {
  if (running) return 'it is being worked on, or waits for its turn';
  return item.phase === 'failed' ? 'it failed; labelling again retries' : 'it waits for review';
}
