import type { Command, Shell } from './command.js';
import { Tail } from './tail.js';

const MAX_STDOUT_MB = 64;
export const STDERR_CHARACTERS = 64_000;

export interface Streams {
  input?: string | Buffer;
  /** Asks the command to stop. It has not fired yet. */
  signal: AbortSignal;
  /** Resolves when the reader is ready for more, and never rejects. */
  onStdout: (chunk: Buffer) => Promise<void>;
}

export interface Ended {
  exitCode: number | null;
  stderr: string;
  /** Whether it was still running when it was asked to stop. */
  stopped: boolean;
}

/** The part of a shell that depends on where the command runs. */
export type Run = (command: Command, streams: Streams) => Promise<Ended>;

/** Adds the rest: the variables that all commands get, the time-out, and the keeping of stdout. */
export function shellOver(run: Run, env: Record<string, string>): Shell {
  return async (command, options = {}) => {
    const { input, signal, timeoutMs, keepLast } = options;
    if (signal?.aborted) return { exitCode: null, stdout: '', stderr: '', timedOut: false };

    const stopping = new AbortController();
    const stop = () => stopping.abort();
    signal?.addEventListener('abort', stop);
    const timeOut = () => stopping.abort('time-out');
    const timer = timeoutMs === undefined ? undefined : setTimeout(timeOut, timeoutMs);

    const stdout = new Tail(keepLast ?? Infinity);
    const take = options.onStdout ?? keepIn(stdout, command.argv[0], keepLast !== undefined);
    const failures: unknown[] = [];
    let taken = Promise.resolve();
    const onStdout = (chunk: Buffer) =>
      (taken = taken.then(async () => {
        try {
          if (failures.length === 0) await take(chunk);
        } catch (error) {
          failures.push(error);
          stop();
        }
      }));

    try {
      const { exitCode, stderr, stopped } = await run(
        { ...command, env: { ...env, ...command.env } },
        { input, signal: stopping.signal, onStdout },
      );
      await taken;
      if (failures.length > 0) throw failures[0];
      const timedOut = stopped && stopping.signal.reason === 'time-out';
      return { exitCode, stdout: stdout.text(), stderr, timedOut };
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener('abort', stop);
    }
  };
}

function keepIn(tail: Tail, program: string | undefined, bounded: boolean) {
  let bytes = 0;
  return (chunk: Buffer): unknown => {
    bytes += chunk.length;
    if (bounded || bytes <= MAX_STDOUT_MB * 1e6) return tail.add(chunk);
    throw new Error(
      `${program} was stopped: it printed more than the limit of ${MAX_STDOUT_MB} MB.`,
    );
  };
}
