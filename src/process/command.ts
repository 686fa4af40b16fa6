/** One program to run. `env` is added to the little that the sandbox itself provides. */
export interface Command {
  argv: string[];
  cwd: string;
  env?: Record<string, string>;
  /** Whether it needs the network or the model. Without, it starts faster. */
  network?: boolean;
}

/** What to start on this host. `env` is the whole environment. */
export interface Launch {
  argv: string[];
  cwd: string;
  env: Record<string, string>;
  /** `argv` starts a keeper, which an interrupt would kill. The program is in its child's group. */
  hasKeeper?: boolean;
}

/** Where commands run. `run` in `run.ts` is the way to use one. */
export interface Sandbox {
  confine(command: Command): Launch;
  /** Where `run` lists each command under way, as a function that stops it and waits. */
  running?: Set<() => Promise<unknown>>;
}

export interface Ran {
  /** Null if a signal ended it, or if it was aborted before it began. */
  exitCode: number | null;
  stdout: string;
  stderr: string;
  timedOut: boolean;
}

export interface RunOptions {
  input?: string;
  signal?: AbortSignal;
  timeoutMs?: number;
  /** Keep only this many characters, from the end of stdout. */
  keepLast?: number;
  /** Stream stdout instead of keeping it. If this throws, the command stops and the call rejects. */
  onStdout?: (chunk: Buffer) => void;
}

/**
 * Runs one command to its end, on this host or in a job, and leaves nothing of it running. A
 * non-zero exit, a time-out and an abort all resolve.
 */
export type Shell = (command: Command, options?: RunOptions) => Promise<Ran>;
