import { inEmptyJob } from '../../jobs/probe-job.js';
import type { Executor } from '../../jobs/executor.js';
import type { HostSettings } from '../../config/host.js';
import { failed, ok, skipped, warning, type Finding } from './finding.js';
import { checkModel, versionOf } from './programs.js';
import { checkToolchain, type Needs } from './toolchain.js';
import { localShell } from '../../process/unconfined.js';
import type { Secrets } from '../../text/redact.js';
import {
  limitsOf,
  openAgentHost,
  openSandbox,
  type AgentHost,
  type SandboxSettings,
} from '../agent-host.js';
import { workersClaude } from '../find-claude.js';

export const AGENT_CHECKS = ['Claude Code', 'Sandbox', 'Toolchain', 'Model'];
const MODEL_TIMEOUT_MS = 2 * 60_000;

export interface AgentVisit {
  /** Its `cloneDir` is the doctor's own. */
  settings: SandboxSettings;
  provider: HostSettings['provider'] | undefined;
  needs: Needs[];
  secrets: Secrets;
  signal: AbortSignal;
  report: (findings: Finding[]) => void;
}

/** Starts the agent's side as the worker does, as far as the settings allow. */
export async function checkAgent({
  settings,
  provider,
  needs,
  secrets,
  signal,
  report,
}: AgentVisit) {
  const claude = await checkClaude(settings);
  report([claude]);
  let host: Pick<AgentHost, 'executor' | 'close'> & Partial<AgentHost>;
  try {
    if (provider && claude.result === 'ok') {
      host = await openAgentHost(
        { ...settings, provider, runTimeoutMs: MODEL_TIMEOUT_MS },
        secrets,
      );
    } else {
      const executor = await openSandbox(settings, [], []);
      host = { executor, close: () => executor.close() };
    }
  } catch (error) {
    const fix = 'Do one of those things; "The sandbox" in docs/setup.md has more.';
    return report([
      failed('Sandbox', error, fix),
      ...skipped(['Toolchain', 'Model'], 'the sandbox'),
    ]);
  }

  try {
    const mode = host.executor.name;
    report([
      mode === 'none'
        ? warning('Sandbox', "Off: the agent can read the worker's keys", 'Use --isolation auto.')
        : ok('Sandbox', `${mode}: a job can read none of the worker's secrets`),
      ...checkMounts(host.executor),
      checkLimits(host.executor, settings),
    ]);
    const { executor, agentIn } = host;
    report(await inEmptyJob(executor, ({ shell, folder }) => checkToolchain(shell, folder, needs)));
    report(
      agentIn
        ? [await checkModel({ executor, agentIn, signal })]
        : skipped(['Model'], provider ? 'Claude Code' : "the model's settings"),
    );
  } finally {
    await host.close();
  }
}

/** Every one, however many, so that the operator can see what the agent can. */
function checkMounts({ name, mounts }: Executor): Finding[] {
  if (mounts)
    return [
      ok('Mounts', `Besides their own folders and repository, jobs can read ${mounts.join(', ')}`),
    ];
  return name === 'user' ? [ok('Mounts', 'None: jobs can read whatever every user can')] : [];
}

function checkLimits({ limitedBy }: Executor, settings: SandboxSettings): Finding {
  if (!limitedBy) return warning('Limits', 'None: they need Linux', 'Run the worker in Docker.');
  const { memoryBytes, processes } = limitsOf(settings);
  const how =
    limitedBy === 'cgroups'
      ? 'by cgroups'
      : 'by watching, since this process has no cgroup to divide';
  return ok(
    'Limits',
    `${Math.round(memoryBytes / 2 ** 20)} MiB and ${processes} processes for each item, kept ${how}`,
  );
}

async function checkClaude(settings: SandboxSettings): Promise<Finding> {
  const { cloneDir } = settings;
  const host = localShell({ PATH: process.env.PATH ?? '', HOME: cloneDir });
  try {
    const bin = await workersClaude(settings);
    return ok('Claude Code', await versionOf(host, cloneDir, [bin, '--version']));
  } catch (error) {
    const fix = settings.claudeBin
      ? 'Correct --claude-bin, or leave it out to use the pinned copy.'
      : 'Install Oompa again, with optional dependencies and install scripts allowed.';
    return failed('Claude Code', error, fix);
  }
}
