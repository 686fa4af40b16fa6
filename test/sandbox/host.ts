import { execFile } from 'node:child_process';
import { chmodSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import type { IsolationOptions } from '../../src/jobs/local/isolation.js';
import { run, type RunOptions } from '../../src/process/run.js';
import type { Isolation } from '../../src/jobs/local/sandbox.js';
import { IN_OWN_NAMESPACES } from '../support/isolation.js';
import { tempDirectory } from '../support/temp.js';

export const PATH = `${process.env.PATH}:/usr/sbin:/sbin`;

/** The network is open, because `public` in `user` mode would set a rule on the host's firewall. */
export function workerOptions(mode, changes: Partial<IsolationOptions> = {}): IsolationOptions {
  const directory = changes.directory ?? tempDirectory();
  const nothing = { readOnly: [], env: {}, hostPorts: [], secrets: [] };
  return { mode, network: 'open', directory, path: PATH, ...nothing, ...changes };
}

export async function openJob(
  isolation: Isolation,
  { directory },
  name: string,
  repository = 'repo',
) {
  const folders = {
    directory: join(directory, 'jobs', name),
    cache: join(directory, 'caches', repository),
    readOnly: [join(directory, 'mirrors', `${repository}.git`, 'objects')],
  };
  const sandbox = await isolation.open(folders);
  const sh = (script: string, options: RunOptions & { network?: boolean } = {}) =>
    run(
      sandbox,
      { argv: ['sh', '-c', script], cwd: folders.directory, network: options.network },
      options,
    );
  return { ...folders, sandbox, sh };
}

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
  ...[process.execPath, '--import', 'tsx', `test/sandbox/scenes/${name}.ts`],
  JSON.stringify(input),
];

/** Plays a scene where it cannot touch the host's network or processes, and returns what it saw. */
export async function playApart(scene: string, input: unknown, prefix: string[] = []) {
  const init = ['sh', '-c', '"$@"; exit', 'init'];
  const [program, ...args] = [...IN_OWN_NAMESPACES, ...init, ...prefix, ...script(scene, input)];
  const env = { PATH, OOMPA_TEST_TEMP: tempDirectory() };
  return JSON.parse((await promisify(execFile)(program, args, { env })).stdout);
}
