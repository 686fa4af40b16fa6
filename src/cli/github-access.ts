import type { Logger } from 'pino';
import type { HostSettings } from '../config/host.js';
import { readRepositorySettings } from '../config/repository.js';
import type { GitHubOptions } from '../github/github.js';
import { TASKS } from '../tasks/index.js';
import { Secrets } from '../text/redact.js';

/** What the worker's git takes from the environment: the way to the network, and nothing else. */
const FOR_GIT = /^(PATH|(https?|no|all)_proxy|GIT_SSL_CA(INFO|PATH)|SSL_CERT_(FILE|DIR))$/i;

export function gitEnvironment(): Record<string, string> {
  const entries = Object.entries(process.env).filter(([name]) => FOR_GIT.test(name));
  return Object.fromEntries(entries) as Record<string, string>;
}

export function secretsOf({ auth, provider }: Partial<HostSettings>): Secrets {
  const secrets = new Secrets();
  if (auth) secrets.add(auth.kind === 'app' ? auth.privateKey : auth.token);
  if (provider?.kind === 'anthropic') secrets.add(provider.apiKey);
  return secrets;
}

export function githubOptions(
  settings: Omit<HostSettings, 'provider'>,
  parts: { log: Logger; secrets: Secrets; signal: AbortSignal; now: () => number },
  tasks = TASKS,
): GitHubOptions {
  const limits = { ...settings, personalToken: settings.auth.kind === 'token' };
  return {
    ...settings,
    ...parts,
    tasks,
    apiUrl: settings.githubApiUrl,
    readSettings: (files) => readRepositorySettings(files, limits, tasks),
  };
}
