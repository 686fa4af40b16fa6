import PQueue from 'p-queue';
import type { Logger } from 'pino';
import type { Agent } from '../agent/agent.js';
import type { HostSettings } from '../config/host.js';
import type { GitHub } from '../github/github.js';
import type { Sandbox } from '../process/command.js';
import type { Isolation } from '../jobs/local/sandbox.js';
import { Ledger } from '../state/ledger.js';
import type { Store } from '../state/store.js';
import type { Secrets } from '../text/redact.js';
import { Baselines } from './baseline.js';
import { Disk } from './disk.js';
import { ProviderGate } from './provider-gate.js';

const READS_AT_ONCE = 8;

export type WorkerSettings = Pick<
  HostSettings,
  | 'label'
  | 'cloneDir'
  | 'pollIntervalMs'
  | 'maxAgents'
  | 'runBudget'
  | 'dailyBudget'
  | 'runTimeoutMs'
  | 'dryRun'
>;

/** What the worker is handed. */
export interface Parts {
  settings: WorkerSettings;
  github: GitHub;
  store: Store;
  isolation: Isolation;
  /** `directory` is the job's folder, where the agent may keep its sessions. */
  agentIn(sandbox: Sandbox, directory: string): Agent;
  /** The whole environment of the worker's own git. */
  gitEnv: Record<string, string>;
  secrets: Secrets;
  log: Logger;
  now: () => number;
  /** Fires when the worker is to stop. */
  signal: AbortSignal;
}

/** The parts, and what every item shares. */
export interface Services extends Parts {
  ledger: Ledger;
  disk: Disk;
  provider: ProviderGate;
  baselines: Baselines;
  /** Full reads of items wait here. */
  reads: PQueue;
}

export function assemble(parts: Parts): Services {
  const ledger = new Ledger(parts.store, parts.settings.dailyBudget, parts.now);
  const disk = new Disk(parts);
  const provider = new ProviderGate(parts, ledger, disk);
  const reads = new PQueue({ concurrency: READS_AT_ONCE });
  return { ...parts, ledger, disk, provider, baselines: new Baselines(), reads };
}

export function moneyOf({ settings, ledger: { dayLeft, openRuns } }: Services) {
  return { runUsd: settings.runBudget, dayUsd: settings.dailyBudget, dayLeft, openRuns };
}
