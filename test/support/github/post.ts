import type { Conversation } from './conversation.js';

export interface Timing {
  /** Stamp the action with the second of the one before it. */
  sameSecond?: boolean;
}

export interface Edit {
  by: string;
  at: string;
  /** When it will show in the list of edits. */
  listedAt: number;
}

/** Something a person wrote under an issue or pull request. */
export abstract class Post {
  readonly id: number;
  readonly nodeId: string;
  readonly author: string;
  readonly createdAt: string;
  readonly edits: Edit[] = [];
  readonly reactions: { by: string; content: string }[] = [];
  body: string;
  listedAt: number;
  #conversation: Conversation;

  constructor(prefix: string, conversation: Conversation, by: string, body: string, at: string) {
    const { world } = conversation;
    this.#conversation = conversation;
    this.id = world.nextLargeId();
    this.nodeId = `${prefix}_${this.id}`;
    this.author = world.account(by).login;
    this.body = body;
    this.createdAt = at;
    this.listedAt = world.listingTime();
    world.nodes.set(this.nodeId, this);
  }

  abstract get url(): string;

  get conversation() {
    return this.#conversation;
  }

  /** Leaves the conversation's `updatedAt` alone, since nothing promises that it moves. */
  edit(by: string, body: string, timing?: Timing) {
    this.body = body;
    const listedAt = this.conversation.world.listingTime();
    this.edits.push({ by, at: this.conversation.stamp(timing), listedAt });
  }

  /** `content` is spelled as in GraphQL: EYES, THUMBS_UP. */
  react(by: string, content: string) {
    if (this.reactions.some((each) => each.by === by && each.content === content)) return;
    this.reactions.push({ by, content });
  }
}

export class Comment extends Post {
  get url() {
    return `${this.conversation.url}#issuecomment-${this.id}`;
  }

  delete() {
    const { comments, world } = this.conversation;
    if (world.nodes.delete(this.nodeId)) comments.splice(comments.indexOf(this), 1);
  }
}
