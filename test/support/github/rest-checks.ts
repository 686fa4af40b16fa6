import { combinedState, type CheckRun, type CommitStatus } from './checks.js';
import { notFound } from './http.js';
import type { Repository } from './repository.js';
import { page, repositoryOf, type Call, type Routes } from './rest-call.js';
import { environmentRoutes } from './rest-environments.js';
import { apiUrl, appShape, repositoryShape } from './rest-shapes.js';

export const detailsUrl = (repository: Repository, run: CheckRun) =>
  `${repository.url}/actions/runs/1/job/${run.id}`;

function checkRunShape(repository: Repository, run: CheckRun) {
  const { id, name, status, conclusion = null, title = null, summary = null, text = null } = run;
  const url = `${apiUrl(repository)}/check-runs/${id}`;
  return {
    ...{ id, node_id: `CR_${id}`, name, status, conclusion, url, head_sha: run.oid },
    html_url: detailsUrl(repository, run),
    details_url: detailsUrl(repository, run),
    started_at: run.at,
    completed_at: status === 'completed' ? run.at : null,
    output: {
      title,
      summary,
      text,
      annotations_count: run.annotations?.length ?? 0,
      annotations_url: `${url}/annotations`,
    },
    app: appShape(repository.world, run.app),
    ...{ external_id: null, check_suite: null, pull_requests: [] },
  };
}

const statusShape = (repository: Repository, status: CommitStatus) => ({
  id: status.id,
  node_id: `SC_${status.id}`,
  context: status.context,
  state: status.state,
  description: status.description ?? null,
  target_url: status.targetUrl ?? null,
  avatar_url: null,
  url: `${apiUrl(repository)}/statuses/${status.oid}`,
  created_at: status.at,
  updated_at: status.at,
});

function commitOf(call: Call, permission: string) {
  const repository = repositoryOf(call, permission);
  const sha = repository.resolve(call.params.ref);
  if (!sha || !repository.bare.object(sha)) throw notFound();
  return { repository, sha };
}

function listCheckRuns(call: Call) {
  const { repository, sha } = commitOf(call, 'checks:read');
  const { checks } = repository;
  const runs = call.params.filter === 'all' ? checks.runsOf(sha) : checks.latestRunsOf(sha);
  const wrap = (check_runs: unknown[]) => ({ total_count: runs.length, check_runs });
  return page(call, runs, (run) => checkRunShape(repository, run), wrap);
}

function combinedStatus(call: Call) {
  const { repository, sha } = commitOf(call, 'statuses:read');
  const all = repository.checks.statusesOf(sha);
  const wrap = (statuses: unknown[]) => ({
    state: combinedState(all.map(({ state }) => state)),
    total_count: all.length,
    statuses,
    sha,
    repository: repositoryShape(repository),
    commit_url: `${apiUrl(repository)}/commits/${sha}`,
    url: `${apiUrl(repository)}/commits/${sha}/status`,
  });
  return page(call, all, (status) => statusShape(repository, status), wrap);
}

function redirectToLog(call: Call) {
  const { runs } = repositoryOf(call, 'actions:read').checks;
  const job = runs.find(
    ({ id, app }) => `${id}` === call.params.job_id && app === 'github-actions',
  );
  if (job?.log === undefined) throw notFound();
  if (call.world.clock.now() < Date.parse(job.at) + (job.logDelayMs ?? 0)) throw notFound();
  return { status: 302, headers: { location: call.logs.link(job.log) } };
}

export const checkRoutes: Routes = {
  ...environmentRoutes,
  'GET /repos/{owner}/{repo}/commits/{ref}/check-runs': {
    query: ['filter'],
    handle: listCheckRuns,
  },
  'GET /repos/{owner}/{repo}/commits/{ref}/status': { handle: combinedStatus },
  'GET /repos/{owner}/{repo}/actions/jobs/{job_id}/logs': { handle: redirectToLog },
};
