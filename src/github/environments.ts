import picomatch from 'picomatch';
import { statusOf } from './connection.js';
import { routeOf, type Repository } from './repository.js';

/**
 * Whether an environment keeps a run on `ref` from its jobs, by reviewers or by a branch rule. One
 * that does not exist is made at its first use, with no rules. One that we may not read counts so too.
 */
export async function isGuarded(
  repository: Repository,
  environment: string,
  run: { ref: string; defaultBranch: string },
): Promise<boolean> {
  const route = { ...routeOf(repository), environment_name: environment };
  const found = await unlessHidden(
    repository.connection.read(({ rest }) => rest.repos.getEnvironment(route)),
  );
  const { protection_rules: rules = [], deployment_branch_policy: policy } = found?.data ?? {};
  if (rules.some(({ type }) => type === 'required_reviewers')) return true;
  if (!policy) return rules.some(({ type }) => type === 'branch_policy');

  const branch = run.ref.replace(/^refs\/heads\//, '');
  // `pull_request_target` and `workflow_run` run as the default branch, whatever they check out.
  if (!policy.custom_branch_policies) return branch !== run.defaultBranch;
  const listed = await unlessHidden(
    repository.connection.read(({ rest }) =>
      rest.repos.listDeploymentBranchPolicies({ ...route, per_page: 100 }),
    ),
  );
  if (!listed) return branch !== run.defaultBranch;
  // These are Ruby's `fnmatch`, where `**` crosses a slash only as `**/`.
  return !listed.data.branch_policies.some(
    ({ name, type }) =>
      name && type !== 'tag' && picomatch.isMatch(branch, name.replace(/\*\*(?!\/)/g, '*')),
  );
}

async function unlessHidden<T>(call: Promise<T>): Promise<T | undefined> {
  try {
    return await call;
  } catch (error) {
    const isForbidden = statusOf(error) === 403 && !/rate limit/i.test(String(error));
    if (isForbidden || statusOf(error) === 404) return undefined;
    throw error;
  }
}
