import PQueue from 'p-queue';
import type { Logger } from 'pino';
import type { Agent } from '../agent/agent.js';
import type { HostSettings } from '../config/host.js';
import type { GitHub } from '../github/github.js';
import type { Executor, Runner } from '../jobs/executor.js';
import { Ledger } from '../state/ledger.js';
import type { Store } from '../state/store.js';
import type { Task } from '../tasks/task.js';
import type { Secrets } from '../text/redact.js';
import { BaseChecks } from './base-checks.js';
import { Mirrors } from './mirrors.js';
import { Pauses } from './pauses.js';
import { ProviderGate } from './provider-gate.js';
import { Slots } from './slots.js';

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
  | 'publish'
>;

/** What the worker is handed. */
export interface Parts {
  settings: WorkerSettings;
  tasks: readonly Task[];
  github: GitHub;
  store: Store;
  executor: Executor;
  agentIn: (runner: Runner) => Agent;
  /** The whole environment of the worker's own git. */
  gitEnv: Record<string, string>;
  secrets: Secrets;
  log: Logger;
  now: () => number;
  /** Fires when the worker is to stop. */
  signal: AbortSignal;
}

/** The parts, and what every item shares. */
export type Services = ReturnType<typeof assemble>;

export function assemble(parts: Parts) {
  const { settings, store, now } = parts;
  const ledger = new Ledger(store, settings.dailyBudget, now);
  const pauses = new Pauses(parts);
  return {
    ...parts,
    ledger,
    pauses,
    mirrors: new Mirrors(parts),
    provider: new ProviderGate({ ...parts, ledger, pauses }),
    baseChecks: new BaseChecks(parts),
    /** Full reads of items wait here. */
    reads: new PQueue({ concurrency: READS_AT_ONCE }),
    /** An item holds one of these from its first job to its last. */
    slots: new Slots(settings.maxAgents),
  };
}

export function moneyOf({ settings, ledger: { dayLeft, openRuns } }: Services) {
  return { runUsd: settings.runBudget, dayUsd: settings.dailyBudget, dayLeft, openRuns };
}

/** Whether the repository's last good settings file let Oompa post. False if none has been seen. */
export function mayPostIn({ store, settings }: Services, { id }: { id: number }): boolean {
  const publish = store.state.repositories[id]?.publish;
  return publish === 'pull-request' && settings.publish === 'pull-request';
}
