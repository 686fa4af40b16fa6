import type { Assignment, Event } from './events.js';
import type { Post } from './posted.js';
import type { TaskNames } from './settings.js';
import type { Comment } from './snapshot.js';
import type { View } from './view.js';
import type { WorkAt } from './work.js';

/** What is paid for, and the push. None is done while CI would hand a secret to the result. */
export type Guarded =
  | { type: 'run'; verb: string; assignment: Assignment }
  | { type: 'repair'; work: WorkAt<'publishing'> }
  | { type: 'evolve'; work: WorkAt<'publishing'>; rounds: number }
  | { type: 'push'; work: WorkAt<'publishing'> };

export const isGuarded = (action: Action): action is Guarded =>
  ['run', 'repair', 'evolve', 'push'].includes(action.type);

/** Something for the worker to do. It is plain data, so a dry run can print it. */
export type Action =
  /** Starts a record for the item. */
  | { type: 'begin' }
  /** Only changes the record. If it `interrupts`, the item's job is ended first. */
  | { type: 'record'; event: Event; interrupts?: boolean }
  | Guarded
  | { type: 'collect'; work: WorkAt<'collecting'> }
  | { type: 'check'; work: WorkAt<'checking'> }
  /** `before` is the action that they have stopped. */
  | { type: 'recheck-workflows'; before: Guarded }
  | { type: 'announce'; work: WorkAt<'reporting'> }
  | { type: 'post'; comment: Post }
  | { type: 'relabel'; as: 'failed' | 'retrying' }
  | { type: 'acknowledge'; comment: Comment; group: string }
  | { type: 'report'; body: string }
  | { type: 'forget' };

export type ActionOf<Type extends Action['type']> = Extract<Action, { type: Type }>;

export interface Step {
  action: Action;
  why: string;
}

export interface Wait {
  action?: undefined;
  why: string;
  /** What people are told of it, once in each attempt. */
  notice?: { topic: string; text: string };
  /** What it waits for would not show in the item's fingerprint, so every poll looks again. */
  recheck?: boolean;
  /** Nobody is kept waiting, so the status comment does not tell of it. */
  quiet?: boolean;
}

export type Decision = Step | Wait;

/** What a task makes of an item: a run of the agent, a comment in place of one, or a wait. */
export type Trigger =
  | { why: string; run: Omit<Assignment, 'task'> }
  | { why: string; reply: { topic: string; text: string; answers: string[] } }
  | Wait;

/** The part of a task that `decide` uses. */
export interface TaskRule extends TaskNames {
  /** Saved in the state, so it never changes. */
  id: string;
  /** Completes "I could not …". */
  verb: string;
  on: 'issue' | 'pull';
  /** `asked` has an id for each unanswered use of its command. `switchedOn` is its setting. */
  trigger(view: View, call: { asked: string[]; switchedOn: boolean }): Trigger | undefined;
  /** The comments that it will answer besides its command. They get 👀. */
  heard?(view: View): Comment[];
  /** Whether the agent should have another look before its checked work is pushed. */
  isOutdated?(view: View, work: WorkAt<'publishing'>): boolean;
}

/** In a queue for `--max-agents`, a higher number goes first. Undefined for what is not a job. */
export function priorityOf(action: Action, hasPull: boolean): number | undefined {
  if (action.type === 'run') return hasPull ? 1 : 0;
  return ['repair', 'collect', 'check', 'evolve', 'push'].includes(action.type) ? 2 : undefined;
}

/** Completes "Would …" and "I could not …". */
export function verbOf(action: Action): string {
  if (action.type === 'run') return action.verb;
  if (action.type === 'record') return `note ${action.event.type}`;
  return {
    begin: 'begin',
    repair: 'repair the change',
    collect: 'collect the commits',
    check: 'run the checks',
    evolve: 'hold the tournament',
    push: 'push',
    'recheck-workflows': 'read the workflows',
    announce: 'publish the work',
    post: 'post a comment',
    relabel: 'change the labels',
    acknowledge: 'acknowledge a comment',
    report: 'update the status comment',
    forget: 'clean up',
  }[action.type];
}
