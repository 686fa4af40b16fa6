import { failureExcerpt } from './log-excerpt.js';
import { statusOf, unlessMissing } from './connection.js';
import { routeOf, type Repository } from './repository.js';

const TIMEOUT_MS = 120_000;

/** The part of an Actions job's log that is about its failure, or undefined if there is no log. */
export async function readJobLog(repository: Repository, jobId: number) {
  const link = await unlessMissing(
    repository.connection.read(({ rest }) =>
      rest.actions.downloadJobLogsForWorkflowRun({
        ...routeOf(repository),
        job_id: jobId,
        // Octokit would follow the link and hold the whole log in memory.
        request: { redirect: 'manual' },
      }),
    ),
  ).catch((error: unknown) => {
    // Without the permission to read logs, the check's summary has to do.
    if (statusOf(error) !== 403 || /rate limit/i.test(String(error))) throw error;
  });
  const location = link?.headers.location;
  if (!location) return undefined;
  const { ok, status, body } = await fetch(location, { signal: AbortSignal.timeout(TIMEOUT_MS) });
  if (status === 404 || status === 410) return undefined;
  if (!ok || !body) throw new Error(`The log of job ${jobId} could not be read: HTTP ${status}`);
  return failureExcerpt(body.pipeThrough(new TextDecoderStream()));
}
