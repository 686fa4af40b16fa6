import type PQueue from 'p-queue';
import type { Logger } from 'pino';
import type { Repository } from '../github/repository.js';
import type { Snapshot } from '../github/snapshot.js';
import { itemKey, type Item } from '../state/item.js';
import { decide } from './decide.js';
import { moneyOf, type Services } from './services.js';
import { Later, type Decision, type Step, type Wait } from './task.js';
import { newItem } from './tasks/begin.js';
import type { View } from './view.js';

/** What a tracker needs of the others. */
export interface Crew {
  services: Services;
  turns: PQueue;
  reads: PQueue;
  wake(repository: Repository, number: number): unknown;
  drop(item: Item): Promise<void>;
}

const FRESH_MS = 2000;
/** An item that changed this recently may have more to show than GitHub's lists do yet. */
const QUIET_MS = 5 * 60_000;
/** More steps than any item needs from one snapshot. It stops a fault in a rule from spinning. */
const MAX_STEPS = 500;

/**
 * Reconciles one item, in two lanes. The quick lane reads, decides and does what takes no turn. The
 * slow lane holds one of `--max-agents`, and the quick lane goes on beside it.
 */
export class Tracker {
  /** Whether the last look ended with nothing to do until the item changes. */
  resting = false;
  failed = false;
  private seen?: { snapshot: Snapshot; readAt: number; freshUntil: number };
  private reading: Promise<unknown> = Promise.resolve();
  private quick?: Promise<void>;
  private slow?: { abort: AbortController; done: Promise<void> };
  private owed?: 'read' | 'decide';
  private halted = false;
  private readonly log: Logger;

  constructor(
    private readonly crew: Crew,
    public repository: Repository,
    private readonly number: number,
  ) {
    this.log = crew.services.log.child({ item: `${repository.fullName}#${number}` });
  }

  get busy(): boolean {
    return !!(this.quick ?? this.slow);
  }

  /** Runs the quick lane, or has it go round once more if it is running. */
  wake(how: 'read' | 'decide' = 'read'): void {
    if (this.owed !== 'read') this.owed = how;
    this.quick ??= this.drain();
  }

  async idle(): Promise<void> {
    while (this.busy) await (this.quick ?? this.slow?.done);
  }

  async halt(): Promise<void> {
    this.halted = true;
    await this.interrupt();
    await this.idle();
  }

  private get item(): Item | undefined {
    return this.crew.services.store.state.items[itemKey(this.repository.id, this.number)];
  }

  private async drain(): Promise<void> {
    await Promise.resolve();
    while (this.owed && !this.halted) {
      const mustRead = this.owed === 'read';
      this.owed = undefined;
      await this.guard(async () => {
        if (mustRead) await this.read();
        await this.runQuickLane();
      });
    }
    this.quick = undefined;
  }

  private async runQuickLane(): Promise<void> {
    const { settings, signal } = this.crew.services;
    for (let steps = 0; this.seen && !this.halted; steps++) {
      if (steps === MAX_STEPS) throw new Error(`Still not settled after ${MAX_STEPS} steps`);
      const { view, next } = this.decide(this.slow !== undefined);
      if (!next.task) return this.rest(view, next);
      if (settings.dryRun && !next.task.local) {
        return this.log.info(`Would ${next.task.name}, because ${next.why}`);
      }
      if (next.task.turn !== undefined) this.queue(next.task.turn);
      else if (next.task.interrupts && this.slow) await this.interrupt();
      else await this.take(view, next, signal);
    }
  }

  private queue(priority: number): void {
    const abort = new AbortController();
    const unqueue = new AbortController();
    const leave = () => unqueue.abort();
    abort.signal.addEventListener('abort', leave);
    let completed = false;
    const lane = async () => {
      // From here on the turn is held until the work has really ended.
      abort.signal.removeEventListener('abort', leave);
      completed = await this.guard(() => this.runSlowLane(abort.signal), abort.signal);
    };
    const done = this.crew.turns
      .add(lane, { priority, signal: unqueue.signal })
      .catch(() => {})
      .then(() => {
        this.slow = undefined;
        // After an error the next poll tries again, and not at once.
        if (completed) this.wake('decide');
      });
    this.slow = { abort, done };
  }

  private async runSlowLane(signal: AbortSignal): Promise<void> {
    for (let steps = 0; this.seen && !signal.aborted; steps++) {
      if (steps === MAX_STEPS) throw new Error(`Still not settled after ${MAX_STEPS} steps`);
      const { view, next } = this.decide(false);
      if (!next.task || next.task.turn === undefined) return;
      if (await this.take(view, next, signal)) {
        if (this.seen) this.seen.freshUntil = -Infinity;
      }
    }
  }

  /** Performs a step, or returns false if it had to read first, and so must decide again. */
  private async take(view: View, { task, input, why }: Step, signal: AbortSignal) {
    const { services } = this.crew;
    const { readAt = 0, freshUntil = 0 } = this.seen ?? {};
    if (task.fresh && services.now() > freshUntil) {
      await this.read();
      return false;
    }
    const { item, snapshot } = view;
    const { repository, log } = this;
    log.info({ task: task.name }, `${task.name}: ${why}`);
    item.seen = undefined;
    if (task.turn !== undefined) item.waiting = `it is being worked on: ${task.name}`;
    const nudge = () => this.wake('decide');
    await task.perform({ services, repository, snapshot, readAt, item, signal, log, nudge }, input);
    await services.store.save();
    return true;
  }

  private async interrupt(): Promise<void> {
    this.slow?.abort.abort();
    await this.slow?.done;
  }

  /** One read at a time, so that an older snapshot never replaces a newer one. */
  private read(): Promise<void> {
    const next = this.reading.then(() => this.crew.reads.add(() => this.readNow()));
    this.reading = next.catch(() => {});
    return next;
  }

  private async readNow(): Promise<void> {
    const { services } = this.crew;
    const readAt = services.now();
    const reading = await services.github.readItem(this.repository, this.number, this.item);
    if (reading.kind === 'found') {
      this.seen = { snapshot: reading.snapshot, readAt, freshUntil: services.now() + FRESH_MS };
      return;
    }
    this.seen = undefined;
    if (reading.kind === 'paused') throw new Later(`its repository is paused: ${reading.problem}`);
    this.resting = true;
    if (reading.kind === 'part-of') this.crew.wake(this.repository, reading.number);
    else if (this.item) void this.crew.drop(this.item);
  }

  private decide(running: boolean): { view: View; next: Decision } {
    const { settings, store, provider } = this.crew.services;
    const snapshot = this.seen?.snapshot as Snapshot;
    const item = this.item ?? newItem(this.repository, snapshot);
    const view: View = {
      snapshot,
      item,
      tracked: item === this.item,
      attemptUsed: item.attempt.id in store.state.usedAttempts,
      running,
      label: settings.label,
      now: this.crew.services.now(),
      money: moneyOf(this.crew.services),
      providerShut: provider.shut,
    };
    return { view, next: decide(view) };
  }

  private async rest({ item, snapshot, tracked, running, now }: View, { why, recheck }: Wait) {
    const { store, settings } = this.crew.services;
    const { subject, pull, pulse, lagging } = snapshot;
    // A pull request's pulse counts its comments and reviews. A label's event has no such guard.
    const counted = item.phase === 'pr-open' && why === 'it waits for review';
    const quiet = now - Math.max(subject.updatedAt, pull?.updatedAt ?? 0) > QUIET_MS;
    this.resting = !running && !recheck && !lagging && (counted || quiet);
    const waiting = running ? item.waiting || why : why;
    if (waiting !== item.waiting) {
      this.log[tracked || settings.dryRun ? 'info' : 'debug'](`Nothing to do now: ${waiting}`);
    }
    const seen = { pulse, resting: this.resting };
    if (!tracked || JSON.stringify([waiting, seen]) === JSON.stringify([item.waiting, item.seen]))
      return;
    Object.assign(item, { waiting, seen });
    await store.save();
  }

  /** No error is an issue's failure. It is logged, and the next poll looks again. */
  private async guard(work: () => Promise<void>, signal = this.crew.services.signal) {
    const { store, secrets } = this.crew.services;
    try {
      await work();
      return true;
    } catch (error) {
      const message = secrets.redact((error as Error).message).slice(0, 500);
      this.resting = false;
      if (this.item) this.item.seen = undefined;
      if (!signal.aborted && !this.halted) {
        this.failed = true;
        if (error instanceof Later) this.log.info(`Left for the next poll: ${message}`);
        else this.log.warn({ err: error }, 'Left for the next poll');
        if (this.item) this.item.waiting = message;
      }
      await store.save().catch(() => {});
      return false;
    }
  }
}
