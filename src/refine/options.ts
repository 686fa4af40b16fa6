import type { Progress } from '../core/tournament.js';
import type { Pipeline } from '../pipeline/pipeline.js';
import type { OnEvent } from './events.js';

export interface SystemPrompts {
  systemPrompt?: string;
  appendSystemPrompt?: string;
}

/** What a loop and a tournament both take. */
export interface RefineOptions {
  /** Dollars left, with every call that has ended taken off. `Infinity` for no cap. */
  budgetLeft: () => number;
  sleepMs?: number;
  signal?: AbortSignal;
  onEvent: OnEvent;
}

export interface TournamentOptions extends RefineOptions {
  pipeline: Pipeline;
  /** Whether files that a candidate never added go into its commit, beside those that it did. */
  take: 'all' | 'everything';
  /** A candidate's branch is `<branchPrefix>-<name>`, and is kept under `refPrefix`. */
  branchPrefix: string;
  refPrefix: string;

  task: string;
  /** The commit that the task starts from. Each candidate made here is one commit on top of it. */
  base: string;
  /**
   * An implementation to start from, in place of making one. Its cost is only a guide to what a
   * round will cost. Given the verify commands that it fails, they are not run on it again.
   */
  incumbent?: {
    commit: string;
    message: string;
    costUsd?: number;
    failing?: { command: string; output: string }[];
  };

  rounds: number;
  challengers: number;
  /** Stop after this many rounds with no new winner. */
  patience?: number;
  /** How often to ask again when the judge gives no verdict. */
  judgeRetries?: number;
  keepBranches?: boolean;

  implement?: SystemPrompts;
  improve?: SystemPrompts & { prompt?: string };
  compare?: SystemPrompts & { prompt?: string };

  /** What `save` was last given. */
  progress?: Progress;
  /** Awaited after each agent call. Without it, an interruption discards the unjudged candidates. */
  save?: (progress: Progress) => Promise<void>;
}
