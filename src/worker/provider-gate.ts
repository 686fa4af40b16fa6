import type { Agent } from '../agent/agent.js';
import type { Executor, Runner } from '../jobs/executor.js';
import { PROBE_USD, probeModel } from '../jobs/probe-job.js';
import type { Ledger } from '../state/ledger.js';
import type { Store } from '../state/store.js';
import { MODEL, type Pauses } from './pauses.js';

interface Options {
  executor: Executor;
  agentIn: (runner: Runner) => Agent;
  ledger: Ledger;
  pauses: Pauses;
  store: Store;
  signal: AbortSignal;
}

/** Finds out whether any run could succeed, and pauses them all while none could. */
export class ProviderGate {
  private probing: Promise<boolean> | undefined;

  constructor(private readonly options: Options) {}

  /** Asks the model something trivial. Callers at the same time share one call. */
  probe(): Promise<boolean> {
    return (this.probing ??= this.ask().finally(() => (this.probing = undefined)));
  }

  private async ask(): Promise<boolean> {
    const { ledger, pauses, store, signal } = this.options;
    const { ending } = await ledger.spend(PROBE_USD, () => probeModel(this.options));
    if (ending.kind === 'finished' || ending.kind === 'over-budget') pauses.end(MODEL);
    else if ('reason' in ending) pauses.begin(MODEL, ending.reason);
    await store.save();
    return !pauses.has(MODEL) && !signal.aborted;
  }
}
