import type { JobLog } from '../core/check.js';
import { failureExcerpt, gistOf } from './log-excerpt.js';
import { statusOf } from './connection.js';
import { routeOf, type Repository } from './repository.js';

const TIMEOUT_MS = 120_000;

export async function readJobLog(repository: Repository, jobId: number): Promise<JobLog> {
  let location: string | undefined;
  try {
    const { headers } = await repository.connection.read(({ rest }) =>
      rest.actions.downloadJobLogsForWorkflowRun({
        ...routeOf(repository),
        job_id: jobId,
        // Octokit would follow the link and hold the whole log in memory.
        request: { redirect: 'manual' },
      }),
    );
    location = headers.location;
  } catch (error) {
    const status = statusOf(error) ?? 0;
    // A log that has expired, or that we may not read, will never come.
    if (![403, 404, 410].includes(status) || /rate limit/i.test(String(error))) throw error;
    return { isLate: status === 404 };
  }
  if (!location) return {};
  const { ok, status, body } = await fetch(location, { signal: AbortSignal.timeout(TIMEOUT_MS) });
  if (status === 404 || status === 410) return { isLate: status === 404 };
  if (!ok || !body) throw new Error(`The log of job ${jobId} could not be read: HTTP ${status}`);
  const excerpt = await failureExcerpt(body.pipeThrough(new TextDecoderStream()));
  return { excerpt, gist: gistOf(excerpt) };
}
