import type { ZodType } from 'zod';
import type { AgentEvent } from './events.js';

/** A conversation that an earlier run began. */
export interface Session {
  id: string;
  /** The CLI's running total for it, so that a resumed run is charged only its own part. */
  totalUsd: number;
}

export interface AgentRequest<Answer> {
  prompt: string;
  cwd: string;
  systemPrompt?: string;
  appendSystemPrompt?: string;
  /** The shape of the answer. With it, a run that gives no answer has failed. */
  schema?: ZodType<Answer>;
  resume?: Session;
  /** Offers only the tools that read. */
  readOnly?: boolean;
  budgetUsd?: number;
  signal?: AbortSignal;
  onEvent?: (event: AgentEvent) => void;
}

/** The reason of a run that did its work, but left out the answer. */
export const NO_ANSWER = 'The agent ended without an answer.';

export type Ending<Answer> =
  | { kind: 'finished'; answer: Answer; text: string }
  /** The request's signal fired. */
  | { kind: 'stopped' }
  | { kind: 'over-budget' }
  /** The session to resume no longer exists. Nothing was asked of the model. */
  | { kind: 'session-gone' }
  /** This task went wrong: a refusal, a time-out, no answer. Other tasks may well succeed. */
  | { kind: 'failed'; reason: string; crashed?: boolean }
  /** The provider refused the request itself. Only a probe can tell whether the task is at fault. */
  | { kind: 'rejected'; reason: string }
  /**
   * The host or the provider is at fault, and any task would meet the same. If the CLI `crashed`,
   * the task may have brought that about, by using up the memory for one. What is `lasting`, such as
   * a usage limit, will not be over in a moment.
   */
  | { kind: 'unavailable'; reason: string; crashed?: boolean; lasting?: boolean };

export interface AgentRun<Answer> {
  ending: Ending<Answer>;
  /** What this run alone cost. Undefined if it ended without saying. */
  costUsd: number | undefined;
  /** Undefined if no session began. */
  session: Session | undefined;
  /** The model that answered last, which need not be the one that was asked for. */
  model?: string;
}

export type Agent = <Answer = undefined>(
  request: AgentRequest<Answer>,
) => Promise<AgentRun<Answer>>;
