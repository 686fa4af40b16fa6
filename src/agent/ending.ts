import { prettifyError, type ZodType } from 'zod';
import { NO_ANSWER, type Ending } from './agent.js';
import type { Result } from './result.js';

/** Why Oompa stopped a run before it had a result. */
export type Interruption = Extract<Ending<never>, { kind: 'stopped' | 'failed' }>;

export interface Exit {
  interruption: Interruption | undefined;
  result: Result | undefined;
  stderr: string;
}

const STDERR_SHOWN = 2000;

/** The provider's errors that any task would meet, each with what to do about it. */
const PROVIDER_FAULTS = new Map([
  ['authentication_failed', 'Check the credential for the model, and its permissions.'],
  ['model_not_found', "Check the model's name, and that this project and region offer it."],
  ['billing_error', 'Check the billing of the account.'],
  ['rate_limit', 'Wait, or raise the quota.'],
  ['server_error', 'The provider is down or out of reach; try again later.'],
]);

/** Names how a run ended. The exit code says too little: an interrupted CLI exits with 0. */
export function classify<Answer>(exit: Exit, schema?: ZodType<Answer>): Ending<Answer> {
  const { interruption, result } = exit;
  if (interruption) return interruption;
  if (!result) {
    const stderr = exit.stderr.trim().slice(-STDERR_SHOWN) || 'It printed no error.';
    const reason = `Claude Code ended without a result. ${stderr}`;
    return { kind: 'unavailable', reason, crashed: true };
  }
  if (result.startupFailure === 'resume_target_not_found') return { kind: 'session-gone' };
  if (result.startupFailure) {
    return { kind: 'unavailable', reason: `Claude Code could not start. ${result.text}` };
  }
  if (result.subtype === 'error_max_budget_usd') {
    // The reply that crossed the budget may be the one that holds the answer.
    const ending = schema && classifyAnswer(result, schema);
    return ending?.kind === 'finished' ? ending : { kind: 'over-budget' };
  }
  if (result.terminalReason === 'api_error') return classifyApiError(result);
  if (result.failed) {
    return { kind: 'failed', reason: result.text || `Claude Code ended with ${result.subtype}.` };
  }
  return classifyAnswer(result, schema);
}

function classifyApiError({ stopReason, apiError, apiStatus = 0, text }: Result): Ending<never> {
  if (stopReason === 'refusal') return { kind: 'failed', reason: `The model refused. ${text}` };
  if (apiError === 'max_output_tokens') return { kind: 'failed', reason: text };
  // An account's own spending limit comes as a plain 400.
  const named = /usage limit/i.test(text) ? 'rate_limit' : apiError;
  const fault = apiStatus >= 500 ? 'server_error' : named;
  const advice = PROVIDER_FAULTS.get(fault);
  if (!advice) return { kind: 'rejected', reason: text };
  return { kind: 'unavailable', reason: `${text}\n${advice}`, lasting: fault !== 'server_error' };
}

function classifyAnswer<Answer>(
  { answer, text }: Result,
  schema: ZodType<Answer> | undefined,
): Ending<Answer> {
  if (!schema) return { kind: 'finished', answer: undefined as Answer, text };
  if (answer === undefined) return { kind: 'failed', reason: NO_ANSWER };
  const parsed = schema.safeParse(answer);
  if (parsed.success) return { kind: 'finished', answer: parsed.data, text };
  const problems = prettifyError(parsed.error);
  return { kind: 'failed', reason: `The agent's answer has the wrong shape.\n${problems}` };
}
