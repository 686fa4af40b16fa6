import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { $, type Options, type ProcessPromise } from 'zx/core';
import { ProcessTree } from './process-tree.js';
import type { Command, Launch, Ran, RunOptions, Sandbox } from './command.js';
import { Tail } from './tail.js';

export type { Ran, RunOptions };

const MAX_STDOUT_MB = 64;
const STDERR_CHARACTERS = 64_000;
/** From the interrupt to the kill. */
const GRACE_MS = 2000;
/** How long a stray that could not be found may hold the output open. */
const DRAIN_MS = 500;

/**
 * Runs one command to its end, and leaves nothing of it running. A non-zero exit, a time-out and an
 * abort all resolve. Stopping interrupts first, so that the program can say its last words.
 */
export async function run(
  sandbox: Sandbox,
  command: Command,
  options: RunOptions = {},
): Promise<Ran> {
  const { signal, timeoutMs } = options;
  const program = command.argv[0];
  const notRun = { exitCode: null, stdout: '', stderr: '', timedOut: false };
  if (signal?.aborted) return notRun;
  const launch = sandbox.confine(command);
  if (!existsSync(launch.cwd)) {
    // As in a sandbox, where only the command itself can tell.
    return { ...notRun, exitCode: 1, stderr: `Cannot run ${program}: no folder ${launch.cwd}\n` };
  }

  const tree = new ProcessTree();
  const started = start(launch, tree, options.input);
  const { child, pid } = started;
  if (!child || pid === undefined) {
    const { cause } = await started;
    throw new Error(`Could not start ${program} in ${launch.cwd}: ${cause?.message}`, { cause });
  }

  const timers: NodeJS.Timeout[] = [];
  const after = (ms: number, act: () => void) => timers.push(setTimeout(act, ms));
  let stoppable = true;
  const stop = () => {
    if (!stoppable) return;
    stoppable = false;
    tree.interrupt(pid, launch.hasKeeper);
    after(GRACE_MS, () => void tree.kill(pid));
  };
  let timedOut = false;
  if (timeoutMs !== undefined) {
    after(timeoutMs, () => {
      timedOut = stoppable;
      stop();
    });
  }
  signal?.addEventListener('abort', stop);

  const stdout = new Tail(options.keepLast ?? Infinity);
  const stderr = new Tail(STDERR_CHARACTERS);
  const take = options.onStdout ?? keepIn(stdout, program, options.keepLast !== undefined);
  const failures: unknown[] = [];
  child.stdout?.on('data', (chunk: Buffer) => {
    try {
      if (failures.length === 0) take(chunk);
    } catch (error) {
      failures.push(error);
      stop();
    }
  });
  child.stderr?.on('data', (chunk: Buffer) => stderr.add(chunk));
  // A program need not read its input.
  child.stdin?.on('error', () => {});
  const end = () => {
    stop();
    return started;
  };
  sandbox.running?.add(end);

  await once(child, 'exit');
  stoppable = false;
  signal?.removeEventListener('abort', stop);
  timers.forEach(clearTimeout);
  await tree.sweep(pid);
  after(DRAIN_MS, () => setImmediate(() => child.stdio.forEach((stream) => stream?.destroy())));
  await started;
  timers.forEach(clearTimeout);
  sandbox.running?.delete(end);

  if (failures.length > 0) throw failures[0];
  return { exitCode: child.exitCode, stdout: stdout.text(), stderr: stderr.text(), timedOut };
}

/** Makes any text one word for a POSIX shell. */
export function shellQuote(word: string): string {
  return `'${word.replaceAll("'", `'\\''`)}'`;
}

function keepIn(tail: Tail, program: string | undefined, bounded: boolean) {
  let bytes = 0;
  return (chunk: Buffer) => {
    bytes += chunk.length;
    if (!bounded && bytes > MAX_STDOUT_MB * 1e6) {
      throw new Error(
        `${program} was stopped: it printed more than the limit of ${MAX_STDOUT_MB} MB.`,
      );
    }
    tail.add(chunk);
  };
}

/** Sets every option that a `ZX_` variable could otherwise change. */
function start(launch: Launch, tree: ProcessTree, input: string | undefined): ProcessPromise {
  const stdin = input ? 'pipe' : 'ignore';
  // sh starts faster than bash and reads no .bashrc. Git Bash must be told not to read it, and not
  // to rewrite arguments that look like paths.
  const platform: Partial<Options> =
    process.platform === 'win32'
      ? {
          shell: 'bash',
          env: { SHLVL: '1', MSYS2_ARG_CONV_EXCL: '*', ...launch.env },
          detached: false,
          stdio: [stdin, 'pipe', 'pipe'],
        }
      : {
          shell: '/bin/sh',
          env: launch.env,
          detached: true,
          stdio: [stdin, 'pipe', 'pipe', 'pipe'],
        };
  // zx would otherwise keep all output, streamed or not.
  const nowhere = Object.assign([], { push: () => 0 });
  return $({
    ...platform,
    cwd: launch.cwd,
    input,
    prefix: tree.prelude(),
    postfix: '',
    quote: shellQuote,
    store: { stdout: nowhere, stderr: nowhere, stdall: nowhere },
    log: () => {},
    timeout: 0,
    preferLocal: false,
    nothrow: true,
  })`exec ${launch.argv}`;
}
