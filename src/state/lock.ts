import { mkdir, rm, stat, unlink } from 'node:fs/promises';
import { dirname } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { lock } from 'proper-lockfile';
import { holderFile, isDead, readHolder, writeHolder } from './holder.js';

const REFRESH_MS = 1000;
const STALE_MS = 10_000;
/** How long a start may take before the health check gives up on it. */
const STARTING_MS = 5 * 60_000;

/**
 * Makes this the only worker that uses `path`, and returns the way to let go. A live holder shows
 * itself by refreshing the lock. A dead one's is taken at once, or from another host once stale.
 */
export async function holdLock(
  path: string,
  onLost: (error: Error) => void,
): Promise<() => Promise<void>> {
  await mkdir(dirname(path), { recursive: true });
  const folder = `${path}.lock`;
  const options = { realpath: false, stale: STALE_MS, update: REFRESH_MS, onCompromised: onLost };
  await clearIfDead(path, folder);
  let firstSeen: number | undefined;
  for (;;) {
    const release = await lock(path, options).catch((error: NodeJS.ErrnoException) => {
      if (error.code !== 'ELOCKED') throw new Error(`Cannot lock ${path}: ${error.message}`);
    });
    if (release) {
      await writeHolder(path, Date.now() + STARTING_MS);
      return async () => {
        await rm(holderFile(path), { force: true });
        await release().catch(() => {});
      };
    }
    const refreshed = (await stat(folder).catch(() => undefined))?.mtimeMs;
    firstSeen ??= refreshed;
    if (refreshed !== undefined && refreshed !== firstSeen) {
      const holder = await readHolder(path);
      const who = holder ? `process ${holder.pid} on ${holder.host}` : 'still starting';
      throw new Error(
        `Another worker (${who}) is using ${path}. Stop it, or give this one its own --state-path and --clone-dir.`,
      );
    }
    await setTimeout(REFRESH_MS / 10);
  }
}

async function clearIfDead(path: string, folder: string): Promise<void> {
  const holder = await readHolder(path);
  if (!holder || !isDead(holder)) return;
  try {
    // Of several workers that start together only one can delete this, and the others let it lead.
    await unlink(holderFile(path));
  } catch {
    return setTimeout(REFRESH_MS);
  }
  await rm(folder, { recursive: true, force: true });
}
