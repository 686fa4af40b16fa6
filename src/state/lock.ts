import fs from 'node:fs';
import { mkdir, rm, stat, unlink } from 'node:fs/promises';
import { hostname } from 'node:os';
import { dirname } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { JSONFile } from 'lowdb/node';
import { lock, type LockOptions } from 'proper-lockfile';
import { isDead, ownerFile, readOwner, type LockOwner } from './lock-owner.js';

const REFRESH_MS = 1000;
const STALE_MS = 10_000;
/** How long a start may take before the health check gives up on it. */
const STARTING_MS = 5 * 60_000;

export interface Lock {
  /** Throws if the lock is no longer ours. Call it before writing anything that the lock guards. */
  assertHeld: () => void;
  /** Tells `oompa status` when the next report is due, and what keeps the worker from working. */
  reportHealth: (dueAt: number, fault?: string) => Promise<void>;
  /** Lets go. A lock that another worker has taken is left alone. */
  release: () => Promise<void>;
}

const folderOf = (path: string) => `${path}.lock`;

/**
 * Makes this the only worker that uses `path`. A live owner shows itself by refreshing the lock. A
 * dead one's is taken at once, and any other once it is stale. So a worker that is suspended can
 * lose it, and `onLost` is then called once.
 */
export async function holdLock(path: string, onLost: (error: Error) => void): Promise<Lock> {
  let ended = false;
  const lose = (error: Error) => {
    if (ended) return;
    ended = true;
    onLost(error);
  };
  const isHeld = () => !ended && isSameFolder(descriptor, folderOf(path));
  // proper-lockfile removes its locks as the process exits, without asking whose they now are.
  const rmdirSync = (folder: string) => isHeld() && fs.rmdirSync(folder);
  const unlock = await acquire(path, { onCompromised: lose, fs: { ...fs, rmdirSync } });
  // While this is open, no new folder can be given the same inode.
  const descriptor = fs.openSync(folderOf(path), 'r');
  const owner = new JSONFile<LockOwner>(ownerFile(path));
  let released = false;

  const held: Lock = {
    assertHeld() {
      if (isHeld()) return;
      const error = new Error(`This worker no longer has the lock on ${path}`);
      lose(error);
      throw error;
    },
    async reportHealth(dueAt, fault) {
      held.assertHeld();
      await owner.write({ pid: process.pid, host: hostname(), dueAt, fault });
    },
    async release() {
      if (released) return;
      released = true;
      if (isHeld()) await rm(ownerFile(path), { force: true });
      if (isHeld()) await unlock().catch(() => {});
      ended = true;
      fs.closeSync(descriptor);
    },
  };
  await held.reportHealth(Date.now() + STARTING_MS);
  return held;
}

/** A worker that takes a lock over removes its folder, and makes a new one. */
function isSameFolder(descriptor: number, folder: string): boolean {
  try {
    const [ours, present] = [fs.fstatSync(descriptor), fs.statSync(folder)];
    return ours.nlink > 0 && ours.ino === present.ino;
  } catch {
    return false;
  }
}

async function acquire(path: string, hooks: LockOptions): Promise<() => Promise<void>> {
  await mkdir(dirname(path), { recursive: true });
  await clearIfDead(path);
  const options = { realpath: false, stale: STALE_MS, update: REFRESH_MS, ...hooks };
  let firstSeen: number | undefined;
  for (;;) {
    const unlock = await lock(path, options).catch((error: NodeJS.ErrnoException) => {
      if (error.code !== 'ELOCKED') throw new Error(`Cannot lock ${path}: ${error.message}`);
    });
    if (unlock) return unlock;
    const refreshed = (await stat(folderOf(path)).catch(() => undefined))?.mtimeMs;
    firstSeen ??= refreshed;
    if (refreshed !== undefined && refreshed !== firstSeen) {
      const owner = await readOwner(path);
      const who = owner ? `process ${owner.pid} on ${owner.host}` : 'still starting';
      throw new Error(
        `Another worker (${who}) is using ${path}. Stop it, or give this one its own --state-path and --clone-dir.`,
      );
    }
    await setTimeout(REFRESH_MS / 10);
  }
}

async function clearIfDead(path: string): Promise<void> {
  const owner = await readOwner(path);
  if (!owner || !isDead(owner)) return;
  try {
    // Of several workers that start together only one can delete this, and the others let it lead.
    await unlink(ownerFile(path));
  } catch {
    return setTimeout(REFRESH_MS);
  }
  await rm(folderOf(path), { recursive: true, force: true });
}
