import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { deploy, LABEL, type DeploymentOptions } from '../../support/deployment.js';
import { startGitHub } from '../../support/github/index.js';
import type { GitHub, Issue, LoggedRequest, Repository } from '../../support/github/index.js';
import { until } from '../../support/until.js';

export const LATENCY_MS = 50;
export const WATCH = 'GET /repos/{owner}/{repo}/issues';
export const POLL_START = 'GET /installation/repositories';
const DAY_MS = 86_400_000;
const QUIET_MS = 3000;
const SETTLING_MS = 5 * 60_000;

export type Rig = Awaited<ReturnType<typeof startRig>>;

/** A worker with no state, started on what `seed` made a day ago, and left until it is at rest. */
export async function startRig<Seeded>(
  seed: (github: GitHub) => Seeded,
  options?: DeploymentOptions,
) {
  const github = await startGitHub({ latencyMs: LATENCY_MS, now: () => Date.now() - DAY_MS });
  const seeded = seed(github);
  github.advance(DAY_MS);
  const pulls = github.repositories.flatMap((repo) => repo.pulls).length;
  const deployment = await deploy(github, options);
  const startedAt = Date.now();
  const worker = deployment.start();

  const rig = {
    ...deployment,
    github,
    seeded,
    startedAt,
    since: (at: number) => github.requests.filter((request) => request.at >= at),
    wait: <T>(condition: () => T, what: string, timeoutMs?: number) =>
      until(
        () => {
          if (worker.child.exitCode !== null) throw new Error(`It ended: ${worker.stderr}`);
          return condition();
        },
        what,
        timeoutMs,
      ),
    pullFor: (issue: Issue) =>
      rig.wait(() => issue.repository.pulls.find((pull) => pull.closes(issue)), 'a pull request'),
    /** Resident memory, in megabytes of 1,024 kB as `ps` and `top` show them. */
    memory() {
      const status = readFileSync(`/proc/${worker.child.pid}/status`, 'utf8');
      return Number(/VmRSS:\s*(\d+)/.exec(status)![1]) / 1024;
    },
    /** The worker's own, in all its threads. Linux counts it in hundredths. */
    cpuSeconds() {
      const fields = readFileSync(`/proc/${worker.child.pid}/stat`, 'utf8')
        .split(') ')[1]
        .split(' ');
      return (Number(fields[11]) + Number(fields[12])) / 100;
    },
    /** A worker that ran into errors was not doing what the figure claims. */
    async close() {
      const errors = (worker.stdout + worker.stderr).match(/^.*"err":.*$/gm);
      await worker.stop();
      await github.close();
      if (errors) throw new Error(`The worker logged errors, first: ${errors[0]}`);
    },
  };

  await rig.wait(() => github.requests.some(({ route }) => route === 'Poll'), 'the first poll');
  const isReading = () => rig.since(Date.now() - QUIET_MS).some(({ route }) => route === 'Subject');
  const resting = () => deployment.items().filter(({ seen }) => seen?.resting).length;
  do {
    if (Date.now() - startedAt > SETTLING_MS) {
      throw new Error(`It did not come to rest:\n${(worker.stdout + worker.stderr).slice(-2000)}`);
    }
    await sleep(QUIET_MS);
  } while (resting() < pulls || isReading());
  return rig;
}

export const answeredAt = ({ at, durationMs }: LoggedRequest) => at + durationMs;

export const labelIssue = (repo: Repository, body = 'The widget is wrong.') =>
  repo.openIssue({ body, labels: [LABEL] });
