import { hash } from 'node:crypto';
import { setImmediate } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import { readCommands, type Names, type Said } from '../text/commands.js';
import { visibleText } from '../text/visible.js';

const MAX_CHARACTERS = 16_000_000;

interface Written {
  body: string;
}

interface Parsed {
  body: string;
  said?: Said;
}

/** Parses each text once, however often it is read, and lets other work in between two of them. */
export class Texts {
  private readonly byDigest = new LRUCache<string, Promise<Parsed>>({ maxSize: MAX_CHARACTERS });
  /** Spares the digest of what is remembered from one read to the next. */
  private readonly byNode = new WeakMap<Written, Promise<Parsed>>();

  private turn = Promise.resolve();

  /** As a reader sees it. */
  async visible(node: Written): Promise<string> {
    return (await this.parsed(node)).body;
  }

  /** `names` must be the same at every call. */
  async comment(node: Written, names: Names): Promise<Said & { body: string }> {
    const parsed = await this.parsed(node);
    // Mostly the visible text is the whole text, whose tree the parser still has.
    if (parsed.body !== node.body && !parsed.said) await this.nextTurn();
    parsed.said ??= readCommands(parsed.body, names);
    return { body: parsed.body, ...parsed.said };
  }

  /** A turn of the event loop to itself, even when several items are read at once. */
  private nextTurn(): Promise<void> {
    return (this.turn = this.turn.then(() => setImmediate()));
  }

  private parsed(node: Written): Promise<Parsed> {
    const known = this.byNode.get(node);
    if (known) return known;
    const digest = hash('sha256', node.body, 'base64');
    const parsed =
      this.byDigest.get(digest) ?? this.nextTurn().then(() => ({ body: visibleText(node.body) }));
    this.byDigest.set(digest, parsed, { size: node.body.length + 200 });
    this.byNode.set(node, parsed);
    return parsed;
  }
}
