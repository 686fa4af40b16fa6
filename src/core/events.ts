import type { Post } from './posted.js';
import type { Failure, Hold, Item } from './record.js';
import type { Progress } from './tournament.js';
import type { Delivery, Result, Start, Take, Verdict } from './work.js';

/** What a task's trigger found to be done. */
export interface Assignment {
  task: string;
  topic: string;
  answers: string[];
  /** For feedback: whether it is all from bots. */
  byBots?: boolean;
}

/** What moves an item's work from one stage to the next. */
export type WorkEvent =
  | ({ type: 'work-began' } & Assignment)
  /** The agent is about to start on top of `from`. */
  | { type: 'run-began'; start: Start; from: string }
  /** The run ended through no fault of its own, so it does not count as a try. */
  | { type: 'run-interrupted' }
  /** The run died. It counts as a try, and the next goes on in the same session. */
  | { type: 'run-crashed'; reason: string }
  | { type: 'answered'; result: Result; take: Take }
  /** Git alone has done what was asked. */
  | { type: 'done-without-agent'; start: Start; head: string; result: Result }
  | { type: 'collected'; head: string; leftOut: string[] }
  /** The agent is to try again, and is told why. */
  | { type: 'sent-back'; reason: string }
  | { type: 'work-failed'; reason: string; mendable: boolean }
  | { type: 'checked'; verdicts: Verdict[]; touchedScripts: string[] }
  | { type: 'tournament-saved'; progress: Progress }
  | { type: 'tournament-ended'; report: string; winner?: { head: string; leftOut: string[] } }
  /** The commits now stand on top of a newer base. */
  | { type: 'replayed'; start: Start; head: string }
  | { type: 'delivered'; delivery: Delivery }
  | { type: 'work-discarded' };

/** What changes the course of an item as a whole. */
export type CourseEvent =
  | { type: 'pull-found'; pull: NonNullable<Item['pull']> }
  | { type: 'renewed'; attempt: Item['attempt']; title: string; freeBranch: string }
  | { type: 'held'; hold: Hold; comment?: Post }
  /** `then` is what becomes of the item: it fails, waits to be labelled again, or just goes on. */
  | { type: 'gave-up'; comment: Post; then: 'fail' | 'hold' | 'go-on' }
  /** With no `exposure`, the workflows no longer stop anything. */
  | { type: 'workflows-read'; exposure: Item['exposure'] }
  | { type: 'branch-taken'; freeBranch: string }
  /** The work has been made known: as a pull request, in a handoff's note, or in replies. */
  | { type: 'announced'; pull?: Item['pull']; handedOff?: boolean; comments: Post[] }
  | { type: 'ended'; outcome: string };

/** What has been written to GitHub, or is to be. */
export type WriteEvent =
  | { type: 'comment-queued'; comment: Post }
  | { type: 'comments-sent'; keys: string[] }
  | { type: 'write-sent'; key: string; at: number }
  | { type: 'write-settled'; key: string }
  | { type: 'note-begun' }
  | { type: 'acknowledged'; id: string }
  | { type: 'status-shown'; commentId: number | undefined; body: string }
  | { type: 'relabelled'; as: Item['labelsOwed'] };

/** The worker's own bookkeeping. */
export type UpkeepEvent =
  | { type: 'charged'; usd: number }
  | { type: 'session-changed'; session: Item['session'] }
  | { type: 'workspace-used'; at: number }
  | { type: 'workspace-removed' }
  | ({ type: 'action-failed'; action: string; at: number; pollMs: number } & Pick<
      Failure,
      'kind' | 'message'
    >)
  | { type: 'action-succeeded'; action: string }
  | { type: 'looked'; waiting: string; seen?: Item['seen'] }
  | { type: 'went-missing'; at: number }
  | { type: 'found'; repositoryName: string };

/** Something that has happened to an item. `reduce` turns it into the next record. */
export type Event = WorkEvent | CourseEvent | WriteEvent | UpkeepEvent;
