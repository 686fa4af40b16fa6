import { Post, type Timing } from './post.js';
import type { Pull } from './pull.js';

export type Verdict = 'COMMENTED' | 'APPROVED' | 'CHANGES_REQUESTED';

export interface InlineComment {
  path: string;
  /** Where a comment on several lines begins. */
  startLine?: number;
  line?: number;
  body: string;
}

export class Review extends Post {
  readonly comments: ReviewComment[] = [];
  readonly commit: string;
  state: Verdict | 'PENDING' | 'DISMISSED' = 'PENDING';
  submittedAt: string | null = null;

  constructor(pull: Pull, by: string, body: string, timing?: Timing) {
    super('PRR', pull, by, body, pull.stamp(timing));
    this.commit = pull.headOid;
    pull.reviews.push(this);
  }

  get pull() {
    return this.conversation as Pull;
  }

  get url() {
    return `${this.pull.url}#pullrequestreview-${this.id}`;
  }

  /** Starts a thread. The comment has its id from now on, though others see it only on `submit`. */
  draft({ path, startLine, line = 1, body }: InlineComment) {
    const thread = new Thread(this.pull, path, line, startLine);
    this.pull.threads.push(thread);
    return new ReviewComment(this, thread, body);
  }

  submit(state: Verdict = 'COMMENTED', timing?: Timing) {
    this.state = state;
    this.submittedAt = this.pull.touch(timing);
    for (const post of [this, ...this.comments]) post.listedAt = this.pull.world.listingTime();
  }

  dismiss() {
    this.state = 'DISMISSED';
    this.pull.touch();
  }
}

export class ReviewComment extends Post {
  #review: Review;
  #thread: Thread;

  constructor(review: Review, thread: Thread, body: string) {
    super('PRRC', review.pull, review.author, body, review.pull.stamp({ sameSecond: true }));
    this.#review = review;
    this.#thread = thread;
    review.comments.push(this);
    thread.comments.push(this);
  }

  get review() {
    return this.#review;
  }

  get thread() {
    return this.#thread;
  }

  get url() {
    return `${this.conversation.url}#discussion_r${this.id}`;
  }
}

export class Thread {
  readonly nodeId: string;
  readonly path: string;
  readonly line: number;
  readonly startLine: number | null;
  readonly commit: string;
  readonly comments: ReviewComment[] = [];
  resolved = false;
  #pull: Pull;

  constructor(pull: Pull, path: string, line: number, startLine?: number) {
    this.#pull = pull;
    this.nodeId = `PRRT_${pull.world.nextId()}`;
    this.path = path;
    this.line = line;
    this.startLine = startLine ?? null;
    this.commit = pull.headOid;
    pull.world.nodes.set(this.nodeId, this);
  }

  /** Coarser than GitHub, which looks at the line: any change to the file counts. */
  get outdated() {
    const { headOid } = this.#pull;
    return headOid !== this.commit && this.#file(headOid)?.oid !== this.#file(this.commit)?.oid;
  }

  /** The commented line and up to three before it, shown as additions. */
  get diffHunk() {
    const start = Math.max(1, (this.startLine ?? this.line) - 3);
    const text = this.#file(this.commit)?.content.toString() ?? '';
    const lines = text.split('\n').slice(start - 1, this.line);
    return [`@@ -0,0 +${start},${lines.length} @@`, ...lines].join('\n+');
  }

  /** A reply comes wrapped in a review of its own, with no body. */
  reply(by: string, body: string, timing?: Timing) {
    const review = new Review(this.#pull, by, '', timing);
    const comment = new ReviewComment(review, this, body);
    review.submit('COMMENTED', { sameSecond: true });
    return comment;
  }

  resolve() {
    this.resolved = true;
  }

  unresolve() {
    this.resolved = false;
  }

  #file(commit: string) {
    return this.#pull.repository.bare.object(`${commit}:${this.path}`);
  }
}
