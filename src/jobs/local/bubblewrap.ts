import { homedir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { openGateway } from './gateway.js';
import { findProgram, runOnHost } from './host.js';
import { makeJobFolders } from './job-folders.js';
import { outermost, readOnlyMounts, systemPaths } from './mounts.js';
import { contains, realPath } from './paths.js';
import { shellQuote } from '../../process/run.js';
import type { Command } from '../../process/command.js';
import type { Confinement, IsolationOptions } from './sandbox.js';
import { toolchainPaths } from './toolchain.js';

const NAMESPACES = [
  ...['--unshare-user', '--unshare-pid', '--unshare-ipc', '--unshare-uts', '--unshare-cgroup-try'],
  // Root would otherwise keep its capabilities inside, and could undo the mounts.
  ...['--cap-drop', 'ALL', '--die-with-parent', '--new-session'],
  ...['--proc', '/proc', '--dev', '/dev', '--tmpfs', '/tmp'],
];

/** Each command gets namespaces of its own, and sees only the system, the toolchain and its job. */
export async function openBubblewrap(
  options: IsolationOptions,
  scratch: string,
): Promise<Confinement> {
  const bwrap = await findProgram('bwrap', options.path, 'bubblewrap');
  const system = systemPaths();
  await checkNamespaces(bwrap, system);

  const hidden = [options.directory, ...options.secrets];
  const folders = options.path.split(delimiter).map((folder) => resolve(folder));
  const tools = toolchainPaths(folders, [process.execPath], homedir(), hidden).filter(
    (path) => !options.secrets.some((secret) => contains(secret, path)),
  );
  const extra = [...tools, ...options.readOnly];
  const shared = outermost([...system, ...extra, ...extra.map(realPath)], hidden);
  const gateway =
    options.network === 'public'
      ? await openGateway(join(scratch, 'sockets'), options.hostPorts)
      : undefined;

  return {
    open(job) {
      makeJobFolders(job);
      const mounts = [
        ...readOnlyMounts([...shared, ...job.readOnly], hidden),
        ...['--bind', job.cache, job.cache, '--bind', job.directory, job.directory],
      ];
      const confine = ({ argv, cwd, env, network }: Command) => {
        const way = network ? gateway : undefined;
        return {
          argv: [
            ...[bwrap, ...NAMESPACES, ...mounts],
            ...(network && !gateway ? [] : ['--unshare-net', ...(way?.mounts ?? [])]),
            ...[
              '--chdir',
              cwd,
              '/bin/sh',
              '-c',
              `${way?.startRelay ?? ''}\nexec "$@"`,
              'sh',
              ...argv,
            ],
          ],
          cwd: '/',
          // Not --setenv, since any user can read arguments.
          env: { ...way?.env, ...env },
          hasKeeper: true,
        };
      };
      return Promise.resolve({ confine, close: () => Promise.resolve() });
    },
    close: async () => gateway?.close(),
  };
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
