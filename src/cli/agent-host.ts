import { totalmem } from 'node:os';
import type { Agent } from '../agent/agent.js';
import { googleCredential, startForwarder } from '../gateway/forwarder.js';
import { workerAgent } from '../jobs/worker-agent.js';
import type { HostSettings } from '../config/host.js';
import type { Executor, Runner } from '../jobs/executor.js';
import { openLocalExecutor } from '../jobs/local/executor.js';
import { backupOf } from '../state/state-file.js';
import type { Secrets } from '../text/redact.js';
import { workersClaude } from './find-claude.js';

const HOUR_MS = 3_600_000;

/** All that running the agent takes. */
export interface AgentHost {
  executor: Executor;
  agentIn: (runner: Runner) => Agent;
  close: () => Promise<void>;
}

export type SandboxSettings = Omit<HostSettings, 'auth' | 'provider' | 'owners' | 'repos'>;

export function limitsOf({ jobMemoryBytes, jobProcesses }: SandboxSettings) {
  // In a container, the host's memory is what the container may have.
  const hostBytes = Math.min(totalmem(), process.constrainedMemory() || Infinity);
  return { memoryBytes: jobMemoryBytes ?? Math.floor(hostBytes / 2), processes: jobProcesses };
}

/** The local executor, in whose jobs `programs` can run and `hostPorts` can be reached. */
export function openSandbox(
  settings: SandboxSettings,
  programs: string[],
  hostPorts: number[],
): Promise<Executor> {
  return openLocalExecutor({
    mode: settings.isolation,
    network: settings.agentNetwork,
    directory: settings.cloneDir,
    path: process.env.PATH ?? '',
    hostEnv: process.env,
    readOnly: [...programs, ...settings.sandboxPaths],
    env: settings.sandboxEnv,
    hostPorts,
    outbound: settings.outbound,
    limits: limitsOf(settings),
    secrets: [...settings.secretFiles, settings.statePath, backupOf(settings.statePath)],
  });
}

/** Starts the model's forwarder, and a sandbox that has passed its self-test. */
export async function openAgentHost(
  settings: SandboxSettings & Pick<HostSettings, 'provider'>,
  secrets: Secrets,
): Promise<AgentHost> {
  const { provider, model, runTimeoutMs: timeoutMs } = settings;
  const bin = await workersClaude(settings);
  const google = googleCredential(settings.googleCredentialsFile);
  let known: string | undefined;
  const credential = async () => {
    const token = await google();
    if (token !== known) secrets.add((known = token), { expiresAt: Date.now() + HOUR_MS });
    return token;
  };
  const forwarder = await startForwarder({ provider, credential });
  const executor = await openSandbox(settings, [bin], [forwarder.port]).catch(
    async (error: unknown) => {
      await forwarder.close();
      throw error;
    },
  );
  const onToken = (token: string) => secrets.add(token, { expiresAt: Date.now() + timeoutMs });
  return {
    executor,
    agentIn: (runner) => workerAgent({ runner, forwarder, bin, model, timeoutMs, onToken }),
    close: () => executor.close().finally(() => forwarder.close()),
  };
}
