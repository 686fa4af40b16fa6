/**
 * A stand-in GitHub on loopback, over real bare repositories.
 *
 *   const github = await startGitHub();               // a worker runs with github.env
 *   const repo = github.addRepository('acme/widgets', { files: { 'a.txt': 'one\n' } });
 *   const issue = repo.openIssue({ by: 'stranger', title: 'Fix a', body: 'It says one.' });
 *   issue.label('maintainer', 'good-for-ai');         // also: triager, or any new login
 *   const [pull] = repo.pulls;                        // once the worker has polled
 *   pull.review('maintainer', { comments: [{ path: 'a.txt', line: 1, body: 'Why?' }] });
 *   pull.threads[0].reply('maintainer', 'And this?');
 *   pull.check({ name: 'test', conclusion: 'failure', log: 'expected two' });
 *   pull.push('maintainer', { files: { 'a.txt': 'two\n' } });   // with `onto`: a force-push
 *   github.failOnce('POST /repos/{owner}/{repo}/pulls', { status: 502, afterEffect: true });
 *   pull.merge('maintainer');
 *   await github.close();                             // throws if a contract was broken
 *
 * People's actions are synchronous and are not checked against their roles. API traffic is checked
 * against openapi.json and @octokit/graphql-schema, and whatever the stand-in does not
 * implement is a violation too. The actions are in repository.ts, conversation.ts, pull.ts and
 * review.ts, the faults in faults.ts, and the options in world.ts.
 */
import { rmSync } from 'node:fs';
import { tempDirectory } from '../temp.js';
import { appKey, Credentials } from './credentials.js';
import { Faults, type LoggedRequest } from './faults.js';
import { LogStore } from './log-store.js';
import { installHook } from './push-rules.js';
import { RateLimits } from './rate-limits.js';
import { Repository, type RepositoryOptions } from './repository.js';
import { gitHubListener, listen } from './server.js';
import { World, type Options, type Role } from './world.js';

export { longLog } from './checks.js';
export { seedPulls } from './seed.js';
export type { Fault, LoggedRequest, SeenRequest } from './faults.js';
export type { Issue } from './issue.js';
export type { Pull } from './pull.js';
export type { Options, Repository };
export type GitHub = Awaited<ReturnType<typeof startGitHub>>;

export async function startGitHub(options: Options = {}) {
  const world = new World(tempDirectory(), options);
  const credentials = new Credentials(world);
  const logs = new LogStore(world);
  const faults = new Faults();
  const requests: LoggedRequest[] = [];
  const services = { world, credentials, logs, limits: new RateLimits(world) };
  installHook(world);
  const api = await listen(gitHubListener(services, faults, requests));
  const logOrigin = await listen(logs.serve);
  world.url = api.url;
  world.logsUrl = logOrigin.url;

  return {
    url: api.url,
    env: { APP_ID: `${world.app.id}`, PRIVATE_KEY: appKey, OOMPA_GITHUB_API_URL: api.url },
    /** The App's login, with its `[bot]` suffix. */
    bot: world.bot,
    settings: world.settings,
    repositories: world.repositories,
    requests,
    refUpdates: world.refUpdates,
    manifests: world.manifests,
    /** A test that provokes violations takes them out with `splice(0)`. */
    violations: world.violations,
    intercept: faults.intercept,
    failOnce: faults.failOnce,
    now: () => world.clock.now(),
    advance: (ms: number) => world.clock.advance(ms),

    addRepository: (fullName: string, repository: RepositoryOptions = {}) =>
      new Repository(world, fullName, repository),
    /** An owner's installation. Its `permissions` and `suspended` may be changed. */
    installation: (owner: string) => world.installation(owner),
    /** Gives a person a role everywhere; `repository.setRole` overrides it. */
    addUser: (login: string, role: Role = 'none') => Object.assign(world.account(login), { role }),
    deleteUser: (login: string) => void (world.account(login).deleted = true),

    personalToken: (login: string, { workflows = false, fineGrained = false } = {}) =>
      credentials.issue({
        kind: 'person',
        login: world.account(login).login,
        workflows,
        fineGrained,
      }),
    /** A token such as the App would mint, for tests that need no App client. */
    installationToken(owner: string) {
      const installation = world.installation(owner);
      const permissions = { ...installation.permissions };
      const grant = { installation, permissions, expiresAt: world.clock.now() + 3_600_000 };
      return credentials.issue({ kind: 'installation', login: world.bot, ...grant });
    },
    /** Every token issued and not revoked, to search for in places where none should be. */
    tokens: () => [...credentials.tokens.keys()],
    revokeTokens: () => credentials.tokens.clear(),

    async close() {
      await Promise.all([api.close(), logOrigin.close()]);
      rmSync(world.directory, { recursive: true, force: true, maxRetries: 3 });
      if (world.violations.length === 0) return;
      const distinct = [...new Set(world.violations)];
      throw new Error(`GitHub's contract was broken:\n- ${distinct.join('\n- ')}`);
    },
  };
}
