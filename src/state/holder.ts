import { readFile, rename, writeFile } from 'node:fs/promises';
import { hostname } from 'node:os';

/** The worker that holds a lock. */
export interface Holder {
  pid: number;
  host: string;
  /** A healthy scheduler has written again by this time. */
  dueAt: number;
}

export const holderFile = (path: string) => `${path}.worker`;

export async function writeHolder(path: string, dueAt: number): Promise<void> {
  const holder: Holder = { pid: process.pid, host: hostname(), dueAt };
  const draft = `${holderFile(path)}.tmp`;
  await writeFile(draft, JSON.stringify(holder));
  await rename(draft, holderFile(path));
}

export async function readHolder(path: string): Promise<Holder | undefined> {
  try {
    return JSON.parse(await readFile(holderFile(path), 'utf8')) as Holder;
  } catch {
    return undefined;
  }
}

/** False where it cannot be known: on another host, say. */
export function isDead({ pid, host }: Holder): boolean {
  if (host !== hostname()) return false;
  try {
    process.kill(pid, 0);
    return false;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'ESRCH';
  }
}
