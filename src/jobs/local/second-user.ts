import {
  chmodSync,
  chownSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  statSync,
} from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';
import { findProgram, runOnHost } from './host.js';
import { claimUids, groupFor, type IdBlock } from './id-block.js';
import { makeJobFolders } from './job-folders.js';
import { contains, realPath } from './paths.js';
import { findProcesses, killAll } from '../../process/processes.js';
import type { Confinement, IsolationOptions, Job } from './sandbox.js';

const NO_PRIVILEGES = ['--inh-caps=-all', '--bounding-set=-all', '--no-new-privs'];
/** The folder is entered with the job's rights. The umask lets the next job write to the cache. */
const ENTER = ['/bin/sh', '-c', 'umask 002; cd "$1" || exit 1; shift; exec "$@"', 'sh'];

/**
 * Each job runs as a uid of its own, for hosts that allow no namespaces. A job's folder is the
 * record of its uid, so it keeps it until the folder is removed.
 */
export async function openSecondUser(options: IsolationOptions): Promise<Confinement> {
  if (process.getuid?.() !== 0)
    throw new Error('It needs the worker to run as root, as in Docker.');
  const setpriv = await findProgram('setpriv', options.path, 'util-linux');
  letJobsThrough(options.directory);

  const uids = await claimUids(options.directory);
  let lowerFirewall: (() => Promise<void>) | undefined;
  try {
    await endProcessesOf(uids);
    if (options.network === 'public') {
      const { raiseFirewall } = await import('./firewall.js');
      lowerFirewall = await raiseFirewall(uids, options.hostPorts);
    }
  } catch (error) {
    uids.release();
    throw error;
  }

  const openJobs = new Set<{ directory: string; uid: number }>();
  const uidFor = (directory: string) =>
    [...openJobs].find((other) => other.directory === directory)?.uid ??
    chooseUid(
      directory,
      uids,
      [...openJobs].map((other) => other.uid),
    );

  return {
    async open(job) {
      for (const folder of [job.directory, job.cache]) {
        mkdirSync(dirname(folder), { recursive: true, mode: 0o711 });
        mkdirSync(folder, { recursive: true, mode: 0o700 });
      }
      const uid = uidFor(job.directory);
      const opened = { directory: job.directory, uid };
      openJobs.add(opened);
      await handOver(job, uid);
      const groups = [await shareCache(job.cache), ...shareMirrors(job, options.directory)];
      const become = [setpriv, `--reuid=${uid}`, `--regid=${uid}`, `--groups=${groups.join()}`];
      return {
        confine: ({ argv, cwd, env = {} }) => ({
          argv: [...become, ...NO_PRIVILEGES, ...ENTER, cwd, ...argv],
          cwd: '/',
          env,
        }),
        async close() {
          const shared = [...openJobs].some((other) => other !== opened && other.uid === uid);
          if (!shared) await endProcessesOf({ first: uid, count: 1 });
          openJobs.delete(opened);
        },
      };
    },
    async close() {
      await endProcessesOf(uids);
      await lowerFirewall?.();
      uids.release();
    },
  };
}

/** Opens the worker's own folders for passing through. Those above it are not the worker's to open. */
function letJobsThrough(directory: string): void {
  for (let above = realPath(directory); above !== dirname(above);) {
    above = dirname(above);
    if ((statSync(above).mode & 0o001) === 0) {
      throw new Error(
        `Jobs could not reach ${directory}, because ${above} is closed to other users. ` +
          'Choose a --clone-dir outside it, such as /var/lib/oompa.',
      );
    }
  }
  for (const name of ['.', 'jobs', 'caches', 'mirrors']) {
    const folder = join(directory, name);
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    chmodSync(folder, statSync(folder).mode | 0o011);
  }
}

function chooseUid(directory: string, uids: IdBlock, inUse: number[]): number {
  const ownerOf = (path: string) => lstatSync(path, { throwIfNoEntry: false })?.uid;
  const all = Array.from({ length: uids.count }, (_, index) => uids.first + index);
  const jobs = dirname(directory);
  const taken = new Set([...inUse, ...readdirSync(jobs).map((name) => ownerOf(join(jobs, name)))]);
  const owner = ownerOf(directory);
  const uid = all.find((id) => id === owner) ?? all.find((id) => !taken.has(id));
  if (uid !== undefined) return uid;
  throw new Error(`${jobs} has reached the limit of ${uids.count} jobs. Finish or remove some.`);
}

/** A folder that has content and another owner comes from another mode or place. */
async function handOver(job: Job, uid: number): Promise<void> {
  if (statSync(job.directory).uid !== uid && readdirSync(job.directory).length > 0) {
    await runOnHost(['chown', '-hR', `${uid}:${uid}`, job.directory]);
  }
  chownSync(job.directory, uid, uid);
  chmodSync(job.directory, 0o700);
  makeJobFolders(job, uid);
}

async function shareCache(cache: string): Promise<number> {
  const group = groupFor(cache);
  if (statSync(cache).gid !== group && readdirSync(cache).length > 0) {
    await runOnHost(['chmod', '-R', 'g=u', cache]);
    await runOnHost(['find', cache, '-type', 'd', '-exec', 'chmod', 'g+s', '{}', '+']);
    await runOnHost(['chgrp', '-hR', `${group}`, cache]);
  }
  chownSync(cache, 0, group);
  chmodSync(cache, 0o2770);
  return group;
}

/** Closes each mirror that the job borrows from to the jobs of other repositories. */
function shareMirrors(job: Job, directory: string): number[] {
  const mirrors = join(directory, 'mirrors');
  return job.readOnly
    .filter((path) => contains(mirrors, path) && existsSync(path))
    .map((path) => {
      const mirror = join(mirrors, ...relative(mirrors, path).split(sep, 1));
      const group = groupFor(mirror);
      chownSync(mirror, 0, group);
      chmodSync(mirror, 0o750);
      return group;
    });
}

function endProcessesOf({ first, count }: IdBlock): Promise<void> {
  return killAll(() =>
    findProcesses('status', (status) => {
      const uid = Number(/^Uid:\t(\d+)/m.exec(status)?.[1]);
      return uid >= first && uid < first + count;
    }),
  );
}
