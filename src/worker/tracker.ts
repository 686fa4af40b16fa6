import type PQueue from 'p-queue';
import type { Logger } from 'pino';
import type { Repository } from '../github/repository.js';
import type { Item } from '../core/record.js';
import { decide } from './decide.js';
import { Lookout } from './lookout.js';
import type { Services } from './services.js';
import { Later, type Decision, type Step, type Wait } from './task.js';
import type { View } from './view.js';

/** What a tracker needs of the others. */
export interface Crew {
  services: Services;
  turns: PQueue;
  wake(repository: Repository, number: number): unknown;
  drop(item: Item): Promise<void>;
}

/** More steps than any item needs in a row. It stops a fault in a rule from spinning. */
const MAX_STEPS = 500;

/**
 * Reconciles one item, in two lanes. The quick lane reads, decides and does what takes no turn. The
 * slow lane holds one of `--max-agents`, and the quick lane goes on beside it.
 */
export class Tracker {
  /** Whether the last look ended with nothing to do until the item changes. */
  resting = false;
  failed = false;
  readonly lookout: Lookout;
  private quick?: Promise<void>;
  private slow?: { abort: AbortController; done: Promise<void> };
  private owed?: 'read' | 'decide';
  private halted = false;
  private readonly services: Services;
  private readonly log: Logger;

  constructor(
    private readonly crew: Crew,
    repository: Repository,
    number: number,
  ) {
    this.services = crew.services;
    this.lookout = new Lookout(crew.services, repository, number);
    this.log = crew.services.log.child({ item: `${repository.fullName}#${number}` });
  }

  get busy(): boolean {
    return !!(this.quick ?? this.slow);
  }

  /** Runs the quick lane, or has it go round once more if it is running. */
  wake(how: 'read' | 'decide' = 'read'): void {
    if (this.owed !== 'read') this.owed = how;
    this.quick ??= Promise.resolve().then(() => this.drain());
  }

  async idle(): Promise<void> {
    while (this.busy) await (this.quick ?? this.slow?.done);
  }

  async halt(): Promise<void> {
    this.halted = true;
    await this.interrupt();
    await this.idle();
  }

  private async drain(): Promise<void> {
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
    const { settings, signal } = this.services;
    for (const [view, next] of this.decisions(() => this.slow !== undefined)) {
      if (!next.task) return this.rest(view, next);
      if (settings.dryRun && !next.task.local) {
        return this.log.info(`Would ${next.task.name}, because ${next.why}`);
      }
      if (next.task.turn !== undefined) this.queue(next.task.turn);
      else if (next.task.interrupts && this.slow) await this.interrupt();
      else await this.take(view, next, signal);
    }
  }

  private async runSlowLane(signal: AbortSignal): Promise<void> {
    for (const [view, next] of this.decisions(() => false)) {
      if (signal.aborted || !next.task || next.task.turn === undefined) return;
      await this.take(view, next, signal);
    }
  }

  private *decisions(running: () => boolean): Generator<[View, Decision]> {
    for (let steps = 0; steps < MAX_STEPS; steps++) {
      const view = this.lookout.view(running());
      if (!view || this.halted) return;
      yield [view, decide(view)];
    }
    throw new Error(`Still not settled after ${MAX_STEPS} steps`);
  }

  private queue(priority: number): void {
    const abort = new AbortController();
    const unqueue = new AbortController();
    const leave = () => unqueue.abort();
    abort.signal.addEventListener('abort', leave);
    const lane = () => {
      // From here on the turn is held until the work has really ended.
      abort.signal.removeEventListener('abort', leave);
      return this.guard(() => this.runSlowLane(abort.signal), abort.signal);
    };
    const done = this.crew.turns
      .add(lane, { priority, signal: unqueue.signal })
      .catch(() => false)
      .then((completed) => {
        this.slow = undefined;
        // After an error the next poll tries again, and not at once.
        if (completed) this.wake('decide');
      });
    this.slow = { abort, done };
  }

  /** Performs a step. If the snapshot is too old for it, reads instead, for the lane to decide again. */
  private async take({ item, snapshot }: View, { task, input, why }: Step, signal: AbortSignal) {
    const { services, lookout, log } = this;
    if (task.fresh && lookout.stale) return this.read();
    const { repository, readAt } = lookout;
    const nudge = () => this.wake('decide');
    log.info({ task: task.name }, `${task.name}: ${why}`);
    item.seen = undefined;
    if (task.turn !== undefined) item.waiting = `it is being worked on: ${task.name}`;
    await task.perform({ services, repository, snapshot, readAt, item, signal, log, nudge }, input);
    // A snapshot is read for a record, so it is no guide to what follows once that is forgotten.
    if (task.turn !== undefined || !lookout.item) lookout.expire();
    await services.store.save();
  }

  private async interrupt(): Promise<void> {
    this.slow?.abort.abort();
    await this.slow?.done;
  }

  private async read(): Promise<void> {
    const { lookout, crew } = this;
    const reading = await lookout.read();
    if (reading.kind === 'found') return;
    if (reading.kind === 'paused') throw new Later(`its repository is paused: ${reading.problem}`);
    this.resting = true;
    if (reading.kind === 'part-of') crew.wake(lookout.repository, reading.number);
    else if (lookout.item) void crew.drop(lookout.item);
  }

  private async rest({ item, snapshot, tracked, running }: View, { why, recheck }: Wait) {
    const { store, settings } = this.services;
    const resting = (this.resting = !recheck);
    const waiting = running ? item.waiting || why : why;
    const changed = waiting !== item.waiting;
    if (changed) this.log[tracked || settings.dryRun ? 'info' : 'debug'](`Waiting: ${waiting}`);
    const known = item.seen?.pulse === snapshot.pulse && item.seen.resting === resting;
    Object.assign(item, { waiting, seen: { pulse: snapshot.pulse, resting } });
    if (tracked && (changed || !known)) await store.save();
  }

  /** No error is an issue's failure. It is logged, and the next poll looks again. */
  private async guard(work: () => Promise<void>, signal = this.services.signal) {
    const { store, secrets } = this.services;
    try {
      await work();
      return true;
    } catch (error) {
      const { item } = this.lookout;
      const message = secrets.redact((error as Error).message).slice(0, 500);
      this.resting = false;
      if (item) item.seen = undefined;
      if (!signal.aborted && !this.halted) {
        this.failed = true;
        this.log[error instanceof Later ? 'info' : 'warn'](
          { err: error },
          'Left for the next poll',
        );
        if (item) item.waiting = message;
      }
      await store.save().catch(() => {});
      return false;
    }
  }
}
