import type { Agent } from '../agent/agent.js';
import type { Ledger } from '../state/ledger.js';
import type { Disk } from './disk.js';
import type { Parts } from './services.js';

const PROBE_USD = 0.05;
const NAME = 'model provider';

/** The least that can be asked of the model. */
export function askTrivially(agent: Agent, cwd: string, signal: AbortSignal) {
  return agent({ prompt: 'Reply with OK.', cwd, readOnly: true, budgetUsd: PROBE_USD, signal });
}

/** Shut while no run could succeed. That is the host's or the provider's fault, and no issue's. */
export class ProviderGate {
  private probing: Promise<boolean> | undefined;

  constructor(
    private readonly parts: Parts,
    private readonly ledger: Ledger,
    private readonly disk: Disk,
  ) {}

  get shut(): boolean {
    return NAME in this.parts.store.state.pauses;
  }

  shutFor(reason: string): void {
    const { store, log, secrets } = this.parts;
    if (!this.shut) log.error(`Runs are paused until the model answers again: ${reason}`);
    store.state.pauses[NAME] = secrets.redact(reason).slice(0, 2000);
  }

  /** Asks the model something trivial, and opens or shuts by the result. */
  probe(): Promise<boolean> {
    return (this.probing ??= this.ask().finally(() => (this.probing = undefined)));
  }

  private async ask(): Promise<boolean> {
    const { isolation, store, log, signal } = this.parts;
    const directory = this.disk.folder('jobs', 'probe');
    const cache = this.disk.folder('caches', 'probe');
    const sandbox = await isolation.open({ directory, cache, readOnly: [] });
    try {
      const agent = this.parts.agentIn(sandbox, directory);
      const { ending } = await this.ledger.spend(undefined, PROBE_USD, () =>
        askTrivially(agent, directory, signal),
      );
      if (ending.kind === 'finished' || ending.kind === 'over-budget') {
        if (this.shut) log.info('The model answers again, so runs go on');
        delete store.state.pauses[NAME];
      } else if ('reason' in ending) {
        this.shutFor(ending.reason);
      }
      await store.save();
      return !this.shut && !signal.aborted;
    } finally {
      await sandbox.close();
      await isolation.remove(directory);
    }
  }
}
