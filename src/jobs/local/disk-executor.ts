import { mkdirSync, mkdtempSync } from 'node:fs';
import { statfs } from 'node:fs/promises';
import { join } from 'node:path';
import type { Shell } from '../../process/command.js';
import { JobLost, type Executor, type Runner, type RunnerRequest } from '../executor.js';
import type { BuildCaches } from './build-caches.js';
import { namesIn } from './paths.js';
import type { Trash } from './trash.js';

export interface Job extends RunnerRequest {
  /** It exists, and has the same path inside and outside the sandbox. */
  folder: string;
}

/** Registers a step for the job's end, or for when its start fails. The last one runs first. */
export type AtEnd = (step: () => Promise<void>) => void;

export interface DiskExecutorParts extends Pick<Executor, 'name' | 'sharesPorts' | 'onlyGateway'> {
  /** Workspaces are in its `jobs`. */
  directory: string;
  /** Holds the folders of jobs that have no workspace. */
  scratch: string;
  trash: Trash;
  caches?: BuildCaches;
  launch: (job: Job, atEnd: AtEnd) => Promise<Shell>;
}

/** What all executors share whose jobs have their folders on this machine's disk. */
export function diskExecutor(parts: DiskExecutorParts): Executor {
  const { name, sharesPorts, onlyGateway, directory, scratch, trash, caches, launch } = parts;
  const jobs = join(directory, 'jobs');
  const open = new Map<Promise<Runner>, RunnerRequest>();

  const folderOf = (workspace: string) => {
    if (/^\w[\w.-]*$/.test(workspace)) return join(jobs, workspace);
    throw new Error(`"${workspace}" cannot be the name of a workspace.`);
  };

  async function start(request: RunnerRequest, forget: () => void): Promise<Runner> {
    const { workspace } = request;
    const steps: (() => Promise<void>)[] = [];
    // A step that fails must not keep the others from running.
    const end = () =>
      steps.reduceRight((before, step) => before.finally(step), Promise.resolve()).finally(forget);
    try {
      mkdirSync(workspace === undefined ? scratch : jobs, { recursive: true, mode: 0o711 });
      const folder =
        workspace === undefined ? mkdtempSync(join(scratch, 'check-')) : folderOf(workspace);
      if (workspace === undefined) steps.push(() => trash.add(folder));
      else mkdirSync(folder, { recursive: true, mode: 0o700 });
      const shell = await launch({ ...request, folder }, (step) => steps.push(step));
      return { folder, objects: request.repository.objects, ...closable(shell, end) };
    } catch (error) {
      await end();
      const { message } = error as Error;
      if (!/ENOSPC|EDQUOT|No space left on device|Disk quota exceeded/.test(message)) throw error;
      throw new JobLost(`The disk is full, so the job could not start: ${message}`, true);
    }
  }

  return {
    name,
    sharesPorts,
    onlyGateway,
    start(request) {
      const starting: Promise<Runner> = start(request, () => open.delete(starting));
      open.set(starting, request);
      return starting;
    },
    async discard(workspace) {
      await trash.remove(folderOf(workspace));
      await caches?.dropLeftCopy(workspace);
    },
    async tidy({ isInUse, cachesSince }) {
      for (const name of namesIn(jobs).filter((name) => /^\d+-\d+$/.test(name))) {
        const isOpen = [...open.values()].some(({ workspace }) => workspace === name);
        if (!isOpen && !isInUse(name)) await trash.add(folderOf(name));
      }
      await caches?.tidy(cachesSince);
      await trash.emptied();
    },
    async freeBytes() {
      await trash.emptied();
      mkdirSync(directory, { recursive: true });
      const { bavail, bsize } = await statfs(directory);
      return bavail * bsize;
    },
    async close() {
      await Promise.allSettled([...open.keys()].map(async (runner) => (await runner).close()));
      await trash.emptied();
    },
  };
}

/** Closing stops the commands that are under way, and waits for them before `end`. */
function closable(shell: Shell, end: () => Promise<void>): Pick<Runner, 'shell' | 'close'> {
  const running = new Map<Promise<unknown>, () => void>();
  let closed: Promise<void> | undefined;
  return {
    async shell(command, options = {}) {
      if (closed) throw new JobLost(`The job had ended before ${command.argv[0]} could run.`);
      const stopping = new AbortController();
      const stop = () => stopping.abort();
      if (options.signal?.aborted) stop();
      options.signal?.addEventListener('abort', stop);
      const ran = shell(command, { ...options, signal: stopping.signal });
      running.set(ran, stop);
      return ran.finally(() => {
        running.delete(ran);
        options.signal?.removeEventListener('abort', stop);
      });
    },
    close() {
      running.forEach((stop) => stop());
      return (closed ??= Promise.allSettled(running.keys()).then(end));
    },
  };
}
