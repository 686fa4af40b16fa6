import { hash } from 'node:crypto';
import { once } from 'node:events';
import { setImmediate } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';
import { LRUCache } from 'lru-cache';
import PQueue from 'p-queue';
import type { Names } from './commands.js';
import { parseMarkdown } from './markdown.js';
import { readText, type ReadText } from './read-text.js';

const REMEMBERED_CHARACTERS = 24_000_000;
/** A longer text is not even tried in the worker's own thread. */
const SHORT_CHARACTERS = 4000;
const IDLE_MS = 5000;

/**
 * Reads the texts that come from GitHub, each once, however often it comes. Markdown is slow to
 * parse, so other work gets in between two short texts, and long ones go to another thread.
 */
export class Texts {
  private readonly byDigest = new LRUCache<string, Promise<ReadText>>({
    maxSize: REMEMBERED_CHARACTERS,
  });
  /** Spares the digest of what is remembered from one read of an item to the next. */
  private readonly byPost = new WeakMap<object, Promise<ReadText>>();
  private readonly short = new PQueue({ concurrency: 1 });
  private readonly long = new PQueue({ concurrency: 1 });
  private thread?: Worker;
  private idle?: NodeJS.Timeout;

  constructor(private readonly names: Names) {}

  read(post: { body: string }): Promise<ReadText> {
    const known = this.byPost.get(post);
    if (known) return known;
    const digest = hash('sha256', post.body, 'base64');
    const text = this.byDigest.get(digest) ?? this.parse(post.body);
    this.byDigest.set(digest, text, { size: post.body.length + 500 });
    this.byPost.set(post, text);
    return text;
  }

  private async parse(markdown: string): Promise<ReadText> {
    const quick = await this.short.add(async () => {
      await setImmediate();
      const isQuick = markdown.length <= SHORT_CHARACTERS && parseMarkdown(markdown);
      return isQuick && readText(markdown, this.names, 'brief');
    });
    return quick || this.long.add(() => this.inThread(markdown));
  }

  private async inThread(markdown: string): Promise<ReadText> {
    const { names } = this;
    clearTimeout(this.idle);
    try {
      this.thread ??= new Worker(new URL('./text-thread.js', import.meta.url));
      this.thread.ref();
      this.thread.postMessage({ markdown, names });
      const [text] = (await once(this.thread, 'message')) as [ReadText];
      this.thread.unref();
      // It takes memory, and long texts are rare.
      this.idle = setTimeout(() => this.endThread(), IDLE_MS).unref();
      return text;
    } catch {
      // A host may have no room for another thread. Slow is better than deaf.
      this.endThread();
      return readText(markdown, names, 'thorough');
    }
  }

  private endThread(): void {
    void this.thread?.terminate();
    this.thread = undefined;
  }
}
