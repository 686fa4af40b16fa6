import { readCommands } from '../text/commands.js';
import { visibleText } from '../text/visible.js';
import type { Posted } from '../core/posted.js';
import { STOP, type TaskNames } from '../core/settings.js';
import type { List, Page } from './graphql.js';
import { readMarker } from '../core/marker.js';
import type { Self } from './repository.js';
import type { Comment } from '../core/snapshot.js';
import { ACTOR, isBot, isSelf, type Actor, type Trusts } from './trust.js';

export interface CommentNode {
  id: string;
  fullDatabaseId: string;
  url: string;
  body: string;
  author: Actor;
  editor: Actor;
  createdAt: string;
  publishedAt: string | null;
  lastEditedAt: string | null;
}

export interface InlineNode extends CommentNode {
  state: string;
  path: string;
  line: number | null;
  originalLine: number | null;
  diffHunk: string;
  pullRequestReview: { id: string } | null;
}

export interface ThreadNode {
  id: string;
  isResolved: boolean;
  comments: Page<InlineNode>;
}

export const COMMENT = `id fullDatabaseId url body createdAt publishedAt lastEditedAt
  author ${ACTOR} editor ${ACTOR}`;

export const conversation = (on: string): List => ({ on, field: 'comments', select: COMMENT });

/** Sorts comments into ours, those of trusted people, and the rest, which go no further. */
export class Listener {
  readonly ours: (Posted & { commentId: number; body: string })[] = [];
  private readonly commands: string[];

  constructor(
    readonly self: Self,
    readonly trusts: Trusts,
    readonly tasks: readonly TaskNames[],
  ) {
    this.commands = [STOP, ...tasks.flatMap(({ command }) => command ?? [])];
  }

  async hearAll(nodes: CommentNode[]): Promise<Comment[]> {
    const comments: Comment[] = [];
    for (const node of nodes) {
      const comment = await this.hear(node);
      if (comment) comments.push(comment);
    }
    return comments;
  }

  async hear(node: CommentNode): Promise<Comment | undefined> {
    const marker = this.markerOf(node);
    if (marker)
      this.ours.push({ ...marker, commentId: Number(node.fullDatabaseId), body: node.body });
    if (marker || (this.self.bot && isSelf(node.author, this.self))) return undefined;
    if (!(await this.trusts(node.author))) return undefined;
    if (node.lastEditedAt && !(await this.trusts(node.editor))) return undefined;
    const body = visibleText(node.body);
    const { commands, hasProse } = readCommands(body, this.commands);
    return {
      id: node.id,
      author: node.author?.login ?? '',
      bot: isBot(node.author),
      body,
      url: node.url,
      at: publishedAt(node),
      commands,
      wantsAnswer: hasProse && !commands.includes(STOP),
    };
  }

  /** A trusted reply vouches for what came before it in the thread, as that stood. */
  async hearThread(nodes: InlineNode[], resolved: boolean): Promise<Comment[]> {
    const [first] = nodes;
    if (!first) return [];
    const comments: Comment[] = [];
    const trusted = new Set<InlineNode>();
    for (const [index, node] of nodes.entries()) {
      const comment = await this.hear(node);
      if (!comment) continue;
      trusted.add(node);
      const stood = (other: InlineNode) =>
        !comment.bot &&
        publishedAt(other) <= Date.parse(node.createdAt) &&
        (!other.lastEditedAt || Date.parse(other.lastEditedAt) < Date.parse(node.createdAt));
      const before = nodes.slice(0, index);
      const earlier = before
        .filter((other) => trusted.has(other) || this.isOursUnedited(other) || stood(other))
        .map(({ author, body }) => ({ author: author?.login ?? 'ghost', body: visibleText(body) }));
      comments.push({
        ...comment,
        // A reply does not reopen a thread, so one to us is heard even in a resolved thread.
        wantsAnswer: comment.wantsAnswer && (!resolved || before.some((it) => this.markerOf(it))),
        review: node.pullRequestReview?.id,
        thread: {
          replyTo: Number(first.fullDatabaseId),
          path: first.path,
          line: first.line ?? first.originalLine,
          hunk: first.diffHunk,
          earlier,
        },
      });
    }
    return comments;
  }

  private markerOf(node: CommentNode): Posted | undefined {
    return isSelf(node.author, this.self) ? readMarker(node.body) : undefined;
  }

  private isOursUnedited(node: CommentNode): boolean {
    return !node.lastEditedAt && this.markerOf(node) !== undefined;
  }
}

const publishedAt = (node: CommentNode) => Date.parse(node.publishedAt ?? node.createdAt);
