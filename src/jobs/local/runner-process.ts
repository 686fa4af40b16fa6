import { spawn } from 'node:child_process';
import { copyFileSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { Duplex } from 'node:stream';
import { fileURLToPath } from 'node:url';
import { Tail } from '../../process/tail.js';
import { JobLost } from '../executor.js';
import { openLink, type Link, type Routes } from '../link-client.js';
import type { AtEnd } from './disk-executor.js';
import { runOnHost } from './host.js';

/** Once its link has closed, a runner needs two seconds at most to end its commands. */
const EXIT_MS = 5000;

/**
 * Copies the runner and its imports into `folder`, and returns its command line. Oompa itself may be
 * installed where jobs cannot read, or be upgraded while it runs.
 */
export async function installRunner(folder: string): Promise<string[]> {
  const dist = fileURLToPath(new URL('../../../dist', import.meta.url));
  const zx = dirname(createRequire(import.meta.url).resolve('zx/package.json'));
  const copy = (from: string, to: string, part: string, names: RegExp) => {
    mkdirSync(join(to, part), { recursive: true });
    for (const name of readdirSync(join(from, part)).filter((name) => names.test(name))) {
      copyFileSync(join(from, part, name), join(to, part, name));
    }
  };
  for (const part of ['jobs', 'jobs/runner', 'process']) copy(dist, folder, part, /\.js$/);
  for (const part of ['.', 'build'])
    copy(zx, join(folder, 'node_modules/zx'), part, /\.c?js(on)?$/);
  writeFileSync(join(folder, 'package.json'), '{ "type": "module" }');
  await runOnHost(['chmod', '-R', 'a+rX,go-w', folder]);
  return [process.execPath, join(folder, 'jobs/runner/main.js')];
}

/** Starts a runner as a child of the worker, with its stdio as the link. */
export async function startRunner(
  argv: string[],
  atEnd: AtEnd,
  routes: Routes,
  onSpawn: (pid: number | undefined) => void,
): Promise<Link> {
  const [program = '', ...args] = argv;
  // Node's pipes are sockets, which a command cannot open through /proc as it could a real pipe.
  // Commands' variables travel over the link, and Ctrl-C at the worker's terminal is not for jobs.
  const child = spawn(program, args, { cwd: '/', env: {}, detached: true });
  onSpawn(child.pid);
  const complaint = new Tail(2000);
  child.on('error', ({ message }) => complaint.add(Buffer.from(message)));
  const ended = (event: string) => new Promise((end) => child.on(event, end).on('error', end));
  const [exited, closed] = [ended('exit'), ended('close')];
  child.stderr.on('data', (chunk: Buffer) => complaint.add(chunk));

  const bytes = Duplex.from({ readable: child.stdout, writable: child.stdin }).on(
    'error',
    () => {},
  );
  const end = async (until: Promise<unknown>) => {
    bytes.destroy();
    const timer = setTimeout(() => child.kill('SIGKILL'), EXIT_MS);
    await until;
    clearTimeout(timer);
  };
  atEnd(() => end(exited));
  try {
    return await openLink(bytes, routes);
  } catch (error) {
    await end(closed);
    throw new JobLost(`${(error as Error).message} ${complaint.text()}`.trim());
  }
}
