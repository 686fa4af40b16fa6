import { LRUCache } from 'lru-cache';
import { rewordLimit, type Reply } from './rate-limits.js';

const TIMEOUT_MS = 30_000;
const CACHE_BYTES = 24_000_000;

/**
 * The `fetch` under one installation's Octokit. It times out, reads whole bodies (Octokit takes a
 * cut-off one for success), asks conditionally, and sends nothing while GitHub says to wait.
 */
export class Transport {
  pausedUntil = 0;
  private readonly cache = new LRUCache<string, Reply>({
    maxSize: CACHE_BYTES,
    sizeCalculation: ({ body }) => body.length + 1000,
  });

  constructor(
    private readonly origin: string,
    private readonly now: () => number,
    private readonly signal: AbortSignal,
  ) {}

  readonly pauseUntil = (time: number): void => {
    this.pausedUntil = Math.max(this.pausedUntil, time);
  };

  readonly fetch = async (url: string, init: RequestInit = {}): Promise<Response> => {
    if (new URL(url).origin !== this.origin) throw new Error(`Refused to call ${url}`);
    if (this.now() < this.pausedUntil) {
      throw new Error(
        `GitHub's rate limit holds until ${new Date(this.pausedUntil).toISOString()}`,
      );
    }
    const reply = init.method === 'GET' ? await this.get(url, init) : await this.send(url, init);
    // Octokit reads `url`, which a constructed response lacks.
    return Object.defineProperty(new Response(reply.body || null, reply), 'url', { value: url });
  };

  private async get(url: string, init: RequestInit): Promise<Reply> {
    const cached = this.cache.get(url);
    const headers = new Headers(init.headers);
    const etag = cached?.headers.get('etag');
    if (etag) headers.set('if-none-match', etag);
    const reply = await this.exchange(url, { ...init, headers });
    if (reply.status === 304 && cached) return cached;
    if (reply.status === 200 && reply.headers.has('etag')) this.cache.set(url, reply);
    return reply;
  }

  /** Following a redirect would turn the write into a read that looks like success. */
  private send(url: string, init: RequestInit): Promise<Reply> {
    return this.exchange(url, { ...init, redirect: 'error' });
  }

  private async exchange(url: string, init: RequestInit): Promise<Reply> {
    // Not AbortSignal.any, which leaks on a signal that lives for months.
    const request = new AbortController();
    const abort = () =>
      request.abort(this.signal.reason ?? new Error('GitHub did not answer in time'));
    const timer = setTimeout(abort, TIMEOUT_MS);
    this.signal.addEventListener('abort', abort);
    try {
      this.signal.throwIfAborted();
      const response = await fetch(url, { ...init, signal: request.signal });
      const { status, headers } = response;
      const body = await response.text();
      // Octokit would hand on malformed JSON as a string.
      if (response.ok && status !== 204) JSON.parse(body);
      return rewordLimit(url, { status, headers, body });
    } finally {
      clearTimeout(timer);
      this.signal.removeEventListener('abort', abort);
    }
  }
}
