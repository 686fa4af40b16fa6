import { Comment, type Edit, type Timing } from './post.js';
import type { Repository } from './repository.js';
import { sameName } from './world.js';

export interface Opening {
  by?: string;
  title?: string;
  body?: string;
  /** Applied by the author in the same second, as an issue form would. */
  labels?: string[];
}

export type EventDetail =
  | { type: 'LabeledEvent' | 'UnlabeledEvent'; label: string }
  | { type: 'RenamedTitleEvent'; previousTitle: string; currentTitle: string }
  | { type: 'HeadRefForcePushedEvent'; before: string; after: string }
  | { type: 'ClosedEvent' | 'ReopenedEvent' };

export type TimelineEvent = EventDetail & { id: number; by: string; at: string; listedAt: number };

/** What issues and pull requests have in common. */
export abstract class Conversation {
  readonly id: number;
  readonly nodeId: string;
  readonly number: number;
  readonly author: string;
  readonly createdAt: string;
  readonly comments: Comment[] = [];
  readonly events: TimelineEvent[] = [];
  readonly edits: Edit[] = [];
  labels: string[] = [];
  title: string;
  body: string;
  state: 'open' | 'closed' | 'merged' = 'open';
  updatedAt: string;
  closedAt: string | null = null;
  listedAt = 0;
  #repository: Repository;
  #lastEventAt: string;

  constructor(prefix: string, repository: Repository, opening: Opening) {
    const { by = 'maintainer', title = 'Something is wrong', body = '', labels = [] } = opening;
    const { world } = repository;
    this.#repository = repository;
    this.id = world.nextLargeId();
    this.nodeId = `${prefix}_${this.id}`;
    this.number = repository.numbered.push(this);
    this.author = world.account(by).login;
    this.title = title;
    this.body = body;
    this.createdAt = this.updatedAt = this.#lastEventAt = world.clock.stamp();
    world.nodes.set(this.nodeId, this);
    for (const label of labels) this.label(by, label, { sameSecond: true });
  }

  abstract get url(): string;

  get repository() {
    return this.#repository;
  }

  get world() {
    return this.#repository.world;
  }

  /** False once deleted or transferred. */
  get exists() {
    return this.world.nodes.has(this.nodeId);
  }

  /** The time of a new event here. */
  stamp({ sameSecond = false }: Timing = {}) {
    this.#lastEventAt = this.world.clock.stamp(sameSecond ? undefined : this.#lastEventAt);
    return this.#lastEventAt;
  }

  /** The time of a new event that moves `updatedAt`. */
  touch(timing?: Timing) {
    this.updatedAt = this.stamp(timing);
    return this.updatedAt;
  }

  hasLabel(name: string) {
    return this.labels.some((label) => sameName(label, name));
  }

  label(by: string, name: string, timing?: Timing) {
    if (this.hasLabel(name)) return;
    const label = (this.repository.findLabel(name) ?? this.repository.createLabel(name)).name;
    this.labels = [...this.labels, label];
    this.record(by, { type: 'LabeledEvent', label }, timing);
  }

  unlabel(by: string, name: string, timing?: Timing) {
    const label = this.labels.find((each) => sameName(each, name));
    if (!label) return;
    this.labels = this.labels.filter((each) => each !== label);
    this.record(by, { type: 'UnlabeledEvent', label }, timing);
  }

  edit(by: string, { title, body }: { title?: string; body?: string }, timing?: Timing) {
    if (title !== undefined) {
      const titles = { previousTitle: this.title, currentTitle: title };
      this.title = title;
      this.record(by, { type: 'RenamedTitleEvent', ...titles }, timing);
    }
    if (body !== undefined) {
      this.body = body;
      this.edits.push({ by, at: this.touch(timing), listedAt: this.world.listingTime() });
    }
  }

  comment(by: string, body: string, timing?: Timing) {
    const comment = new Comment('IC', this, by, body, this.touch(timing));
    this.comments.push(comment);
    return comment;
  }

  close(by = 'maintainer', timing?: Timing) {
    if (this.state !== 'open') return;
    this.state = 'closed';
    this.closedAt = this.record(by, { type: 'ClosedEvent' }, timing);
  }

  reopen(by = 'maintainer', timing?: Timing) {
    if (this.state !== 'closed') return;
    this.state = 'open';
    this.closedAt = null;
    this.record(by, { type: 'ReopenedEvent' }, timing);
  }

  protected record(by: string, detail: EventDetail, timing?: Timing) {
    const at = this.touch(timing);
    const listedAt = 'label' in detail ? this.world.listingTime() : 0;
    this.events.push({ ...detail, id: this.world.nextId(), by, at, listedAt });
    return at;
  }
}
