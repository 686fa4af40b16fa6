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
import PQueue from 'p-queue';
import { accountFiles, addAccount, removeAccounts } from './accounts.js';
import { findProgram, runOnHost, succeeds } from './host.js';
import { claimUids, divide, groupFor, idsIn, type IdBlock } from './id-block.js';
import { contains, realPath } from './paths.js';
import { findProcesses, killAll } from '../../process/processes.js';
import type { Confinement, LocalOptions } from './confinement.js';
import {
  bytesInMemory,
  bytesOwnedBy,
  removeTemporaryFiles,
  roomFor,
  TEMPORARY_FOLDERS,
  withOwnMounts,
} from './temporary.js';
import type { Toolchain } from './toolchain.js';

const NO_PRIVILEGES = ['--inh-caps=-all', '--bounding-set=-all', '--no-new-privs'];

/**
 * Each job runs as a uid of its own, for hosts that allow no namespaces. A job's folder is the
 * record of its uid, so it keeps it until the folder is removed.
 */
export async function openSecondUser(
  options: LocalOptions,
  scratch: string,
  toolchain: Toolchain,
): Promise<Confinement> {
  if (process.getuid?.() !== 0)
    throw new Error('It needs the worker to run as root, as in Docker.');
  const setpriv = await findProgram('setpriv', options.path, 'util-linux');
  letJobsThrough(options.directory);

  const uids = await claimUids(options.directory);
  let lowerFirewall: (() => Promise<void>) | undefined;
  let accounts: [string, string][];
  const room = roomFor(options.limits.memoryBytes);
  let canMount: boolean;
  const clearUp = async (block: IdBlock) => {
    await endProcessesOf(block);
    if (!canMount) await removeTemporaryFiles(block);
  };
  try {
    accounts = accountFiles(scratch, idsIn(uids));
    // Root can on a host of its own, but not in Docker.
    canMount = await succeeds([...withOwnMounts([], accounts, room), 'true']);
    await clearUp(uids);
    if (options.network === 'public') {
      const { raiseFirewall } = await import('./firewall.js');
      lowerFirewall = await raiseFirewall(uids, options.hostPorts);
    }
  } catch (error) {
    uids.release();
    throw error;
  }

  const { workspaces, checks } = divide(uids);
  const openJobs = new Set<{ folder: string; uid: number }>();
  const uidFor = (folder: string, block: IdBlock) =>
    [...openJobs].find((other) => other.folder === folder)?.uid ??
    chooseUid(
      folder,
      block,
      [...openJobs].map((other) => other.uid),
    );
  // One job's end kills every process of its uid, so the next must not start meanwhile.
  const inTurn = new PQueue({ concurrency: 1 });

  return {
    sharesPorts: true,
    claim: ({ folder, workspace }, atEnd) =>
      inTurn.add(async () => {
        const uid = uidFor(folder, workspace === undefined ? checks : workspaces);
        const opened = { folder, uid };
        openJobs.add(opened);
        atEnd(() =>
          inTurn.add(async () => {
            openJobs.delete(opened);
            const shared = [...openJobs].some((other) => other.uid === uid);
            if (!shared) await clearUp({ first: uid, count: 1 });
          }),
        );
        await handOver(folder, uid);
        if (!canMount) addAccount(uid);
        return uid;
      }),
    enclose({ repository }, cache, uid = 0) {
      const group = shareMirror(repository.objects, options.directory);
      const groups = group === undefined ? '--clear-groups' : `--groups=${group}`;
      const needed = [
        options.directory,
        repository.objects,
        ...options.readOnly,
        ...toolchain.paths,
      ];
      const mounts = canMount ? withOwnMounts(needed.filter(Boolean), accounts, room) : [];
      const prefix = [
        ...mounts,
        setpriv,
        `--reuid=${uid}`,
        `--regid=${uid}`,
        groups,
        ...NO_PRIVILEGES,
      ];
      const temporaryBytes = (runner: number) =>
        canMount ? bytesInMemory(runner, TEMPORARY_FOLDERS) : bytesOwnedBy(uid);
      return { prefix, cache: cache.folder, temporaryBytes };
    },
    async close() {
      await clearUp(uids);
      await removeAccounts(uids);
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
  for (const name of ['.', 'jobs', 'cache-copies', 'mirrors']) {
    const folder = join(directory, name);
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    chmodSync(folder, statSync(folder).mode | 0o011);
  }
}

function chooseUid(directory: string, uids: IdBlock, inUse: number[]): number {
  const ownerOf = (path: string) => lstatSync(path, { throwIfNoEntry: false })?.uid;
  const all = idsIn(uids);
  const jobs = dirname(directory);
  const taken = new Set([...inUse, ...readdirSync(jobs).map((name) => ownerOf(join(jobs, name)))]);
  const owner = ownerOf(directory);
  const uid = all.find((id) => id === owner) ?? all.find((id) => !taken.has(id));
  if (uid !== undefined) return uid;
  throw new Error(`${jobs} has reached the limit of ${uids.count} jobs. Finish or remove some.`);
}

/** A folder that has content and another owner comes from another mode or place. */
async function handOver(folder: string, uid: number): Promise<void> {
  if (statSync(folder).uid !== uid && readdirSync(folder).length > 0) {
    await runOnHost(['chown', '-hR', `${uid}:${uid}`, folder]);
  }
  chownSync(folder, uid, uid);
  chmodSync(folder, 0o700);
}

/** Closes the mirror that a job borrows from to all but a group, and returns that group. */
function shareMirror(objects: string, directory: string): number | undefined {
  const mirrors = join(directory, 'mirrors');
  if (!contains(mirrors, objects) || !existsSync(objects)) return undefined;
  const mirror = join(mirrors, ...relative(mirrors, objects).split(sep, 1));
  const group = groupFor(mirror);
  chownSync(mirror, 0, group);
  chmodSync(mirror, 0o750);
  return group;
}

function endProcessesOf({ first, count }: IdBlock): Promise<void> {
  return killAll(() =>
    findProcesses('status', (status) => {
      const uid = Number(/^Uid:\t(\d+)/m.exec(status)?.[1]);
      return uid >= first && uid < first + count;
    }),
  );
}
