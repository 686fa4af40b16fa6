import { ActionError } from '../core/failures.js';
import type { Failure } from '../core/record.js';
import { statusOf } from '../github/connection.js';

/** Whose fault an error is, which settles how soon people are told, and what. */
export function kindOf(error: unknown): Failure['kind'] {
  if (error instanceof ActionError) return error.kind;
  const status = statusOf(error);
  if (status === undefined) {
    // Octokit reports GraphQL's errors with the request, and without a status.
    return error instanceof Error && 'request' in error ? 'passing' : 'host';
  }
  const limited = status === 429 || /rate limit/i.test(String(error));
  return status >= 400 && status < 500 && !limited ? 'refused' : 'passing';
}
