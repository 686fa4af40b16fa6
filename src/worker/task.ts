import type { Logger } from 'pino';
import type { Repository } from '../github/repository.js';
import type { Snapshot } from '../core/snapshot.js';
import type { Item } from '../core/record.js';
import type { Services } from './services.js';

/** What a task works with. It changes `item` in place, and the state is saved when it returns. */
export interface Context {
  services: Services;
  repository: Repository;
  snapshot: Snapshot;
  /** When the reading of `snapshot` began. */
  readAt: number;
  item: Item;
  signal: AbortSignal;
  log: Logger;
  /** Lets the quick tasks catch up with `item` while this one goes on. */
  nudge: () => void;
}

export interface Traits {
  name: string;
  /** It takes one of `--max-agents`. A higher number goes first. */
  turn?: number;
  /** It starts a paid run, so it waits for money and for the provider. */
  paid?: boolean;
  /** It must not act on a snapshot that is more than a moment old. */
  fresh?: boolean;
  /** It first ends whatever the item has queued or running. */
  interrupts?: boolean;
  /** It changes only the record, so a dry run can take it, and see what would come next. */
  local?: boolean;
}

export interface Task<Input = void> extends Traits {
  perform(context: Context, input: Input): Promise<void> | void;
}

export const TURN = { newIssue: 0, openPull: 10, underWay: 20 };

export interface Step<Input = unknown> {
  task: Task<Input>;
  input: Input;
  why: string;
}

export interface Wait {
  task?: undefined;
  why: string;
  /** What it waits for would not show in the item's pulse, so every poll looks again. */
  recheck?: boolean;
}

export type Decision = Step | Wait;

export function step(task: Task, why: string): Step;
export function step<Input>(task: Task<Input>, why: string, input: Input): Step;
export function step(task: Task<unknown>, why: string, input?: unknown): Step {
  return { task, input, why };
}

/** Thrown when nothing is wrong, but the task has to wait for the next poll. */
export class Later extends Error {}
