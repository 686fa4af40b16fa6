// The kernel's own limits. Each item gets a cgroup below the worker's, and each job one below that.
import { existsSync, mkdirSync, readFileSync, rmdirSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { killAll } from '../../process/processes.js';
import { contains, namesIn, orNothing } from './paths.js';

export interface Limits {
  memoryBytes: number;
  /** Threads count, as they do for the kernel. */
  processes: number;
}

/** A cgroup's folder for each controller. In version 2 they are the same. */
export interface Cgroup {
  memory: string;
  pids: string;
}

const WORKER = 'oompa-worker';
const ITEM = /^oompa-item-(\d+)-/;
/** Another worker's cgroup is empty only for a moment, before its job starts. */
const LEFT_AFTER_MS = 10_000;

export const foldersOf = ({ memory, pids }: Cgroup) => [...new Set([memory, pids])];
const isVersion2 = ({ memory, pids }: Cgroup) => memory === pids;
const read = (folder: string, file: string) =>
  orNothing(() => [readFileSync(join(folder, file), 'utf8')]).join();

/** Where this process's cgroup is, from the texts of /proc/self/cgroup and /proc/self/mountinfo. */
export function ownCgroup(membership: string, mountinfo: string): Cgroup | undefined {
  const groups = [...membership.matchAll(/^\d+:([^:\n]*):(.*)$/gm)];
  const mounts = [...mountinfo.matchAll(/^\S+ \S+ \S+ (\S+) (\S+) .* - (cgroup2?) \S+ (\S+)$/gm)];
  const folderFor = (controller: string) => {
    const has = (list = '') => list.split(',').includes(controller);
    const old = groups.find(([, names]) => has(names));
    const path = (old ?? groups.find(([, names]) => names === ''))?.[2] ?? '';
    // In a container, the mount may show only a part of the tree.
    const [, root, point] =
      mounts.find(
        ([, root = '', , type, options]) =>
          (old ? has(options) : type === 'cgroup2') && contains(root, path),
      ) ?? [];
    return root && point && join(point, relative(root, path));
  };
  const [memory, pids] = [folderFor('memory'), folderFor('pids')];
  return memory && pids ? { memory, pids } : undefined;
}

/** The cgroup below which this worker may make others, if the host gives it one. */
export async function delegatedCgroup(own: Cgroup | undefined, limits: Limits) {
  if (!own) return undefined;
  try {
    const parent = isVersion2(own) ? await makeRoom(own.memory) : own;
    await removeCgroup(makeItemCgroup(parent, limits));
    await removeLeftovers(parent);
    return parent;
  } catch {
    return undefined;
  }
}

/** Version 2 lets a cgroup hold processes or limit its children, but not both. So the worker moves. */
async function makeRoom(own: string): Promise<Cgroup> {
  const folder = basename(own) === WORKER ? dirname(own) : own;
  const isRoot = !existsSync(join(folder, 'cgroup.type'));
  if (folder === own && !isRoot) {
    const isShared = () => pidsIn(own).some((pid) => pid !== process.pid);
    // What is left of the worker's last command may take a moment to go.
    for (let tries = 0; tries < 10 && isShared(); tries++) await sleep(20);
    // A terminal's cgroup, with the shell in it, is not the worker's to arrange.
    if (isShared()) throw new Error(`${own} is shared`);
    mkdirSync(join(own, WORKER), { recursive: true });
    writeFileSync(join(own, WORKER, 'cgroup.procs'), String(process.pid));
  }
  writeFileSync(join(folder, 'cgroup.subtree_control'), '+memory +pids');
  return { memory: folder, pids: folder };
}

let made = 0;

export function makeItemCgroup(parent: Cgroup, { memoryBytes, processes }: Limits): Cgroup {
  const item = makeChild(parent, `oompa-item-${Date.now()}`);
  const set = (folder: string, file: string, value: number | string) =>
    writeFileSync(join(folder, file), String(value));
  const setIfThere = (file: string, value: number) =>
    existsSync(join(item.memory, file)) && set(item.memory, file, value);
  try {
    set(item.pids, 'pids.max', processes);
    if (isVersion2(item)) {
      set(item.memory, 'memory.max', memoryBytes);
      setIfThere('memory.swap.max', 0);
      set(item.memory, 'cgroup.subtree_control', '+memory +pids');
    } else {
      if (read(item.memory, 'memory.use_hierarchy') === '0\n')
        setIfThere('memory.use_hierarchy', 1);
      set(item.memory, 'memory.limit_in_bytes', memoryBytes);
      setIfThere('memory.memsw.limit_in_bytes', memoryBytes);
    }
    return item;
  } catch (error) {
    void removeCgroup(item);
    throw error;
  }
}

export function makeChild(parent: Cgroup, kind: string): Cgroup {
  const name = `${kind}-${process.pid}-${++made}`;
  const child = { memory: join(parent.memory, name), pids: join(parent.pids, name) };
  try {
    for (const folder of foldersOf(child)) mkdirSync(folder);
    return child;
  } catch (error) {
    void removeCgroup(child);
    throw error;
  }
}

/** The files to which a process with one thread writes 0 to join. `tasks` takes no global lock. */
export function doorsOf(cgroup: Cgroup): string[] {
  return foldersOf(cgroup).map((folder) =>
    join(folder, isVersion2(cgroup) ? 'cgroup.procs' : 'tasks'),
  );
}

/** What the kernel has counted. */
export function countsOf({ memory, pids }: Cgroup) {
  const count = (text: string, name: string) =>
    Number(new RegExp(`^${name} (\\d+)`, 'm').exec(text)?.[1] ?? 0);
  return {
    memoryKills: count(
      read(memory, 'memory.events') || read(memory, 'memory.oom_control'),
      'oom_kill',
    ),
    refusedForks: count(read(pids, 'pids.events'), 'max'),
    mostProcesses: Number(read(pids, 'pids.peak') || read(pids, 'pids.current')),
  };
}

export const killCgroup = ({ pids }: Cgroup) => killAll(() => pidsIn(pids));

/** A killed process takes a moment to leave. What stays longer is removed at the next start. */
export async function removeCgroup(cgroup: Cgroup, tries = 50): Promise<void> {
  for (const folder of foldersOf(cgroup)) orNothing(() => [rmdirSync(folder)]);
  if (tries <= 1 || !foldersOf(cgroup).some((folder) => existsSync(folder))) return;
  await sleep(20);
  return removeCgroup(cgroup, tries - 1);
}

/** Those of a worker that was killed. The kernel refuses to remove one that is in use. */
async function removeLeftovers(parent: Cgroup): Promise<void> {
  const remove = (folder: string) => removeCgroup({ memory: folder, pids: folder }, 1);
  for (const folder of foldersOf(parent)) {
    const old = namesIn(folder).filter(
      (name) => Date.now() - Number(ITEM.exec(name)?.[1]) > LEFT_AFTER_MS,
    );
    for (const item of old.map((name) => join(folder, name))) {
      const jobs = namesIn(item)
        .filter((name) => name.startsWith('job-'))
        .map((name) => join(item, name));
      if (jobs.some((job) => pidsIn(job).length > 0)) continue;
      for (const each of [...jobs, item]) await remove(each);
    }
  }
}

/** A process in another pid namespace is listed as 0, which to `kill` means our own group. */
function pidsIn(folder: string): number[] {
  return read(folder, 'cgroup.procs')
    .split('\n')
    .map(Number)
    .filter((pid) => pid > 0);
}
