import { execFile } from 'node:child_process';
import { chmodSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { promisify } from 'node:util';
import { openLocalExecutor, type LocalOptions } from '../../src/jobs/local/executor.js';
import type { Executor, RunnerRequest } from '../../src/jobs/executor.js';
import type { RunOptions } from '../../src/process/command.js';
import { IN_OWN_NAMESPACES } from '../support/isolation.js';
import { tempDirectory } from '../support/temp.js';

export const PATH = `${process.env.PATH}:/usr/sbin:/sbin`;

/** The network is open, because `public` in `user` mode would set a rule on the host's firewall. */
export function workerOptions(mode, changes: Partial<LocalOptions> = {}): LocalOptions {
  const directory = changes.directory ?? tempDirectory();
  const nothing = { readOnly: [], env: {}, hostPorts: [], secrets: [] };
  const limits = { memoryBytes: 2 ** 32, processes: 4096 };
  return { mode, network: 'open', directory, path: PATH, limits, ...nothing, ...changes };
}

/** Starts a job of repository 1, unless the request says otherwise. `sh` runs a script in it. */
export async function openJob(executor: Executor, request: Partial<RunnerRequest> = {}) {
  const runner = await executor.start({ repository: { id: 1, objects: '' }, ...request });
  const sh = (script: string, options?: RunOptions) =>
    runner.shell({ argv: ['sh', '-c', script], cwd: runner.folder }, options);
  return { ...runner, sh };
}

/** Runs one script in a job of its own, and returns all that it printed. */
export async function inJob(executor: Executor, request: Partial<RunnerRequest>, script: string) {
  const job = await openJob(executor, request);
  const { stdout, stderr } = await job.sh(script).finally(job.close);
  return stdout + stderr;
}

export async function withExecutor<T>(
  mode,
  changes: Partial<LocalOptions>,
  work: (executor: Executor) => Promise<T>,
) {
  const executor = await openLocalExecutor(workerOptions(mode, changes));
  return work(executor).finally(executor.close);
}

export const inNewExecutor = (mode, changes: Partial<LocalOptions>, script: string) =>
  withExecutor(mode, changes, (executor) => inJob(executor, {}, script));

export function writeFile(path: string, content: string | Buffer, mode = 0o644): string {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
  chmodSync(path, mode);
  return path;
}

/** Linux only: a command that waits for ever, and a count of its live copies. */
export function sleeper() {
  const seconds = `9999.${process.pid}${process.hrtime.bigint()}`;
  const isOne = (pid: string) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, 'utf8') === `sleep\0${seconds}\0`;
    } catch {
      return false;
    }
  };
  return { command: `sleep ${seconds}`, count: () => readdirSync('/proc').filter(isOne).length };
}

export const script = (name: string, input: unknown) => [
  ...[process.execPath, '--import', 'tsx', `test/system/sandbox/scenes/${name}.ts`],
  JSON.stringify(input),
];

/** Plays a scene where it cannot touch the host's network or processes, and returns what it saw. */
export async function playApart(scene: string, input: unknown, prefix: string[] = []) {
  const init = ['sh', '-c', '"$@"; exit', 'init'];
  const [program, ...args] = [...IN_OWN_NAMESPACES, ...init, ...prefix, ...script(scene, input)];
  const env = { PATH, OOMPA_TEST_TEMP: tempDirectory() };
  return JSON.parse((await promisify(execFile)(program, args, { env })).stdout);
}
