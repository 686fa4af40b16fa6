import type { Exchange } from './http.js';

export interface SeenRequest extends Omit<Exchange, 'perform'> {
  method: string;
  /** With the query string. */
  path: string;
  /** A login, `app` for the App's JWT, or empty. */
  by: string;
}

export interface LoggedRequest extends SeenRequest {
  /** 0 until it is answered, and for a dropped connection. */
  status: number;
  charged: boolean;
  points: number;
  /** When it arrived, by the stand-in's clock. */
  at: number;
  durationMs: number;
  faulted: boolean;
}

export interface Fault {
  /** Answer with this error status. */
  status?: number;
  /** Close the connection without an answer. */
  drop?: boolean;
  /** Wait for this before going on. */
  hang?: Promise<unknown>;
  /** Let the request take effect before `status`, `drop` or `hang` strikes. */
  afterEffect?: boolean;
  /** Send the headers and half of the body, then close the connection. */
  cut?: boolean;
  /** Refuse this one request. For a limit that lasts, lower `settings.hourlyLimit`. */
  rateLimit?: 'primary' | 'secondary';
  /** Seconds until `rateLimit` says it lifts; 60 by default. */
  retryAfter?: number;
  before?: () => unknown;
  after?: () => unknown;
}

export type Interceptor = (request: SeenRequest) => Fault | undefined | void;

/** A whole route, a pattern for the route, or a predicate. */
export type Match = string | RegExp | ((request: SeenRequest) => boolean);

export class Faults {
  #interceptors = new Set<Interceptor>();

  /** Returns a function that removes the interceptor. */
  intercept = (interceptor: Interceptor) => {
    this.#interceptors.add(interceptor);
    return () => void this.#interceptors.delete(interceptor);
  };

  /** Assert on `fired`, or a mistyped route makes a test that injects nothing. */
  failOnce = (match: Match, how: Fault | number = 502) => {
    const outcome = { fired: false };
    const remove = this.intercept((request) => {
      if (!matches(match, request)) return undefined;
      remove();
      outcome.fired = true;
      return typeof how === 'number' ? { status: how } : how;
    });
    return outcome;
  };

  /** The first interceptor to choose a fault wins. */
  choose(request: SeenRequest) {
    for (const interceptor of this.#interceptors) {
      const fault = interceptor(request);
      if (fault) return fault;
    }
    return undefined;
  }
}

function matches(match: Match, request: SeenRequest) {
  if (typeof match === 'function') return match(request);
  return typeof match === 'string' ? request.route === match : match.test(request.route);
}
