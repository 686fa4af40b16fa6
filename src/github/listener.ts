import { readMarker } from '../core/marker.js';
import { isQuestion, type Posted } from '../core/posted.js';
import { STOP, type TaskNames } from '../core/settings.js';
import type { Comment, Thread } from '../core/snapshot.js';
import type { Texts } from '../text/texts.js';
import { MENTION } from '../text/triggers.js';
import { publishedAt, type CommentNode, type InlineNode, type ThreadNode } from './comments.js';
import type { Self } from './repository.js';
import { isBot, isSelf, type Actor } from './trust.js';

/** How many of the posts before a reply go into the prompt, besides the first of the thread. */
const MAX_EARLIER = 50;

export interface ListenerParts {
  self: Self;
  tasks: readonly TaskNames[];
  texts: Texts;
  /** Ordinary accounts that count as bots, in lower case. */
  bots: string[];
  /** `post` is the comment that the actor wrote, if that is why it asks. */
  trusts: (actor: Actor, post?: CommentNode) => Promise<boolean>;
  /** Whether `trusts` has already said no. */
  isDistrusted: (actor: Actor) => boolean;
}

/** Sorts comments into ours, those of trusted people, and the rest, which go no further. */
export class Listener {
  readonly self: Self;
  readonly tasks: readonly TaskNames[];
  readonly texts: Texts;
  readonly trusts: ListenerParts['trusts'];
  private readonly posts = new Map<string, Posted & { commentId: number; body: string }>();

  constructor(private readonly parts: ListenerParts) {
    ({ self: this.self, tasks: this.tasks, texts: this.texts, trusts: this.trusts } = parts);
  }

  /** What Oompa has posted, of all that has been heard so far. */
  get ours() {
    return [...this.posts.values()];
  }

  /** Whether its author is Oompa or may steer. */
  async heeds(node: CommentNode): Promise<boolean> {
    return isSelf(node.author, this.self) || this.trusts(node.author, node);
  }

  /** `asked` is whether a question of ours comes before them all, as in a handoff's note. */
  async hearAll(nodes: CommentNode[], asked = false): Promise<Comment[]> {
    const comments: Comment[] = [];
    let invited = asked;
    for (const node of nodes) {
      if (this.isKnownStranger(node)) continue;
      const comment = await this.hear(node, invited);
      if (comment) comments.push(comment);
      if (this.posts.has(node.id) && !this.isStatus(node)) invited ||= isQuestion(node.body);
      else if (comment?.wantsAnswer) invited = false;
    }
    return comments;
  }

  /** `invited` is whether something has been proposed, so that a mere "OK" asks for it. */
  async hear(node: CommentNode, invited = false): Promise<Comment | undefined> {
    const marker = this.markerOf(node);
    if (marker) {
      this.posts.set(node.id, {
        ...marker,
        commentId: Number(node.fullDatabaseId),
        body: node.body,
      });
    }
    if (marker || (this.self.bot && isSelf(node.author, this.self))) return undefined;
    if (!(await this.trusts(node.author, node))) return undefined;
    if (node.lastEditedAt && !(await this.trusts(node.editor))) return undefined;
    const author = node.author?.login ?? '';
    const { body, commands, says } = await this.texts.read(node);
    return {
      id: node.id,
      author,
      bot: isBot(node.author) || this.parts.bots.includes(author.toLowerCase()),
      body,
      url: node.url,
      at: publishedAt(node),
      commands,
      wantsAnswer: (says === 'more' || (says === 'yes' && invited)) && !commands.includes(STOP),
    };
  }

  /** A trusted reply vouches for what came before it in the thread, as that stood. */
  async hearThread({ id, isResolved }: ThreadNode, nodes: InlineNode[]): Promise<Comment[]> {
    const [first] = nodes;
    if (!first || nodes.every((node) => this.isKnownStranger(node))) return [];
    const comments: Comment[] = [];
    const trusted = new Set<InlineNode>();
    let [weSpoke, invited] = [false, false];
    for (const [index, node] of nodes.entries()) {
      const comment = await this.hear(node, invited);
      const isOurs = this.posts.has(node.id);
      weSpoke ||= isOurs;
      // To agree with a stranger's remark is to ask for what it says.
      if (isOurs) invited = isQuestion(node.body);
      else if (comment) invited &&= !comment.wantsAnswer;
      else invited ||= !weSpoke;
      if (!comment) continue;
      trusted.add(node);
      const review = node.pullRequestReview;
      if (review?.state === 'DISMISSED') continue;

      // A reply does not reopen a thread, so one to us is heard even in a resolved thread.
      const wantsAnswer =
        comment.wantsAnswer && (!isResolved || weSpoke || this.isNamedIn(comment));
      const stood = (other: InlineNode) =>
        !comment.bot &&
        publishedAt(other) <= Date.parse(node.createdAt) &&
        (!other.lastEditedAt || Date.parse(other.lastEditedAt) < Date.parse(node.createdAt));
      const before =
        index > 0 ? [first, ...nodes.slice(Math.max(1, index - MAX_EARLIER), index)] : [];
      const earlier = [];
      for (const other of wantsAnswer ? before : []) {
        const isOursUnedited = this.posts.has(other.id) && !other.lastEditedAt;
        if (!trusted.has(other) && !isOursUnedited && !stood(other)) continue;
        earlier.push({
          author: other.author?.login ?? 'ghost',
          body: (await this.texts.read(other)).body,
        });
      }
      const thread = { id, ...placeOf(first), earlier };
      comments.push({
        ...comment,
        wantsAnswer,
        unresolved: !isResolved,
        review: review?.id,
        thread,
      });
    }
    return comments;
  }

  /** Whoever names Oompa wants to be heard, even in an approval or a resolved thread. */
  isNamedIn({ body }: Comment): boolean {
    const names = ['@oompa', ...(this.self.bot ? [`@${this.self.login.toLowerCase()}`] : [])];
    return (body.toLowerCase().match(MENTION) ?? []).some((mention) => names.includes(mention));
  }

  /** Most of a long discussion can be passed over without waiting for anything. */
  private isKnownStranger(node: CommentNode): boolean {
    return !isSelf(node.author, this.self) && this.parts.isDistrusted(node.author);
  }

  private markerOf(node: CommentNode): Posted | undefined {
    return isSelf(node.author, this.self) ? readMarker(node.body) : undefined;
  }

  private isStatus(node: CommentNode): boolean {
    return isStatusKey(this.posts.get(node.id)?.key ?? '');
  }
}

export const isStatusKey = (key: string) => key.split(':')[1] === 'status';

/** GitHub gives an outdated comment no `line`, or one that is no longer where the code was. */
function placeOf(first: InlineNode): Omit<Thread, 'id' | 'earlier'> {
  const outdated = first.outdated || (first.line === null && first.originalLine !== null);
  const [start, end] = outdated
    ? [first.originalStartLine, first.originalLine]
    : [first.startLine, first.line];
  return {
    replyTo: Number(first.fullDatabaseId),
    path: first.path,
    lines: end === null ? undefined : [start ?? end, end],
    outdated,
    hunk: first.diffHunk,
  };
}
