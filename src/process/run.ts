import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { accessSync, constants } from 'node:fs';
import { $, type Options, type ProcessPromise } from 'zx/core';
import type { Command } from './command.js';
import { ProcessTree } from './process-tree.js';
import { STDERR_CHARACTERS, type Ended, type Streams } from './shell.js';
import { Tail } from './tail.js';

/** From the interrupt to the kill. */
const GRACE_MS = 2000;
/** How long a stray that could not be found may hold the output open. */
const DRAIN_MS = 500;

/** Runs one command on this host, with no variables but its own, and leaves nothing of it running. */
export async function run(command: Command, streams: Streams): Promise<Ended> {
  const refusal = refuseFolder(command);
  if (refusal) return refusal;
  const tree = new ProcessTree();
  const started = start(command, tree, streams.input);
  if (!started.child || started.pid === undefined) {
    const { cause } = await started;
    throw new Error(`Could not start ${command.argv[0]} in ${command.cwd}: ${cause?.message}`, {
      cause,
    });
  }
  return follow(started.child, started.pid, tree, streams);
}

/** A command that has no folder to run in fails, as it would after `cd` in a script. */
export function refuseFolder({ argv, cwd }: Command): Ended | undefined {
  try {
    accessSync(cwd, constants.X_OK);
  } catch {
    return { exitCode: 1, stderr: `Cannot run ${argv[0]}: no folder ${cwd}\n`, stopped: false };
  }
}

/** Stopping interrupts first, so that the program can say its last words. */
export async function follow(
  child: ChildProcess,
  pid: number,
  tree: Pick<ProcessTree, 'interrupt' | 'kill' | 'sweep'>,
  { signal, onStdout }: Streams,
): Promise<Ended> {
  let timer: NodeJS.Timeout | undefined;
  const stop = () => {
    tree.interrupt(pid);
    timer = setTimeout(() => void tree.kill(pid), GRACE_MS);
  };
  signal.addEventListener('abort', stop);

  let exited = false;
  child.stdout?.on('data', (chunk: Buffer) => {
    // What is left after the exit must be read within DRAIN_MS, however slow the reader is.
    if (!exited) child.stdout?.pause();
    void onStdout(chunk).then(() => child.stdout?.resume());
  });
  const stderr = new Tail(STDERR_CHARACTERS);
  child.stderr?.on('data', (chunk: Buffer) => stderr.add(chunk));
  // A program need not read its input.
  child.stdin?.on('error', () => {});
  const closed = new Promise((resolve) => child.once('close', resolve));

  await once(child, 'exit');
  exited = true;
  const stopped = signal.aborted;
  signal.removeEventListener('abort', stop);
  clearTimeout(timer);
  child.stdout?.resume();
  await tree.sweep(pid);
  const cut = () => child.stdio.forEach((stream) => stream?.destroy());
  timer = setTimeout(() => setImmediate(cut), DRAIN_MS);
  await closed;
  clearTimeout(timer);
  return { exitCode: child.exitCode, stderr: stderr.text(), stopped };
}

/** Makes any text one word for a POSIX shell. */
export function shellQuote(word: string): string {
  return `'${word.replaceAll("'", `'\\''`)}'`;
}

/** Sets every option that a `ZX_` variable could otherwise change. */
function start(command: Command, tree: ProcessTree, input: Streams['input']): ProcessPromise {
  const stdin = input ? 'pipe' : 'ignore';
  // sh starts faster than bash and reads no .bashrc. Git Bash must be told not to read it, and not
  // to rewrite arguments that look like paths.
  const platform: Partial<Options> =
    process.platform === 'win32'
      ? {
          shell: 'bash',
          env: { SHLVL: '1', MSYS2_ARG_CONV_EXCL: '*', ...command.env },
          detached: false,
          stdio: [stdin, 'pipe', 'pipe'],
        }
      : {
          shell: '/bin/sh',
          env: { ...command.env },
          detached: true,
          stdio: [stdin, 'pipe', 'pipe', 'pipe'],
        };
  // zx would otherwise keep all output, streamed or not.
  const nowhere = Object.assign([], { push: () => 0 });
  return $({
    ...platform,
    cwd: command.cwd,
    input,
    prefix: tree.prelude(),
    postfix: '',
    quote: shellQuote,
    store: { stdout: nowhere, stderr: nowhere, stdall: nowhere },
    log: () => {},
    timeout: 0,
    preferLocal: false,
    nothrow: true,
  })`exec ${command.argv}`;
}
