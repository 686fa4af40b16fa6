import type { ThrottlingOptions } from '@octokit/plugin-throttling';

/** GitHub asks for at least a minute when it names no time. */
const DEFAULT_PAUSE_MS = 60_000;

/** Stands in for one of the plugin's queues, and starts each job at once. */
const NO_QUEUE = {
  key: () => ({
    schedule: (_: object, job: (...args: unknown[]) => unknown, ...args: unknown[]) => job(...args),
  }),
};

interface Throttling {
  /** Writes with the same id share a queue. */
  id: string;
  spaceWrites: boolean;
  now: () => number;
  pauseUntil: (time: number) => void;
}

/** Options for plugin-throttling, which recognises a limit, works out the wait and spaces writes. */
export function throttleOptions({ id, spaceWrites, now, pauseUntil }: Throttling) {
  // A handler that returned true would have the plugin hold the call, for up to an hour.
  const handlers: ThrottlingOptions = {
    onSecondaryRateLimit: (seconds) => pauseUntil(now() + seconds * 1000),
    onRateLimit(seconds) {
      // The plugin counts from the system's clock, and gives 0 if the reset is past or missing.
      const reset = (Math.floor(Date.now() / 1000) + seconds) * 1000;
      pauseUntil(seconds > 0 && reset > now() ? reset : now() + DEFAULT_PAUSE_MS);
    },
  };
  return {
    ...handlers,
    enabled: true,
    id,
    // Each queue adds milliseconds to a request, and the worker already bounds how many it sends.
    ...{ global: NO_QUEUE, auth: NO_QUEUE, notifications: NO_QUEUE },
    ...(!spaceWrites && { write: NO_QUEUE }),
  };
}

export interface Reply {
  status: number;
  headers: Headers;
  body: string;
}

/** Rewords the limits that the plugin would miss as a 429 that it knows. */
export function rewordLimit(url: string, reply: Reply): Reply {
  if (!isMissedLimit(url, reply)) return reply;
  const headers = new Headers(reply.headers);
  headers.set('content-type', 'application/json');
  const kind = headers.get('x-ratelimit-remaining') === '0' ? 'primary' : 'secondary';
  const message = `GitHub's ${kind} rate limit was reached: ${reply.body.slice(0, 300)}`;
  return { status: 429, headers, body: JSON.stringify({ message }) };
}

function isMissedLimit(url: string, { status, headers, body }: Reply): boolean {
  // The limit on new comments answers as if the request were invalid.
  if (status === 422) return /submitted too quickly/.test(body);
  // The plugin goes by the words "secondary rate", which a proxy's answer lacks.
  if (status === 429 || (status === 403 && headers.has('retry-after'))) {
    return !/secondary rate/i.test(body);
  }
  // In GraphQL it knows one of the two spellings, and not Enterprise Server's address.
  // Inside anyone's text the quotes would be escaped.
  const type = status === 200 && /"type":\s*"(RATE_LIMIT(?:ED)?)"/.exec(body)?.[1];
  return type === 'RATE_LIMIT' || (type === 'RATE_LIMITED' && url.endsWith('/api/graphql'));
}
