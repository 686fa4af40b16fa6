import { once } from 'node:events';
import { performServerHandshake, type ServerHttp2Stream } from 'node:http2';
import { createServer, type Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import { run } from '../../process/run.js';
import {
  frame,
  MAX_CONNECTIONS,
  PATIENCE_MS,
  SESSION_OPTIONS,
  sessionOver,
  splice,
  watchForSilence,
  type Outcome,
  type RunRequest,
} from '../link.js';

/** The runner's end of the link. It resolves when the link has closed and no command is left. */
export async function serve(bytes: Duplex, patienceMs = PATIENCE_MS): Promise<void> {
  const session = sessionOver(bytes, (stream) => performServerHandshake(stream, SESSION_OPTIONS));
  const ports = new Map<string, (stream: ServerHttp2Stream) => void>();
  const commands = new Set<Promise<void>>();

  session.on('stream', (stream, headers) => {
    stream.on('error', () => {});
    const [, verb, argument = ''] = (headers[':path'] ?? '').split('/');
    if (verb === 'accept') ports.get(argument)?.(stream);
    if (verb === 'listen') {
      const open = async (asked: string) => {
        const { port, accept } = await listen(Number(asked));
        ports.set(asked, accept);
        return port;
      };
      // If it cannot listen, the error ends the runner, and the worker reports it.
      void Promise.all((argument.match(/\d+/g) ?? []).map(open)).then((opened) =>
        stream.resume().respond({ ports: opened.join() }, { endStream: true }),
      );
    }
    if (verb === 'run') {
      const command = runFor(stream).finally(() => commands.delete(command));
      commands.add(command);
    }
  });
  watchForSilence(session, patienceMs, () => bytes.destroy());
  await new Promise((resolve) => session.on('error', resolve).on('close', resolve));
  await Promise.all(commands);
}

async function runFor(stream: ServerHttp2Stream): Promise<void> {
  const stopping = new AbortController();
  const { signal } = stopping;
  stream.on('end', () => stopping.abort()).on('close', () => stopping.abort());
  stream.respond();
  const line = await new Promise<string | undefined>((resolve) => {
    let text = '';
    signal.addEventListener('abort', () => resolve(undefined));
    stream.setEncoding('utf8').on('data', (chunk: string) => {
      text += chunk;
      if (chunk.endsWith('\n')) resolve(text);
    });
  });

  const onStdout = (chunk: Buffer) =>
    new Promise<void>((resolve) => stream.write(frame(chunk), () => resolve()));
  let outcome: Outcome = { exitCode: null, stderr: '', stopped: true };
  if (line !== undefined && !signal.aborted) {
    const { command, input: encoded } = JSON.parse(line) as RunRequest;
    const input = encoded ? Buffer.from(encoded, 'base64') : undefined;
    outcome = await run(command, { input, signal, onStdout }).catch(({ message }: Error) => ({
      error: message,
    }));
  }
  stream.end(Buffer.concat([frame(Buffer.alloc(0)), Buffer.from(JSON.stringify(outcome))]));
}

/** `accept` pairs each of the worker's requests with the next connection to the port. */
async function listen(asked: number) {
  const sockets: Socket[] = [];
  const streams: ServerHttp2Stream[] = [];
  const pair = () => {
    const [socket, stream] = [sockets[0], streams[0]];
    if (!socket || !stream || stream.destroyed) return;
    sockets.shift();
    streams.shift();
    stream.respond();
    splice(socket, stream);
  };
  const options = { allowHalfOpen: true, noDelay: true, pauseOnConnect: true };
  const server = createServer(options, (socket) => {
    sockets.push(socket);
    pair();
  });
  server.maxConnections = MAX_CONNECTIONS;
  const accept = (stream: ServerHttp2Stream) => {
    streams.push(stream);
    pair();
  };
  for (let port = asked; ; port++) {
    try {
      await once(server.listen(port, '127.0.0.1').unref(), 'listening');
      return { port, accept };
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EADDRINUSE') throw error;
    }
  }
}
