import type { Shell } from '../../process/command.js';
import { dollars } from '../../text/dollars.js';
import { probeModel } from '../../jobs/probe-job.js';
import { failed, ok, type Finding } from './finding.js';

/** The first to know GIT_CONFIG_GLOBAL, which keeps the host's settings away from the token. */
const OLDEST_GIT = '2.32';

export const isOlder = (one: string, other: string) =>
  one.localeCompare(other, 'en', { numeric: true }) < 0;

/** Runs a program to hear its version. Throws if it has none to tell. */
export async function versionOf(shell: Shell, cwd: string, argv: string[]): Promise<string> {
  const { exitCode, stdout, stderr } = await shell({ argv, cwd }, { timeoutMs: 60_000 });
  const version = /\d+(?:\.\d+)+/.exec(stdout)?.[0];
  if (exitCode === 0 && version) return version;
  throw new Error(`\`${argv.join(' ')}\` gave no version. ${stderr.trim().slice(-500)}`);
}

export async function checkGit(host: Shell): Promise<Finding> {
  const fix = `Install git ${OLDEST_GIT} or later: sudo apt-get install git`;
  try {
    const version = await versionOf(host, '/', ['git', '--version']);
    return isOlder(version, OLDEST_GIT)
      ? failed('Git', `${version} is too old`, fix)
      : ok('Git', version);
  } catch (error) {
    return failed('Git', error, fix);
  }
}

export async function checkModel(host: Parameters<typeof probeModel>[0]): Promise<Finding> {
  const { ending, model, costUsd = 0 } = await probeModel(host);
  if (ending.kind === 'finished' || ending.kind === 'over-budget') {
    return ok('Model', `${model ?? 'It'} answered, for ${dollars(costUsd)}`);
  }
  const fix = 'Go through "The model" in docs/setup.md.';
  return failed('Model', 'reason' in ending ? ending.reason : 'It did not answer', fix);
}
