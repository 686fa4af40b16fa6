import type { Agent } from '../../agent/agent.js';
import { run } from '../../process/run.js';
import type { Sandbox } from '../../process/command.js';
import { dollars } from '../../text/dollars.js';
import { askTrivially } from '../../worker/provider-gate.js';
import { failed, ok, type Finding } from './finding.js';

/** The first to know GIT_CONFIG_GLOBAL, which keeps the host's settings away from the token. */
const OLDEST_GIT = '2.32';

export const isOlder = (one: string, other: string) =>
  one.localeCompare(other, 'en', { numeric: true }) < 0;

/** Runs a program to hear its version. Throws if it has none to tell. */
export async function versionOf(sandbox: Sandbox, cwd: string, argv: string[]): Promise<string> {
  const { exitCode, stdout, stderr } = await run(sandbox, { argv, cwd }, { timeoutMs: 60_000 });
  const version = /\d+(?:\.\d+)+/.exec(stdout)?.[0];
  if (exitCode === 0 && version) return version;
  throw new Error(`\`${argv.join(' ')}\` gave no version. ${stderr.trim().slice(-500)}`);
}

export async function checkGit(host: Sandbox): Promise<Finding> {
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

export async function checkModel(agent: Agent, cwd: string, signal: AbortSignal): Promise<Finding> {
  const { ending, costUsd = 0 } = await askTrivially(agent, cwd, signal);
  if (ending.kind === 'finished' || ending.kind === 'over-budget') {
    return ok('Model', `It answered, for ${dollars(costUsd)}`);
  }
  const fix = 'Go through "The model" in docs/setup.md.';
  return failed('Model', 'reason' in ending ? ending.reason : 'It did not answer', fix);
}
