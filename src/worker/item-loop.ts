import type { Logger } from 'pino';
import { decide } from '../core/decide.js';
import { priorityOf, verbOf, type Step, type Wait } from '../core/decision.js';
import type { Event } from '../core/events.js';
import { isLasting } from '../core/failures.js';
import type { View } from '../core/view.js';
import type { Repository } from '../github/repository.js';
import { JobLost } from '../jobs/executor.js';
import { SaveError } from '../state/store.js';
import { apply, contextFor } from './context.js';
import { kindOf } from './errors.js';
import { DISK } from './pauses.js';
import { NEEDS_FRESH_SNAPSHOT, perform } from './perform.js';
import type { Services } from './services.js';
import { SnapshotCache } from './snapshot-cache.js';
import type { Slot } from './slots.js';

/** More steps than any item needs in a row. It stops a fault in a rule from spinning. */
const MAX_STEPS = 500;

/** What a read can find out about items other than the loop's own. */
export interface Findings {
  /** The loop's number is that of a pull request, whose issue is `number`. */
  isPartOf(repository: Repository, number: number): void;
  isMissing(key: string): void;
}

/**
 * One item's serial loop: read, decide, perform, and decide again until there is only waiting. A job
 * runs outside it, so that it stays free to acknowledge, report and stop.
 */
export class ItemLoop {
  /** Whether the last look ended with nothing to do until the item changes. */
  resting = false;
  failed = false;
  readonly cache: SnapshotCache;
  private looping?: Promise<void>;
  private owed?: 'read' | 'decide';
  private slot?: Slot;
  private job?: { abort: AbortController; done: Promise<void> };
  private halted = false;
  private readonly log: Logger;

  constructor(
    private readonly services: Services,
    private readonly findings: Findings,
    repository: Repository,
    number: number,
  ) {
    this.cache = new SnapshotCache(services, repository, number);
    this.log = services.log.child({ item: `${repository.fullName}#${number}` });
  }

  get active(): boolean {
    return !!(this.looping ?? this.job ?? this.slot);
  }

  /** Starts the loop, or has it go round once more if it is running. */
  wake(how: 'read' | 'decide' = 'read'): void {
    if (this.owed !== 'read') this.owed = how;
    this.looping ??= Promise.resolve().then(() => this.loop());
  }

  async idle(): Promise<void> {
    while (this.active) await (this.looping ?? this.job?.done ?? this.slot?.settled);
  }

  /** Ends its job, and takes no further step. */
  async halt(): Promise<void> {
    this.halted = true;
    await this.interrupt();
    await this.idle();
  }

  private async loop(): Promise<void> {
    while (this.owed && !this.halted) {
      const mustRead = this.owed === 'read';
      this.owed = undefined;
      const isNew = !this.slot && (this.cache.item?.phase ?? 'queued') === 'queued';
      const arrived = isNew ? this.services.slots.expect() : undefined;
      try {
        if (mustRead) await this.read();
        await this.takeSteps();
      } catch (error) {
        await this.leaveForNextPoll(error);
      }
      arrived?.();
    }
    if (!this.job && this.slot?.granted) this.freeSlot();
    this.looping = undefined;
  }

  private async takeSteps(): Promise<void> {
    const { settings, tasks, slots, signal } = this.services;
    for (let steps = 0; steps < MAX_STEPS; steps++) {
      const view = this.cache.view(!!this.job || this.slot?.granted === false);
      if (!view || this.halted) return;
      const next = decide(view, tasks);
      const priority = next.action && priorityOf(next.action, !!view.item.pull);
      // The slot is kept from one job to the next, so that work under way goes before new work.
      if (priority === undefined && !view.busy && next.action?.type !== 'record') this.freeSlot();
      if (!next.action) return this.rest(view, next);

      const { action } = next;
      if (settings.dryRun && action.type !== 'begin' && action.type !== 'record') {
        return this.log.info(`Would ${verbOf(action)}, because ${next.why}`);
      }
      if (priority !== undefined && !this.slot) {
        const { repository, attempt, number } = view.item;
        const claim = { priority, number, repositoryId: repository.id, labelledAt: attempt.at };
        this.slot = slots.claim(claim, () => this.wake('decide'));
      } else if (NEEDS_FRESH_SNAPSHOT.includes(action.type) && this.cache.stale) {
        await this.read();
      } else if (action.type === 'record' && action.interrupts && view.busy) {
        await this.interrupt();
      } else if (priority !== undefined) {
        this.startJob(view, next);
      } else {
        await this.take(view, next, signal);
        // The snapshot still shows the closed pull request of a record that has just been deleted.
        if (!this.cache.item) this.cache.expire();
      }
    }
    throw new Error(`Still not settled after ${MAX_STEPS} steps`);
  }

  private startJob(view: View, step: Step): void {
    const abort = new AbortController();
    this.apply({ type: 'looked', waiting: `it is being worked on: ${verbOf(step.action)}` });
    const done = this.take(view, step, abort.signal)
      .then(
        () => true,
        (error: unknown) => this.leaveForNextPoll(error),
      )
      .then((saved) => {
        this.job = undefined;
        this.cache.expire();
        if (saved) this.wake('decide');
        else this.freeSlot();
      });
    this.job = { abort, done };
  }

  /** Performs an action, and saves what came of it. Only a state that cannot be saved throws. */
  private async take(view: View, { action, why }: Step, signal: AbortSignal): Promise<void> {
    const { services, cache, log } = this;
    const onEvent = ({ type }: Event) => type === 'work-began' && this.wake('decide');
    log.info({ action: action.type }, `${verbOf(action)}: ${why}`);
    this.apply({ type: 'looked', waiting: cache.item?.waiting ?? '' });
    try {
      await perform(contextFor(services, cache.repository, view, { signal, log, onEvent }), action);
      this.apply({ type: 'action-succeeded', action: action.type });
    } catch (error) {
      if (error instanceof SaveError || action.type === 'record') throw error;
      if (!signal.aborted && !services.signal.aborted)
        this.noteFailure(action.type, verbOf(action), error);
    }
    await services.store.save();
  }

  private async read(): Promise<void> {
    const { cache, findings } = this;
    const reading = await cache.read();
    this.apply({ type: 'action-succeeded', action: 'read' });
    if (reading.kind === 'found') {
      return this.apply({ type: 'found', repositoryName: cache.repository.fullName });
    }
    this.resting = reading.kind !== 'paused';
    if (reading.kind === 'part-of') findings.isPartOf(cache.repository, reading.number);
    else if (reading.kind === 'gone') findings.isMissing(cache.key);
    else this.apply({ type: 'looked', waiting: `its repository is paused: ${reading.reason}` });
  }

  private async rest({ item, snapshot, tracked }: View, { why, recheck }: Wait): Promise<void> {
    const { store, settings } = this.services;
    const { fingerprint } = snapshot;
    const resting = (this.resting = !recheck);
    const waiting = this.job ? item.waiting : why;
    const changed = waiting !== item.waiting;
    if (changed) this.log[tracked || settings.dryRun ? 'info' : 'debug'](`Waiting: ${waiting}`);
    const known = item.seen?.fingerprint === fingerprint && item.seen.resting === resting;
    this.apply({ type: 'looked', waiting, seen: { fingerprint, resting } });
    if (tracked && (changed || !known)) await store.save();
  }

  /** With no snapshot, or no way to save, nothing can be decided until the next poll. */
  private async leaveForNextPoll(error: unknown): Promise<false> {
    const { store, signal } = this.services;
    this.resting = false;
    if (!signal.aborted && !this.halted) {
      const waiting = this.noteFailure(
        error instanceof SaveError ? undefined : 'read',
        'look at it',
        error,
      );
      this.apply({ type: 'looked', waiting });
    }
    await store.save().catch(() => {});
    return false;
  }

  /** Counts a failure, so that the next try waits longer, and tells the operator. */
  private noteFailure(action: string | undefined, verb: string, error: unknown): string {
    const { secrets, settings, pauses, now } = this.services;
    const kind = kindOf(error);
    const message = secrets.redact((error as Error).message).slice(0, 1000);
    if (error instanceof JobLost && error.diskFull)
      pauses.begin(DISK, `${message} Free some space.`);
    if (action) {
      this.apply({
        type: 'action-failed',
        action,
        kind,
        message,
        at: now(),
        pollMs: settings.pollIntervalMs,
      });
    }
    const failure = action && this.cache.item?.failures[action];
    const level = kind === 'early' ? 'info' : failure && isLasting(failure) ? 'error' : 'warn';
    this.log[level]({ err: error }, `Could not ${verb}, and will try again`);
    this.failed = true;
    return message;
  }

  private async interrupt(): Promise<void> {
    this.job?.abort.abort();
    await this.job?.done;
    this.freeSlot();
  }

  private freeSlot(): void {
    this.slot?.end();
    this.slot = undefined;
  }

  private apply(event: Event): void {
    apply(this.services, this.cache.key, event);
  }
}
