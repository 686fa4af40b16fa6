import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import type { Provider } from '../config/host.js';
import { Pass } from './pass.js';
import { asksProviderToFetch } from './provider-fetch.js';
import { relay, type Admitted } from './relay.js';
import type { Credential } from './google-credential.js';
import { providerEnv, routeFor } from './routes.js';

export { googleCredential, type Credential } from './google-credential.js';
export type { Pass } from './pass.js';

/** The provider's own limit. */
const MAX_REQUEST_MB = 32;
/** For one run. It bounds the worker's memory, and what can be spent before the meter knows. */
const MAX_OPEN_REQUESTS = 4;
const CREDENTIAL_ADVICE =
  'Run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS to the key ' +
  'of a service account that has roles/aiplatform.user.';

export interface ForwarderOptions {
  provider: Provider;
  /** Asked only for Vertex, and not with `skipAuth`. */
  credential: Credential;
}

export interface Forwarder {
  port: number;
  /** Lets one run use the model until its pass ends. `env` points the CLI here. */
  admit(budgetUsd?: number): { pass: Pass; env: Record<string, string> };
  close(): Promise<void>;
}

class Refusal extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** Stands between the agent and the model, so that the real credential stays with the worker. */
export async function startForwarder(options: ForwarderOptions): Promise<Forwarder> {
  const passes = new Map<string, Pass>();
  const server = createServer((request, response) => {
    const { authorization, 'x-api-key': key } = request.headers;
    const pass = passes.get(authorization?.replace(/^Bearer /, '') ?? String(key));
    forward(options, pass, request, response).catch((error: unknown) => refuse(response, error));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;

  return {
    port,
    admit(budgetUsd) {
      const pass = new Pass(budgetUsd);
      passes.set(pass.token, pass);
      pass.signal.addEventListener('abort', () => passes.delete(pass.token));
      return { pass, env: providerEnv(options.provider, `http://127.0.0.1:${port}`, pass.token) };
    },
    async close() {
      passes.forEach((pass) => pass.end());
      await new Promise((resolve) => server.close(resolve).closeAllConnections());
    },
  };
}

async function forward(
  options: ForwarderOptions,
  pass: Pass | undefined,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  if (!pass) throw new Refusal(403, 'This token is unknown, or its run has ended.');
  const { method, url = '', headers } = request;
  const route = method === 'POST' && routeFor(options.provider, url);
  if (!route) throw new Refusal(403, `${method} ${url} is not one of the model's routes.`);
  if (!headers['content-length']) throw new Refusal(411, 'A request must state its length.');
  if (Number(headers['content-length']) > MAX_REQUEST_MB * 1e6) {
    throw new Refusal(413, `The request is larger than ${MAX_REQUEST_MB} MB.`);
  }
  if (pass.openRequests >= MAX_OPEN_REQUESTS) {
    throw new Refusal(429, `A run may have ${MAX_OPEN_REQUESTS} requests open at once.`);
  }

  const signal = lifetimeOf(response, pass);
  const body = await buffer(request);
  if (asksProviderToFetch(body)) {
    throw new Refusal(403, 'A request must be JSON, and may not have the provider fetch anything.');
  }
  const secret = await secretFor(options).catch((error: Error) => {
    pass.fault = `Could not get a Google credential: ${error.message}\n${CREDENTIAL_ADVICE}`;
    throw new Refusal(403, 'The worker has no credential for the model.');
  });
  pass.fault = undefined;
  if (!route.free && !pass.mayBegin()) {
    // Claude Code stops at its budget by itself, unless others in the job have spent some of it.
    response.once('close', () => pass.end());
    throw new Refusal(402, "This run's budget is spent.");
  }
  await relay({ pass, route, headers, body, secret, signal }, response).catch((error: Error) => {
    throw new Refusal(502, `No answer from ${route.url.host}: ${error.message}`);
  });
}

/** Counts a request as open, and gives a signal for when its caller leaves or its pass ends. */
function lifetimeOf(response: ServerResponse, pass: Pass): AbortSignal {
  const controller = new AbortController();
  const cut = () => {
    controller.abort();
    response.destroy();
  };
  pass.openRequests++;
  pass.signal.addEventListener('abort', cut);
  response.once('close', () => {
    pass.openRequests--;
    pass.signal.removeEventListener('abort', cut);
    if (!response.writableFinished) controller.abort();
  });
  return controller.signal;
}

async function secretFor({ provider, credential }: ForwarderOptions): Promise<Admitted['secret']> {
  if (provider.kind === 'anthropic') {
    return { value: provider.apiKey, header: { 'x-api-key': provider.apiKey } };
  }
  if (provider.skipAuth) return undefined;
  const value = await credential();
  return { value, header: { authorization: `Bearer ${value}` } };
}

/** Answers in the shape of the provider's own errors, which the CLI knows how to report. */
function refuse(response: ServerResponse, error: unknown): void {
  if (response.headersSent || !(error instanceof Refusal)) return void response.destroy();
  const body = { type: 'error', error: { type: 'api_error', message: error.message } };
  response
    .writeHead(error.status, { 'content-type': 'application/json' })
    .end(JSON.stringify(body));
}
