import { mkdirSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { accountFiles } from './accounts.js';
import { findProgram, removeTree, runOnHost, succeeds } from './host.js';
import { outermost, readOnlyMounts, systemPaths } from './mounts.js';
import { contains, realPath } from './paths.js';
import { shellQuote } from '../../process/run.js';
import { routesToHost } from './routes.js';
import type { Confinement, LocalOptions } from './confinement.js';
import { bytesInMemory, roomFor } from './temporary.js';
import type { Toolchain } from './toolchain.js';

const NAMESPACES = [
  ...['--unshare-user', '--unshare-pid', '--unshare-ipc', '--unshare-uts', '--unshare-cgroup-try'],
  // Root would otherwise keep its capabilities inside, and could undo the mounts.
  ...['--cap-drop', 'ALL', '--die-with-parent', '--new-session'],
  ...['--proc', '/proc', '--dev', '/dev'],
];

const TEMPORARY = ['/tmp', '/var/tmp'];
/** The sandbox's root and its /dev are in memory too. */
const temporaryBytes = (runner: number) => bytesInMemory(runner, ['/', '/dev', ...TEMPORARY]);

/** Each job gets namespaces of its own, and sees only the system, the toolchain and its folders. */
export async function openBubblewrap(
  options: LocalOptions,
  scratch: string,
  toolchain: Toolchain,
): Promise<Confinement> {
  const bwrap = await findProgram('bwrap', options.path, 'bubblewrap');
  const system = systemPaths();
  await checkNamespaces(bwrap, system);

  // An operator who names such a file in --sandbox-path means jobs to have it.
  const named = options.readOnly.map(realPath);
  const logins = toolchain.loginFiles.filter((file) => !named.includes(realPath(file)));
  const hidden = [options.directory, ...options.secrets, ...logins];
  const tools = toolchain.paths.filter(
    (path) => !options.secrets.some((secret) => contains(secret, path)),
  );
  const extra = [...tools, ...options.readOnly];
  const shared = outermost([...system, ...extra, ...extra.map(realPath)], hidden);
  const ownNetwork = options.network === 'public';
  const cacheInside = join(options.directory, 'cache');
  // The worker's own account may be in a directory service, which jobs cannot ask.
  const files = accountFiles(scratch, [
    ...new Set([process.getuid?.() ?? 0, process.getgid?.() ?? 0]),
  ]);
  if (ownNetwork) files.push([hostsFile(scratch), '/etc/hosts']);
  const size = ['--size', String(roomFor(options.limits.memoryBytes))];
  // An older bubblewrap does not know --size, and gives each folder half of the host's memory.
  const sized = await succeeds([bwrap, ...size, '--tmpfs', '/tmp', '--version']);
  const temporary = TEMPORARY.flatMap((folder) => [...(sized ? size : []), '--tmpfs', folder]);

  return {
    sharesPorts: !ownNetwork,
    mounts: shared.filter((path) => !contains(scratch, path)).sort(),
    overlays: await hasOverlays(bwrap, system, join(scratch, 'overlay-trial')),
    enclose({ folder, repository, workspace }, cache) {
      const prefix = [
        ...[bwrap, ...NAMESPACES, ...temporary, ...(ownNetwork ? ['--unshare-net'] : [])],
        ...readOnlyMounts([...shared, repository.objects].filter(Boolean), hidden),
        ...files.flatMap((file) => ['--ro-bind', ...file]),
        ...['--bind', folder, folder],
        ...(cache.below ? overlay(cache.below, cache.folder) : ['--bind', cache.folder]),
        cacheInside,
      ];
      const routes = routesToHost(ownNetwork && workspace !== undefined ? options.hostPorts : []);
      return { prefix, cache: cacheInside, routes, temporaryBytes };
    },
  };
}

/** Servers that listen on the machine's own name, as Java's do, must find it on the job's loopback. */
function hostsFile(scratch: string): string {
  const path = join(scratch, 'hosts');
  writeFileSync(
    path,
    `127.0.0.1 localhost\n127.0.0.1 ${hostname()}\n::1 localhost ip6-localhost\n`,
  );
  return path;
}

/** The arguments, all but the mount point, that show `below` and keep changes to it in `folder`. */
function overlay(below: string, folder: string): string[] {
  const own = ['changes', 'work'].map((name) => join(folder, name));
  for (const path of own) mkdirSync(path, { recursive: true });
  return ['--overlay-src', below, '--overlay', ...own];
}

/** They take a recent bubblewrap, Linux 5.11 and a file system that suits, so only a trial can tell. */
function hasOverlays(bwrap: string, system: string[], folder: string): Promise<boolean> {
  const below = join(folder, 'below');
  mkdirSync(join(below, 'old'), { recursive: true });
  const mounts = [...readOnlyMounts(system, []), ...overlay(below, folder), '/cache'];
  // Replacing a folder needs extended attributes, which a file system may lack.
  const trial = ['sh', '-c', 'rmdir /cache/old && mkdir /cache/old'];
  return succeeds([bwrap, ...NAMESPACES, ...mounts, ...trial]).finally(() => removeTree(folder));
}

async function checkNamespaces(bwrap: string, system: string[]): Promise<void> {
  try {
    await runOnHost([bwrap, ...NAMESPACES, '--unshare-net', ...readOnlyMounts(system, []), 'true']);
  } catch (cause) {
    const profile = fileURLToPath(new URL('../../../deploy/apparmor-oompa-bwrap', import.meta.url));
    const installed = '/etc/apparmor.d/oompa-bwrap';
    throw new Error(
      `${(cause as Error).message}\nIt needs unprivileged user namespaces, which Docker denies by ` +
        'default. On Ubuntu 24.04 and later, allow them for bubblewrap with:\n' +
        `sudo install -m 644 ${shellQuote(profile)} ${installed} && sudo apparmor_parser -r ${installed}`,
      { cause },
    );
  }
}
