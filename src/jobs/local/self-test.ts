import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { shellQuote } from '../../process/run.js';
import { JobLost, type Executor } from '../executor.js';
import type { LocalOptions } from './confinement.js';

/** Prints each argument that is, or holds, a file that can be read. */
const PRINT_READABLE = `
  : > "$HOME/written" || exit
  for path; do
    if [ -n "$(find -H "$path" -type f -readable -print -quit 2>/dev/null)" ]; then printf '%s\\0' "$path"; fi
  done`;
const PRINT_UNREADABLE = `for path; do [ -r "$path" ] || printf '%s\\0' "$path"; done`;

/** Runs a real job, and throws unless it can read what it must and none of the secrets. */
export async function selfTest(
  executor: Executor,
  options: LocalOptions,
  scratch: string,
): Promise<void> {
  // Written as a mirror's files are. Finding it also shows that the search for secrets works.
  const sample = join(scratch, 'sample');
  await writeFile(sample, '');
  const failure = (complaint: string) =>
    new Error(
      `A trial command failed: ${complaint}\nCheck the worker's PATH, and that its umask is 022.`,
    );
  const job = await executor
    .start({ repository: { id: 0, objects: sample } })
    .catch((error: Error) => {
      throw error instanceof JobLost && error.diskFull ? error : failure(error.message);
    });
  const ask = async (script: string, paths: string[]) => {
    const argv = ['/bin/sh', '-c', script, 'sh', ...paths];
    const ran = await job.shell({ argv, cwd: job.folder }, { timeoutMs: 60_000 });
    if (ran.exitCode === 0) return ran.stdout.split('\0').filter(Boolean);
    throw failure(ran.stderr.trim());
  };

  try {
    const [readable, unreadable] = await Promise.all([
      ask(PRINT_READABLE, [sample, ...options.secrets]),
      ask(PRINT_UNREADABLE, options.readOnly),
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
    await job.close();
  }
}
