import type { Logger } from 'pino';
import { Probot, ProbotOctokit } from 'probot';
import type { HostSettings } from '../config/host.js';
import type { Secrets } from '../text/redact.js';
import { throttleOptions } from './rate-limits.js';
import { Transport } from './transport.js';

export interface ConnectionOptions {
  auth: HostSettings['auth'];
  apiUrl: string;
  log: Logger;
  secrets: Secrets;
  now: () => number;
  /** Ends every request that is under way. */
  signal: AbortSignal;
  /** The unit of waiting before a retry. */
  retryBaseMs?: number;
  /** Whether writes are a second apart, as GitHub asks. */
  spaceWrites?: boolean;
  /** Hears GitHub's words when it refuses the credentials, and undefined when a call succeeds. */
  onCredentials?: (refusal: string | undefined) => void;
}

interface Clients {
  app: ProbotOctokit;
  reader: ProbotOctokit;
  writer: ProbotOctokit;
}

const TOKEN_LIFE_MS = 3_600_000;
const RENEW_AFTER_MS = TOKEN_LIFE_MS - 60_000;

/** The way to GitHub for one installation, or with no installation for the App or the token. */
export class Connection {
  private readonly transport: Transport;
  private readonly anonymous: Transport;
  /** The reader's and the writer's, which the redaction already knows. */
  private tokens: string[] = [];
  private clients: Promise<Clients> | undefined;
  private connectedAt = -Infinity;

  constructor(
    private readonly options: ConnectionOptions,
    private readonly installationId?: number,
  ) {
    const connect = () =>
      new Transport(new URL(options.apiUrl).origin, options.now, options.signal);
    [this.transport, this.anonymous] = [connect(), connect()];
  }

  get pausedUntil(): number {
    return this.transport.pausedUntil;
  }

  /** Reads are retried, and never wait behind writes. */
  read<T>(call: (octokit: ProbotOctokit) => Promise<T>): Promise<T> {
    return this.use(({ reader }) => call(reader));
  }

  /** Writes are spaced, and never retried: one that failed may still have taken effect. */
  write<T>(call: (octokit: ProbotOctokit) => Promise<T>): Promise<T> {
    return this.use(({ writer }) => call(writer));
  }

  /** A GET with no token. It has a limit of its own, so that reaching it pauses nothing else. */
  async readAnonymously(path: string): Promise<{ status: number; data: unknown }> {
    const headers = { accept: 'application/vnd.github+json', 'user-agent': 'oompa' };
    const response = await this.anonymous.fetch(this.options.apiUrl + path, {
      method: 'GET',
      headers,
    });
    return { status: response.status, data: response.ok ? await response.json() : undefined };
  }

  /** A token for git. An App's is new, and good for this one repository. */
  async gitToken(repositoryId: number): Promise<string> {
    const { auth, secrets, now } = this.options;
    if (auth.kind === 'token') return auth.token;
    const { data } = await this.use(({ app }) =>
      app.rest.apps.createInstallationAccessToken({
        installation_id: this.installationId ?? 0,
        repository_ids: [repositoryId],
      }),
    );
    secrets.add(data.token, { expiresAt: now() + TOKEN_LIFE_MS });
    return data.token;
  }

  private async use<T>(call: (clients: Clients) => Promise<T>): Promise<T> {
    const { onCredentials } = this.options;
    try {
      const result = await this.withValidToken(call);
      onCredentials?.(undefined);
      return result;
    } catch (error) {
      if (statusOf(error) === 401) onCredentials?.(wordsOf(error));
      throw error;
    }
  }

  /** Probot keeps a token that GitHub has refused, so a 401 gets new clients and one more try. */
  private async withValidToken<T>(call: (clients: Clients) => Promise<T>): Promise<T> {
    // Probot ages its tokens by the system's clock. This ages them by `now`, like all else.
    if (this.options.now() - this.connectedAt > RENEW_AFTER_MS) this.clients = undefined;
    const clients = (this.clients ??= this.connect());
    try {
      return await call(await clients);
    } catch (error) {
      if (statusOf(error) !== 401) throw error;
      if (this.clients === clients) this.clients = undefined;
      return call(await (this.clients ??= this.connect()));
    }
  }

  private async connect(): Promise<Clients> {
    const { auth, apiUrl, log, now, retryBaseMs = 500, spaceWrites = true } = this.options;
    this.connectedAt = now();
    const retry = {
      retries: 2,
      retryAfterBaseValue: retryBaseMs,
      doNotRetry: [400, 401, 403, 404, 405, 409, 410, 422, 429, 451],
    };
    const signIn = (options: object, installationId?: number) =>
      new Probot({
        ...(auth.kind === 'app'
          ? { appId: auth.appId, privateKey: auth.privateKey }
          : { githubToken: auth.token }),
        baseUrl: apiUrl,
        log,
        request: { fetch: this.fetch },
        // Probot ignores these options unless they come from a function.
        Octokit: ProbotOctokit.defaults((given: object) => ({ ...given, ...options })),
      }).auth(installationId);
    const limits = { id: String(this.installationId), now, pauseUntil: this.transport.pauseUntil };
    // The plugin takes every GraphQL query for a write, so the reader must space nothing.
    const reading = { retry, throttle: throttleOptions({ ...limits, spaceWrites: false }) };
    const writing = {
      retry: { enabled: false },
      throttle: throttleOptions({ ...limits, spaceWrites }),
    };
    const [app, reader, writer] = await Promise.all([
      signIn(reading),
      signIn(reading, this.installationId),
      signIn(writing, this.installationId),
    ]);
    return { app, reader, writer };
  }

  private readonly fetch = (url: string, init: RequestInit) => {
    const headers = new Headers(init.headers);
    headers.set('x-github-api-version', '2022-11-28');
    const token = /^token (.+)/.exec(headers.get('authorization') ?? '')?.[1];
    if (token && this.installationId !== undefined && !this.tokens.includes(token)) {
      this.tokens = [token, ...this.tokens.slice(0, 1)];
      this.options.secrets.add(token, { expiresAt: this.options.now() + TOKEN_LIFE_MS });
    }
    // The one way out to GitHub, so the one place to keep secrets in.
    const body = typeof init.body === 'string' ? this.options.secrets.redact(init.body) : init.body;
    return this.transport.fetch(url, { ...init, headers, body });
  };
}

export function statusOf(error: unknown): number | undefined {
  return (error as { status?: number } | undefined)?.status;
}

/** What GitHub itself said, which Octokit adds to or replaces in the error's message. */
export function wordsOf(error: unknown): string {
  const { response, message } = error as Error & { response?: { data?: { message?: string } } };
  return response?.data?.message ?? message;
}

/** Turns GitHub's "there is no such thing" into undefined. Any other failure stays unknown. */
export async function unlessMissing<T>(call: Promise<T>): Promise<T | undefined> {
  try {
    return await call;
  } catch (error) {
    if (statusOf(error) === 404 || statusOf(error) === 410) return undefined;
    throw error;
  }
}

/** What to check, if this error from asking who we are means that the credentials are wrong. */
export function adviceIfRefused(error: unknown, auth: HostSettings['auth']): string | undefined {
  return statusOf(error) === 401 || statusOf(error) === 404 ? credentialsAdvice(auth) : undefined;
}

export function credentialsAdvice(auth: HostSettings['auth']): string {
  return auth.kind === 'app'
    ? "Check APP_ID, the private key, --github-api-url and this machine's clock."
    : 'Check GITHUB_TOKEN and --github-api-url.';
}
