import type { Git } from '../git/git.js';
import type { Progress } from '../core/tournament.js';
import type { Workshop } from './steps.js';

export interface SystemPrompts {
  systemPrompt?: string;
  appendSystemPrompt?: string;
}

export interface TournamentOptions extends Workshop {
  repository: Git;
  /** The repository is a person's own: see `SetupOptions`. */
  borrowed?: boolean;
  /** Holds the worktrees. The same for every process that carries this tournament on. */
  folder: string;
  /** Where in a worktree the agent and the commands start, if not at its top. */
  subfolder?: string;
  /** Every branch whose name starts with this and a dash belongs to the tournament. */
  branchPrefix: string;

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
  setup: string[];
  verify: string[];

  rounds: number;
  challengers: number;
  /** Stop after this many rounds with no new winner. */
  patience?: number;
  sleepMs?: number;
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
