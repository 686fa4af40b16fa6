import { setMaxListeners } from 'node:events';

/** The exit code that a shell gives after Ctrl-C. */
export const INTERRUPTED = 130;

/** Aborts on Ctrl-C and its like, and when nothing reads the output any more. */
export function interruption(stop = new AbortController()): AbortSignal {
  // The listeners stay to the end, so that a second Ctrl-C cannot cut the cleaning up short.
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(name, () => stop.abort());
  process.stdout.on('error', () => stop.abort());
  setMaxListeners(Infinity, stop.signal);
  return stop.signal;
}
