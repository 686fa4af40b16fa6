import { isDead, readHolder } from './holder.js';

export type Presence =
  { state: 'stopped' } | { state: 'running' | 'stuck'; pid: number; host: string; dueAt: string };

/** Whether a worker holds the state at `path`, and whether its scheduler is keeping time. */
export async function presenceAt(path: string, now: number): Promise<Presence> {
  const holder = await readHolder(path);
  if (!holder || isDead(holder)) return { state: 'stopped' };
  // A process id proves nothing on another host, or after a reboot. A lock that is kept fresh does.
  const { check } = await import('proper-lockfile');
  if (!(await check(path, { realpath: false }))) return { state: 'stopped' };
  const { pid, host, dueAt } = holder;
  const state = now > dueAt ? 'stuck' : 'running';
  return { state, pid, host, dueAt: new Date(dueAt).toISOString() };
}
