import type { Event } from '../core/events.js';
import type { Known } from '../core/view.js';
import type { WorkAt } from '../core/work.js';
import type { GitHub } from '../github/github.js';
import type { Repository } from '../github/repository.js';
import type { Remote } from './remote.js';

/** What publishing needs of the worker. `item` is always the latest record. */
export interface PublishContext extends Known {
  github: GitHub;
  repository: Repository;
  remote: () => Promise<Remote>;
  /** When the reading of `snapshot` began. */
  readAt: number;
  now: () => number;
  pollMs: number;
  signal: AbortSignal;
  redact: (text: string) => string;
  /** Tells the record what has happened, and resolves once that is saved. */
  emit: (event: Event) => Promise<void>;
}

export type PushOutcome =
  | { kind: 'pushed' | 'dropped' }
  /** A person has pushed meanwhile, and the branch now stands at `tip`. */
  | { kind: 'moved'; tip: string }
  /** Someone else has made a branch of the name that a new pull request was to have. */
  | { kind: 'name-taken' }
  /** One of the repository's rules forbids these commits. */
  | { kind: 'refused'; reason: string };

/** How checked work reaches the people that it is for. */
export interface Publisher {
  /** The commit that new work on a pull request builds on. */
  startingPoint(pullHead: string): Promise<string>;
  push(work: WorkAt<'publishing'>): Promise<PushOutcome>;
  /** Makes pushed work known, and returns the event that says how. */
  announce(work: WorkAt<'reporting'>): Promise<Event>;
}
