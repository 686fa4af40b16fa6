import { join } from 'node:path';
import type { Agent } from '../agent/agent.js';
import { googleCredential, startForwarder } from '../gateway/forwarder.js';
import { workerAgent } from '../jobs/worker-agent.js';
import type { HostSettings } from '../config/host.js';
import { openIsolation } from '../jobs/local/isolation.js';
import type { Sandbox } from '../process/command.js';
import type { Isolation } from '../jobs/local/sandbox.js';
import { backupOf } from '../state/state-file.js';
import type { Secrets } from '../text/redact.js';
import { workersClaude } from './find-claude.js';

const HOUR_MS = 3_600_000;

/** All that running the agent takes. */
export interface AgentHost {
  isolation: Isolation;
  agentIn: (sandbox: Sandbox, directory: string) => Agent;
  close: () => Promise<void>;
}

export type SandboxSettings = Omit<HostSettings, 'auth' | 'provider' | 'owners' | 'repos'>;

/** The worker's isolation, in which `programs` can run and `hostPorts` can be reached. */
export function openSandbox(
  settings: SandboxSettings,
  programs: string[],
  hostPorts: number[],
): Promise<Isolation> {
  return openIsolation({
    mode: settings.isolation,
    network: settings.agentNetwork,
    directory: settings.cloneDir,
    path: process.env.PATH ?? '',
    readOnly: [...programs, ...settings.sandboxPaths],
    env: settings.sandboxEnv,
    hostPorts,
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
  const isolation = await openSandbox(settings, [bin], [forwarder.port]).catch(
    async (error: unknown) => {
      await forwarder.close();
      throw error;
    },
  );
  const onToken = (token: string) => secrets.add(token, { expiresAt: Date.now() + timeoutMs });
  return {
    isolation,
    agentIn: (sandbox, directory) => {
      const configDirectory = join(directory, 'claude');
      return workerAgent({ sandbox, forwarder, bin, model, timeoutMs, configDirectory, onToken });
    },
    close: () => isolation.close().finally(() => forwarder.close()),
  };
}
