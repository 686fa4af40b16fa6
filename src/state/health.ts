import { isDead, readOwner } from './lock-owner.js';

export type Health =
  | { state: 'stopped' }
  | ({ pid: number; host: string; dueAt: string } & (
      { state: 'running' | 'stuck' } | { state: 'unhealthy'; why: string }
    ));

/** Whether a worker has the state at `path`, can do its work, and is keeping time. */
export async function healthAt(path: string, now: number): Promise<Health> {
  const owner = await readOwner(path);
  if (!owner || isDead(owner)) return { state: 'stopped' };
  // A process id proves nothing on another host, or after a reboot. A lock that is kept fresh does.
  const { check } = await import('proper-lockfile');
  if (!(await check(path, { realpath: false }))) return { state: 'stopped' };
  const { pid, host, dueAt, fault } = owner;
  const worker = { pid, host, dueAt: new Date(dueAt).toISOString() };
  if (fault) return { state: 'unhealthy', ...worker, why: fault };
  return { state: now > dueAt ? 'stuck' : 'running', ...worker };
}
