import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { run, shellQuote } from '../../process/run.js';
import type { Isolation, IsolationOptions } from './sandbox.js';

/** Prints each argument that is, or holds, a file that can be read. */
const PRINT_READABLE = `
  : > "$HOME/written" || exit
  for path; do
    if [ -n "$(find -H "$path" -type f -readable -print -quit 2>/dev/null)" ]; then printf '%s\\0' "$path"; fi
  done`;
const PRINT_UNREADABLE = `for path; do [ -r "$path" ] || printf '%s\\0' "$path"; done`;

/** Runs a real job, and throws unless it can read what it must and none of the secrets. */
export async function selfTest(
  isolation: Isolation,
  options: IsolationOptions,
  scratch: string,
): Promise<void> {
  // Written as a mirror's files are. Finding it also shows that the search for secrets works.
  const sample = join(scratch, 'sample');
  await writeFile(sample, '');
  const folder = join(scratch, isolation.mode);
  await mkdir(folder, 0o711);
  const job = { directory: join(folder, 'job'), cache: join(folder, 'cache'), readOnly: [sample] };
  const sandbox = await isolation.open(job);
  const ask = async (script: string, paths: string[], network: boolean) => {
    const argv = ['/bin/sh', '-c', script, 'sh', ...paths];
    const ran = await run(sandbox, { argv, cwd: job.directory, network }, { timeoutMs: 60_000 });
    if (ran.exitCode === 0) return ran.stdout.split('\0').filter(Boolean);
    throw new Error(
      `A trial command failed: ${ran.stderr.trim()}\nCheck the worker's PATH, and that its umask is 022.`,
    );
  };

  try {
    const [readable, unreadable] = await Promise.all([
      ask(PRINT_READABLE, [sample, ...options.secrets], true),
      ask(PRINT_UNREADABLE, options.readOnly, false),
    ]);
    if (!readable.includes(sample)) {
      throw new Error(
        "A job could not read the worker's mirrors. Install GNU find, and start the worker with umask 022.",
      );
    }
    const exposed = readable.filter((path) => path !== sample);
    if (exposed.length > 0) {
      throw new Error(
        `A job could read ${exposed.join(' and ')}. Keep secrets out of every --sandbox-path, and ` +
          `close them to other users: chmod go-rwx ${exposed.map(shellQuote).join(' ')}`,
      );
    }
    if (unreadable.length > 0) {
      throw new Error(
        `A job could not read ${unreadable.join(' or ')}. Move it to where every user can, such as /opt.`,
      );
    }
  } finally {
    await sandbox.close();
  }
}
