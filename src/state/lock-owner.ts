import { hostname } from 'node:os';
import { JSONFile } from 'lowdb/node';

/** The worker that has a lock, as it describes itself in a file beside the lock. */
export interface LockOwner {
  pid: number;
  host: string;
  /** A healthy scheduler has written again by this time. */
  dueAt: number;
  /** Why it can do no work, such as credentials that GitHub refuses. */
  fault?: string;
}

export const ownerFile = (path: string) => `${path}.worker`;

export async function readOwner(path: string): Promise<LockOwner | undefined> {
  const owner = await new JSONFile<LockOwner>(ownerFile(path)).read().catch(() => null);
  return owner ?? undefined;
}

/** False where it cannot be known: on another host, say. */
export function isDead({ pid, host }: LockOwner): boolean {
  if (host !== hostname()) return false;
  try {
    process.kill(pid, 0);
    return false;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'ESRCH';
  }
}
