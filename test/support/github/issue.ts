import { Conversation, type Opening } from './conversation.js';
import type { Repository } from './repository.js';

export class Issue extends Conversation {
  movedTo?: Issue;

  constructor(repository: Repository, opening: Opening) {
    super('I', repository, opening);
  }

  get url() {
    return `${this.repository.url}/issues/${this.number}`;
  }

  delete() {
    for (const node of [this, ...this.comments]) this.world.nodes.delete(node.nodeId);
  }

  /** Returns the issue in its new home, where it has new ids and no labels. */
  transfer(to: Repository) {
    this.movedTo = to.openIssue({ by: this.author, title: this.title, body: this.body });
    for (const { author, body } of this.comments) this.movedTo.comment(author, body);
    this.delete();
    return this.movedTo;
  }
}
