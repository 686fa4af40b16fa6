/** One program to run. `env` is added to the little that the sandbox itself provides. */
export interface Command {
  argv: string[];
  cwd: string;
  env?: Record<string, string>;
}

export interface Ran {
  /** Null if a signal ended it, or if it was aborted before it began. */
  exitCode: number | null;
  stdout: string;
  stderr: string;
  timedOut: boolean;
  /** In a job: the hosts that its proxy refused while the command ran. */
  refusedHosts?: string[];
}

export interface RunOptions {
  input?: string | Buffer;
  signal?: AbortSignal;
  timeoutMs?: number;
  /** Keep only this many characters, from the end of stdout. */
  keepLast?: number;
  /**
   * Stream stdout instead of keeping it. If this returns a promise, the next chunk waits for it. If
   * it throws, the command stops and the call rejects.
   */
  onStdout?: (chunk: Buffer) => unknown;
}

/**
 * Runs one command to its end, on this host or in a job, and leaves nothing of it running. A
 * non-zero exit, a time-out and an abort all resolve.
 */
export type Shell = (command: Command, options?: RunOptions) => Promise<Ran>;
