import { join } from 'node:path';
import type { Trust } from '../company-ca.js';
import { javaProxyProperties, proxyVariables } from '../proxy-variables.js';
import type { LocalOptions } from './confinement.js';
import { jobEnvironment } from './job-folders.js';

export interface Surroundings {
  folder: string;
  /** The cache's path, as the job sees it. */
  cache: string;
  proxyPort: number | undefined;
  trust: Trust | undefined;
}

/** All the variables of a job's commands. The operator's come last, and so replace ours. */
export function environmentOf(
  { folder, cache, proxyPort, trust }: Surroundings,
  { path, env }: Pick<LocalOptions, 'path' | 'env'>,
): Record<string, string> {
  // Java reads neither HOME nor TMPDIR.
  const java = {
    'user.home': join(folder, 'home'),
    'java.io.tmpdir': join(folder, 'tmp'),
    ...(proxyPort && javaProxyProperties(proxyPort)),
    ...trust?.javaProperties,
  };
  const properties = Object.entries(java).map(([name, value]) =>
    /[\s']/.test(value) ? `-D${name}="${value}"` : `-D${name}=${value}`,
  );
  return {
    ...(proxyPort && proxyVariables(proxyPort)),
    ...trust?.env,
    PATH: path,
    LANG: 'C.UTF-8',
    ...jobEnvironment(folder, cache),
    ...env,
    JAVA_TOOL_OPTIONS: [...properties, env.JAVA_TOOL_OPTIONS ?? []].flat().join(' '),
  };
}
