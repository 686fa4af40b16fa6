import type { Mirror } from '../../git/mirror.js';
import { connectGitHub, type GitHubOptions } from '../../github/github.js';
import { checkAccount, UNREACHABLE } from './account.js';
import { failed, ok, skipped, some, type Finding } from './finding.js';
import { checkGitAccess, checkLabels, checkSettingsFiles, checkWorkflows } from './repositories.js';
import type { Needs } from './toolchain.js';

const OF_EACH = ['Label', 'oompa.yml', 'CI secrets', 'Git access'];
export const GITHUB_CHECKS = ['Credentials', 'Repositories', ...OF_EACH];

export interface GitHubVisit {
  options: GitHubOptions;
  /** An empty one. Unset if git does not work. */
  mirror: Mirror | undefined;
  /** What `options.log` has been warned of, which is how discovery tells of what it cannot reach. */
  warnings: string[];
  report: (findings: Finding[]) => void;
}

/** Changes nothing on GitHub. Returns what the repositories need of the toolchain. */
export async function checkGitHub({
  options,
  mirror,
  warnings,
  report,
}: GitHubVisit): Promise<Needs[]> {
  const { findings, usable } = await checkAccount(options);
  report(findings);
  if (!usable) {
    report(skipped(['Repositories', ...OF_EACH], 'access to GitHub'));
    return [];
  }

  const check = 'Repositories';
  const fix = 'Check --owner and --repo, and which repositories Oompa was given on GitHub.';
  const github = connectGitHub(options);
  const served = await github
    .serve()
    .catch((error: unknown) => report([failed(check, error, UNREACHABLE)]));
  const repositories = served?.repositories ?? [];
  // A missing installation has a finding of its own, above.
  const unreached = warnings.filter((text) => !text.startsWith('The App is not installed'));
  report(unreached.map((text) => failed(check, text, fix)));
  const misnamed = served ? await github.checkTrust().catch(() => []) : [];
  report(misnamed.map(({ text }) => failed('Trust', text, 'Correct --trust or OOMPA_TRUST.')));
  if (repositories.length === 0) {
    if (served && unreached.length === 0) report([failed(check, 'There is none to serve', fix)]);
    report(skipped(OF_EACH, 'a repository'));
    return [];
  }
  report([ok(check, some(repositories.map(({ fullName }) => fullName)))]);
  report(await checkLabels(repositories, options.label));
  const files = await checkSettingsFiles(repositories, github);
  report(files.findings);
  report(await checkWorkflows(files.settings, github));
  report(
    mirror
      ? await checkGitAccess(repositories, github, options, mirror)
      : skipped(['Git access'], 'git and a work folder'),
  );
  return files.needs;
}
