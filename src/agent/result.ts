import { amount, fields, list, string, type Fields } from './fields.js';

/** The CLI's own account of how a run ended. */
export interface Result {
  failed: boolean;
  subtype: string;
  terminalReason: string;
  stopReason: string;
  startupFailure: string;
  /** The CLI's name for the provider's last error, such as `rate_limit`. */
  apiError: string;
  apiStatus: number | undefined;
  /** The model's last words, or what went wrong. */
  text: string;
  answer: unknown;
  /** For the whole session, earlier runs included. */
  totalUsd: number | undefined;
  /** For this run alone. Older versions of the CLI leave it out. */
  ownUsd: number | undefined;
}

export function readResult(line: Fields, apiError: string, lastAnswer?: unknown): Result {
  // Only the first result of a run counts from the run's start.
  const own = amount(line.result_index) ? undefined : line.model_usage_since_last_result;
  return {
    failed: line.is_error === true || string(line.subtype).startsWith('error'),
    subtype: string(line.subtype),
    terminalReason: string(line.terminal_reason),
    stopReason: string(line.stop_reason),
    startupFailure: string(line.startup_failure_reason),
    apiError,
    apiStatus: amount(line.api_error_status),
    text: string(line.result) || list(line.errors).map(string).join('\n'),
    answer: line.subtype === 'error_max_budget_usd' ? lastAnswer : line.structured_output,
    totalUsd: amount(line.total_cost_usd),
    ownUsd: own ? costIn(fields(own)) : undefined,
  };
}

function costIn(models: Fields): number {
  return Object.values(models).reduce<number>(
    (usd, used) => usd + (amount(fields(used).costUSD) ?? 0),
    0,
  );
}

/** What this run cost, given the session's total before it. */
export function ownCost({ ownUsd, totalUsd }: Result, earlierUsd: number): number | undefined {
  if (ownUsd !== undefined) return ownUsd;
  if (totalUsd === undefined) return undefined;
  // A total that went down has been counted from zero again.
  return totalUsd >= earlierUsd ? totalUsd - earlierUsd : totalUsd;
}
