// What the worker and a job's runner agree on. They speak HTTP/2 over one byte stream, which gives
// them streams, flow control and pings. The worker is the client, and makes three kinds of request:
//
//   /listen/4000,61080   The runner listens on these loopback ports, or on the next that is free, and
//                        then names them in its answer's `ports` header.
//   /accept/4000         Answered when a program connects to that port. It then carries the connection.
//   /run                 The body is one line of JSON, and ending it asks the command to stop. The answer
//                        is stdout in frames, then an empty frame, then an `Outcome` as JSON.
import type { Http2Session } from 'node:http2';
import { Duplex } from 'node:stream';
import type { Command } from '../process/command.js';
import type { Ended } from '../process/shell.js';

export interface RunRequest {
  command: Command;
  /** In base64. */
  input: string;
}

export type Outcome = Ended | { error: string };

/** For each port, so that a job cannot use up the worker's file descriptors. */
export const MAX_CONNECTIONS = 512;
/** How long either end waits for the other before it gives the job up. */
export const PATIENCE_MS = 60_000;
const PINGS = 6;
const LENGTH_BYTES = 4;

/** Flow control bounds what comes in. Node also counts what waits to go out, such as a large stdin. */
export const SESSION_OPTIONS = { maxSessionMemory: 1024 };

/**
 * Opens a session that ends when `bytes` does. If a stream that is no socket fails or closes under
 * a busy session, Node can hang or crash on an assertion. So it gets one that never does either.
 */
export function sessionOver<Session extends Http2Session>(
  bytes: Duplex,
  open: (stream: Duplex) => Session,
): Session {
  let writing: (() => void) | undefined;
  const written = () => {
    const done = writing;
    writing = undefined;
    done?.();
  };
  const steady = new Duplex({
    read: () => void bytes.resume(),
    write(chunk: Buffer, _encoding, done) {
      if (bytes.destroyed) return done();
      writing = done;
      bytes.write(chunk, written);
    },
  });
  const session = open(steady);
  const end = () => {
    session.destroy();
    bytes.destroy();
    written();
  };
  bytes.on('data', (chunk: Buffer) => steady.push(chunk) || bytes.pause());
  bytes.on('end', end).on('error', end).on('close', end);
  return session;
}

export function frame(chunk: Buffer): Buffer {
  const length = Buffer.alloc(LENGTH_BYTES);
  length.writeUInt32BE(chunk.length);
  return Buffer.concat([length, chunk]);
}

/** Passes on the frames' content as it arrives, and returns what follows the empty frame. */
export async function readFrames(
  answer: AsyncIterable<Buffer>,
  take: (chunk: Buffer) => Promise<void>,
  maxRestBytes: number,
): Promise<string> {
  let unread: Buffer = Buffer.alloc(0);
  let due = 0;
  let framed = true;
  for await (const chunk of answer) {
    unread = Buffer.concat([unread, chunk]);
    while (framed && unread.length >= (due > 0 ? 1 : LENGTH_BYTES)) {
      if (due === 0) {
        due = unread.readUInt32BE();
        framed = due > 0;
        unread = unread.subarray(LENGTH_BYTES);
      } else {
        const content = unread.subarray(0, due);
        due -= content.length;
        unread = unread.subarray(content.length);
        await take(content);
      }
    }
    if (unread.length > maxRestBytes) throw new Error('its answer was too long');
  }
  return framed ? '' : unread.toString();
}

/**
 * A stream to another machine can stay open long after that machine has gone, so only an answered
 * ping shows life. Pings are counted, not timed, so that a laptop's sleep loses no job.
 */
export function watchForSilence(session: Http2Session, patienceMs: number, giveUp: () => void) {
  let unanswered = 0;
  const timer = setInterval(() => {
    if (session.destroyed) return clearInterval(timer);
    if (++unanswered > PINGS) return giveUp();
    session.ping((error) => (unanswered = error ? unanswered : 0));
  }, patienceMs / PINGS).unref();
}

/** Joins two connections. Either may end its half first, and when one closes, so does the other. */
export function splice(a: Duplex, b: Duplex): void {
  const lead = (from: Duplex, to: Duplex) =>
    from
      .on('error', () => {})
      .on('close', () => to.end(() => to.destroy()))
      .pipe(to);
  lead(a, b);
  lead(b, a);
}
