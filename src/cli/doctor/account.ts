import { adviceIfRefused, Connection } from '../../github/connection.js';
import type { GitHubOptions } from '../../github/github.js';
import { readManifest } from '../../github/manifest.js';
import { howToInstall } from '../../github/site.js';
import { failed, ok, skipped, unlessAny, type Finding } from './finding.js';

export const UNREACHABLE = "Check --github-api-url, this machine's network and GitHub's status.";

/** Who Oompa is on GitHub, and what it may do. `usable` says whether there is more to look at. */
export async function checkAccount(
  options: GitHubOptions,
): Promise<{ findings: Finding[]; usable: boolean }> {
  const connection = new Connection(options);
  try {
    if (options.auth.kind === 'app') return await checkApp(connection, options.owners);
    const { data } = await connection.read(({ rest }) => rest.users.getAuthenticated());
    return { findings: [ok('Credentials', `The token acts as ${data.login}`)], usable: true };
  } catch (error) {
    const fix = adviceIfRefused(error, options.auth) ?? UNREACHABLE;
    return { findings: [failed('Credentials', error, fix)], usable: false };
  }
}

async function checkApp(connection: Connection, wanted: string[]) {
  const { data: app } = await connection.read(({ rest }) => rest.apps.getAuthenticated());
  if (!app) throw new Error('GitHub did not say which App this is.');
  const installations = await connection.read(({ paginate, rest }) =>
    paginate(rest.apps.listInstallations, { per_page: 100 }),
  );
  const owners = wanted.length === 0 && 'login' in app.owner ? [app.owner.login] : wanted;
  const findings = [ok('Credentials', `The key is that of the App ${app.slug} (${app.id})`)];
  let usable = false;
  for (const owner of owners) {
    const found = installations.find(
      ({ account }) => account?.login?.toLowerCase() === owner.toLowerCase(),
    );
    if (!found || found.suspended_at) {
      const [text, fix] = found
        ? [`It is suspended on ${owner}`, `Unsuspend it at ${found.html_url}`]
        : [`It is not installed on ${owner}`, howToInstall(app, owner)];
      findings.push(
        failed('Installation', text, fix),
        ...skipped(['Permissions'], 'an installation'),
      );
      continue;
    }
    usable = true;
    const lacking = lackedBy(found.permissions).join(', ');
    const accept = `${lackedBy(app.permissions).length > 0 ? `Add that in the settings of ${app.html_url}, then accept` : 'Accept'} the request at ${found.html_url}`;
    const problems = lacking
      ? [failed('Permissions', `${owner} has not granted ${lacking}`, accept)]
      : [];
    findings.push(
      ok('Installation', `It is installed on ${owner}`),
      ...unlessAny(problems, 'Permissions', `${owner} grants all that app.yml asks for`),
    );
  }
  return { findings, usable };
}

function lackedBy(granted: Record<string, string | undefined>): string[] {
  return Object.entries(readManifest().default_permissions)
    .filter(([name, level]) => granted[name] !== level && granted[name] !== 'write')
    .map(([name, level]) => `${name}: ${level}`);
}
