import type { Ending } from '../agent/agent.js';
import type { AgentEvent } from '../agent/events.js';
import type { LoopOutcome } from './loop.js';
import type { Outcome } from './outcome.js';
import type { Loss, Match } from '../core/tournament.js';

/** All that a loop or a tournament reports, as plain JSON data. Any string may be untrusted. */
export type RefineEvent = (AgentEvent | StepEvent | StageEvent) & {
  /** Tells apart the steps that run at once: a candidate's name, or the two that a judge sees. */
  actor?: string;
};

type StepEvent =
  | { type: 'agent-start'; branch?: string }
  | {
      type: 'agent-end';
      ending: Ending<unknown>['kind'];
      reason?: string;
      costUsd?: number;
      ms: number;
    }
  | { type: 'command-start'; command: string; branch?: string }
  | { type: 'command-end'; command: string; passed: boolean; output: string; ms: number };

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
