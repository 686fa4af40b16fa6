import { notFound } from './http.js';
import { ok, page, repositoryOf, type Call, type Routes } from './rest-call.js';
import { apiUrl } from './rest-shapes.js';

function environmentOf(call: Call) {
  const repository = repositoryOf(call, 'actions:read');
  const found = Object.entries(repository.checks.environments).find(
    ([name]) => name.toLowerCase() === call.params.environment_name.toLowerCase(),
  );
  if (!found) throw notFound();
  return { repository, name: found[0], ...found[1] };
}

function getEnvironment(call: Call) {
  const { repository, name, reviewers, branches, waitMinutes } = environmentOf(call);
  const rules = [
    waitMinutes && { type: 'wait_timer', wait_timer: waitMinutes },
    reviewers && { type: 'required_reviewers', reviewers: reviewers.map(() => ({ type: 'User' })) },
    branches && { type: 'branch_policy' },
  ];
  return ok({
    ...{ id: 1, node_id: 'EN_1', name },
    url: `${apiUrl(repository)}/environments/${encodeURIComponent(name)}`,
    html_url: `${repository.url}/deployments`,
    created_at: call.world.createdAt,
    updated_at: call.world.createdAt,
    protection_rules: rules.flatMap((rule, id) =>
      rule ? { id, node_id: `GA_${id}`, ...rule } : [],
    ),
    deployment_branch_policy: branches
      ? {
          protected_branches: branches === 'protected',
          custom_branch_policies: branches !== 'protected',
        }
      : null,
  });
}

function listBranchPolicies(call: Call) {
  const { branches } = environmentOf(call);
  if (!Array.isArray(branches)) throw notFound();
  const wrap = (branch_policies: unknown[]) => ({ total_count: branches.length, branch_policies });
  return page(call, branches, (name) => ({ name, type: 'branch' }), wrap);
}

export const environmentRoutes: Routes = {
  'GET /repos/{owner}/{repo}/environments/{environment_name}': { handle: getEnvironment },
  'GET /repos/{owner}/{repo}/environments/{environment_name}/deployment-branch-policies': {
    handle: listBranchPolicies,
  },
};
