import type { EventEmitter } from 'node:events';
import type { Interruption } from './ending.js';
import type { Result } from './result.js';

/** Longer than the CLI waits for a reply to begin. */
const SILENCE_MS = 15 * 60_000;
const LINGER_MS = 5000;

export interface Patience {
  /** How long a run may take in all. By default there is no limit. */
  timeoutMs?: number;
  /** How long the CLI may print nothing while there is no `traffic` either. */
  silenceMs?: number;
  /** Emits `data` as a reply arrives. The CLI prints nothing until a reply is whole. */
  traffic?: EventEmitter;
  /** How long the CLI may stay after it has printed its result. */
  lingerMs?: number;
}

/** Decides when a run must be stopped, and remembers why. */
export class Watchdog {
  readonly #controller = new AbortController();
  readonly signal = this.#controller.signal;
  /** Set if the run was stopped before it had a result. */
  interruption: Interruption | undefined;
  /** Set if it was stopped after. That result stands, whatever the CLI says on its way out. */
  resultAtStop: Result | undefined;
  #result: Result | undefined;
  readonly #deadline: NodeJS.Timeout | undefined;
  readonly #silence: NodeJS.Timeout;
  #linger: NodeJS.Timeout | undefined;
  readonly #refresh = () => this.#silence.refresh();
  readonly #cancel = () => this.#stop({ kind: 'stopped' });

  constructor(
    private readonly patience: Patience,
    private readonly cancellation: AbortSignal | undefined,
  ) {
    const { timeoutMs, silenceMs = SILENCE_MS } = patience;
    cancellation?.addEventListener('abort', this.#cancel);
    this.#silence = this.#failAfter(silenceMs, 'The agent was stopped after a silence of');
    patience.traffic?.on('data', this.#refresh);
    if (timeoutMs) this.#deadline = this.#failAfter(timeoutMs, 'The run reached its time limit of');
  }

  /** To be called on any output, with the last result so far. */
  heard(result: Result | undefined): void {
    this.#refresh();
    this.#result = result;
    if (result) this.#linger ??= setTimeout(this.#cancel, this.patience.lingerMs ?? LINGER_MS);
  }

  close(): void {
    [this.#deadline, this.#silence, this.#linger].forEach(clearTimeout);
    this.patience.traffic?.off('data', this.#refresh);
    this.cancellation?.removeEventListener('abort', this.#cancel);
  }

  #failAfter(ms: number, what: string): NodeJS.Timeout {
    const time = ms % 60_000 === 0 ? `${ms / 60_000} min` : `${ms / 1000} s`;
    const fail = () => this.#stop({ kind: 'failed', reason: `${what} ${time}.` });
    return setTimeout(fail, ms);
  }

  #stop(interruption: Interruption): void {
    if (this.signal.aborted) return;
    if (this.#result) this.resultAtStop = this.#result;
    else this.interruption = interruption;
    this.#controller.abort();
  }
}
