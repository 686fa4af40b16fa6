import { connect, type ClientHttp2Stream } from 'node:http2';
import type { Duplex } from 'node:stream';
import { STDERR_CHARACTERS, type Run } from '../process/shell.js';
import { JobLost } from './executor.js';
import {
  MAX_CONNECTIONS,
  PATIENCE_MS,
  readFrames,
  SESSION_OPTIONS,
  sessionOver,
  watchForSilence,
  type Outcome,
  type RunRequest,
} from './link.js';

/** JSON takes up to six bytes for a character. */
const MAX_OUTCOME_BYTES = 7 * STDERR_CHARACTERS;
const CLOSED = 'its link closed';

/** For each port on the job's loopback, what takes the connections that are made to it. */
export type Routes = Map<number, (connection: Duplex) => void>;

export interface Link {
  run: Run;
  /** Where the runner listens for each route. Jobs that share a loopback cannot share a port. */
  ports: Map<number, number>;
}

/**
 * The worker's end of the link. It resolves once the runner is ready. A job can take its runner
 * over, so all that comes back is bounded and checked. To end the link, destroy `bytes`.
 */
export async function openLink(
  bytes: Duplex,
  routes: Routes,
  patienceMs = PATIENCE_MS,
): Promise<Link> {
  const options = { ...SESSION_OPTIONS, settings: { enablePush: false } };
  const session = sessionOver(bytes, (stream) =>
    connect('http://runner', { ...options, createConnection: () => stream }),
  );
  let lost: JobLost | undefined;
  const lose = (why: string) => {
    lost ??= new JobLost(`The job's runner was lost: ${why}.`);
    session.destroy();
    bytes.destroy();
    return lost;
  };
  for (const event of ['error', 'goaway', 'close']) session.on(event, () => lose(CLOSED));
  watchForSilence(session, patienceMs, () => lose('it stopped answering'));

  const request = (path: string) =>
    session.request({ ':method': 'POST', ':path': path }).on('error', () => {});

  /** One request waits for each port at a time, and none while the port is at its limit. */
  function carry(port: number, route: (connection: Duplex) => void): void {
    let open = 0;
    const accept = () => {
      if (session.destroyed || session.closed) return;
      const stream = request(`/accept/${port}`).once('response', () => {
        stream.once('close', () => open-- === MAX_CONNECTIONS && accept());
        if (++open < MAX_CONNECTIONS) accept();
        route(stream);
      });
    };
    accept();
  }

  const run: Run = async (command, { input, signal, onStdout }) => {
    if (lost || session.destroyed || session.closed) throw lose(CLOSED);
    const stream = request('/run');
    const asked: RunRequest = { command, input: Buffer.from(input ?? '').toString('base64') };
    stream.write(`${JSON.stringify(asked)}\n`);
    let deadline: NodeJS.Timeout | undefined;
    const stop = () => {
      stream.end();
      deadline = setTimeout(() => lose(`it did not stop ${command.argv[0]}`), patienceMs);
    };
    signal.addEventListener('abort', stop);
    const outcome = await readOutcome(stream, onStdout).catch(({ message }: Error) => message);
    signal.removeEventListener('abort', stop);
    clearTimeout(deadline);
    stream.end();
    if (typeof outcome === 'string') throw lose(outcome);
    if ('error' in outcome) throw new Error(outcome.error);
    return outcome;
  };

  const listening = await new Promise<string[]>((resolve, reject) => {
    const deadline = setTimeout(() => lose('it did not start'), patienceMs);
    request(`/listen/${[...routes.keys()].join()}`)
      .once('response', ({ ports }) => {
        clearTimeout(deadline);
        resolve(String(ports).split(','));
      })
      .once('close', () => reject(lost ?? new JobLost(`The job's runner was lost: ${CLOSED}.`)))
      .once('close', () => clearTimeout(deadline))
      .resume()
      .end();
  });
  routes.forEach((route, port) => carry(port, route));
  const ports = [...routes.keys()].map(
    (port, at) => [port, Number(listening[at]) || port] as const,
  );
  return { run, ports: new Map(ports) };
}

async function readOutcome(
  stream: ClientHttp2Stream,
  onStdout: (chunk: Buffer) => Promise<void>,
): Promise<Outcome> {
  // Destroying a stream resets it, and an HTTP/2 server hangs up on a client that resets many.
  const chunks = stream.iterator({ destroyOnReturn: false });
  const text = await readFrames(chunks, onStdout, MAX_OUTCOME_BYTES).catch((error: unknown) => {
    throw stream.destroyed ? new Error(CLOSED) : error;
  });
  if (text === '') throw new Error(CLOSED);
  const { error, exitCode, stderr, stopped } = Object(JSON.parse(text)) as Record<string, unknown>;
  if (typeof error === 'string') return { error };
  if ((exitCode === null || typeof exitCode === 'number') && typeof stderr === 'string') {
    return { exitCode, stderr: stderr.slice(-STDERR_CHARACTERS), stopped: stopped === true };
  }
  throw new Error('its answer had no exit code');
}
