import { LRUCache } from 'lru-cache';

const TIMEOUT_MS = 30_000;
const CACHE_BYTES = 24_000_000;
/** GitHub asks for at least a minute when it names no time. */
const DEFAULT_PAUSE_MS = 60_000;

interface Reply {
  status: number;
  headers: Headers;
  body: string;
}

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
      const reply = { status, headers, body: await response.text() };
      // GitHub's limit on new comments answers as if the request were invalid.
      if (status === 422 && /submitted too quickly/.test(reply.body)) reply.status = 429;
      this.pausedUntil = Math.max(this.pausedUntil, limitedUntil(reply, this.now()));
      // Octokit would hand on malformed JSON as a string.
      if (response.ok && status !== 204) JSON.parse(reply.body);
      return reply;
    } finally {
      clearTimeout(timer);
      this.signal.removeEventListener('abort', abort);
    }
  }
}

function limitedUntil({ status, headers, body }: Reply, now: number): number {
  const exhausted = headers.get('x-ratelimit-remaining') === '0';
  const limited =
    status === 429 ||
    (status === 403 && (exhausted || headers.has('retry-after') || /rate limit/i.test(body))) ||
    // GraphQL answers 200. Inside anyone's text the quotes would be escaped.
    (status === 200 && /"type":\s*"RATE_LIMIT(ED)?"/.test(body));
  if (!limited) return 0;
  const retryAfter = Number(headers.get('retry-after'));
  if (retryAfter > 0) return now + retryAfter * 1000;
  const reset = Number(headers.get('x-ratelimit-reset')) * 1000;
  return exhausted && reset > now ? reset : now + DEFAULT_PAUSE_MS;
}
