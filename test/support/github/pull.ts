import type { CheckOptions, StatusOptions } from './checks.js';
import { Conversation, type Opening } from './conversation.js';
import type { Issue } from './issue.js';
import type { Timing } from './post.js';
import type { Change, Repository } from './repository.js';
import { Review, type InlineComment, type Thread, type Verdict } from './review.js';
import { sameName, type RefUpdate } from './world.js';

export interface PullOpening extends Opening {
  head: string;
  base?: string;
  /** The fork that holds `head`. */
  from?: Repository;
  draft?: boolean;
}

export interface ReviewOptions extends Timing {
  state?: Verdict;
  body?: string;
  comments?: InlineComment[];
  pending?: boolean;
}

const closingReference =
  /\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s+([\w.-]+\/[\w.-]+)?#(\d+)\b/gi;

export class Pull extends Conversation {
  readonly head: string;
  readonly base: string;
  readonly reviews: Review[] = [];
  readonly threads: Thread[] = [];
  headOid = '';
  /** The base as of the last push to the head. As on GitHub, it does not follow the base branch. */
  baseOid = '';
  draft: boolean;
  /** Set it to play the time in which GitHub is still working out `mergeable`. */
  mergeableUnknown = false;
  /** Set it to play the time after a push in which `mergeable` keeps an old value. */
  staleMergeable?: string;
  /** Set it to put it in the merge queue. Nothing promises that this moves `updatedAt`. */
  inMergeQueue = false;
  #from: Repository;

  constructor(repository: Repository, opening: PullOpening) {
    super('PR', repository, opening);
    this.head = opening.head;
    this.base = opening.base ?? repository.defaultBranch;
    this.draft = opening.draft ?? false;
    this.listedAt = this.world.listingTime();
    this.#from = opening.from ?? repository;
    this.#synchronize();
  }

  get url() {
    return `${this.repository.url}/pull/${this.number}`;
  }

  get headRepository() {
    return this.#from;
  }

  get mergeable() {
    if (this.staleMergeable) return this.staleMergeable;
    const base = this.repository.tip(this.base);
    if (this.mergeableUnknown || this.state !== 'open' || !base) return 'UNKNOWN';
    return this.repository.bare.canMerge(base, this.headOid) ? 'MERGEABLE' : 'CONFLICTING';
  }

  /** Whether the description names the issue after a closing keyword. */
  closes(issue: Issue) {
    const { defaultBranch, fullName } = this.repository;
    if (this.base !== defaultBranch) return false;
    return [...this.body.matchAll(closingReference)].some(
      ([, name = fullName, number]) =>
        sameName(name, issue.repository.fullName) && Number(number) === issue.number,
    );
  }

  review(by: string, options: ReviewOptions = {}) {
    const review = new Review(this, by, options.body ?? '', options);
    for (const comment of options.comments ?? []) review.draft(comment);
    if (!options.pending) review.submit(options.state, { sameSecond: true });
    return review;
  }

  /** A commit on the head branch. With `onto`, it can be a force-push. */
  push(by: string, change: Omit<Change, 'branch'>) {
    return this.#from.commit(by, { ...change, branch: this.head });
  }

  check(options: CheckOptions) {
    return this.repository.checks.run(this.headOid, options);
  }

  status(options: StatusOptions) {
    return this.repository.checks.status(this.headOid, options);
  }

  diff() {
    return this.repository.bare.git(['diff', `${this.baseOid}...${this.headOid}`]);
  }

  commits() {
    return this.repository.bare.log(`${this.baseOid}..${this.headOid}`);
  }

  read(path: string) {
    return this.repository.read(path, this.headOid);
  }

  merge(by = 'maintainer', { squash = false, deleteBranch = false } = {}) {
    if (this.state !== 'open') throw new Error(`#${this.number} is ${this.state}: cannot merge it`);
    const { repository } = this;
    const message = `${this.title} (#${this.number})`;
    const commit = { by, message, squash, at: this.world.clock.stamp() };
    const oid = repository.bare.merge(repository.tip(this.base)!, this.headOid, commit);
    this.close(by);
    this.state = 'merged';
    repository.push(by, this.base, oid);
    for (const issue of repository.issues) if (this.closes(issue)) issue.close(by);
    if (deleteBranch) this.#from.deleteBranch(by, this.head);
    return oid;
  }

  override reopen(by?: string, timing?: Timing) {
    if (this.state !== 'closed') return;
    this.#synchronize();
    super.reopen(by, timing);
  }

  /** Called when the head branch of this open pull request has moved. */
  follow(update: RefUpdate, timing?: Timing) {
    if (!update.new) return this.close(update.by, timing);
    const commits = { before: this.headOid, after: update.new };
    this.#synchronize();
    if (update.forced)
      this.record(update.by, { type: 'HeadRefForcePushedEvent', ...commits }, timing);
    else this.touch(timing);
  }

  #synchronize() {
    const head = this.#from.tip(this.head);
    if (!head) throw new Error(`${this.#from.fullName} has no branch ${this.head}`);
    this.headOid = head;
    this.baseOid = this.repository.tip(this.base) ?? this.baseOid;
    this.repository.bare.setRef(`refs/pull/${this.number}/head`, head);
  }
}
