import type { CallEvent } from '../agent/call.js';
import type { Loss, Match } from '../core/tournament.js';
import type { CommandEvent } from '../jobs/job.js';
import type { LoopOutcome, Outcome } from './outcome.js';

/** All that a loop or a tournament reports, as plain JSON data. Any string may be untrusted. */
export type RefineEvent = (CallEvent | CommandEvent | StageEvent) & {
  /** Tells apart the steps that run at once: a candidate's name, or the two that a judge sees. */
  actor?: string;
  /** At the start of a candidate's call or command: its branch. */
  branch?: string;
};

type StageEvent =
  | { type: 'iteration'; number: number; of: number }
  /** Round 0 is the first implementation. `branch` is the best so far. */
  | { type: 'round'; number: number; of: number; branch: string }
  | { type: 'sleep'; ms: number }
  /** The actor lost on evidence, with no judge call. */
  | { type: 'eliminated'; loss: Loss }
  | { type: 'verdict'; match: Match; reason: string }
  | { type: 'loop-end'; outcome: LoopOutcome }
  | { type: 'tournament-end'; outcome: Outcome };

export type OnEvent = (event: RefineEvent) => void;

/** Marks the events of one actor's steps as that actor's. */
export function eventsOf(onEvent: OnEvent, actor: string, branch?: string): OnEvent {
  return (event) => onEvent({ actor, ...(event.type.endsWith('-start') && { branch }), ...event });
}
