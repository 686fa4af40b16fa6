// Programs write to these folders whatever TMPDIR says, often under a fixed name.
import { existsSync, statfsSync, statSync } from 'node:fs';
import { relative, sep } from 'node:path';
import { shellQuote } from '../../process/run.js';
import { localShell } from '../../process/unconfined.js';
import { runOnHost, SYSTEM_PATH } from './host.js';
import type { IdBlock } from './id-block.js';
import { contains, orNothing, realPath } from './paths.js';

export const TEMPORARY_FOLDERS = ['/tmp', '/var/tmp', '/dev/shm'];

const TMPFS = 0x01021994;

/**
 * How large a job's folder in memory may get. It is past the job's limit, which is then met first: a
 * command that found no room would be taken for a sign that the host's disk is full.
 */
export const roomFor = (memoryBytes: number) => 2 * memoryBytes + 2 ** 30;

const present = () => [...new Set(TEMPORARY_FOLDERS.filter(existsSync).map(realPath))];

/**
 * A prefix for root, after which a command has temporary folders of its own, and `files` mounted.
 * Whatever of `needed` lies in the host's temporary folders stays in view.
 */
export function withOwnMounts(
  needed: string[],
  files: [string, string][],
  bytes: number,
): string[] {
  const paths = [...needed, ...needed.map(realPath)].filter(existsSync);
  const commands = present().flatMap((folder) => {
    const inside = paths.filter((path) => contains(folder, path));
    if (inside.includes(folder)) return [];
    const names = new Set(inside.flatMap((path) => relative(folder, path).split(sep, 1)));
    // The shell stays in the folder that is covered, so a relative path still leads there.
    const keep = (name: string) => [
      [statSync(`${folder}/${name}`).isDirectory() ? 'mkdir' : 'touch', `${folder}/${name}`],
      ['mount', '-n', '--no-canonicalize', '--rbind', `./${name}`, `${folder}/${name}`],
    ];
    const cover = [
      'mount',
      '-n',
      '-t',
      'tmpfs',
      '-o',
      `nosuid,nodev,size=${bytes}`,
      'tmpfs',
      folder,
    ];
    return [['cd', folder], cover, ...[...names].flatMap(keep)];
  });
  const script = [...files.map((file) => ['mount', '-n', '--bind', ...file]), ...commands]
    .map((words) => words.map(shellQuote).join(' '))
    .join('\n');
  const unshare = ['unshare', '--mount', '--propagation', 'slave'];
  return [
    '/usr/bin/env',
    `PATH=${SYSTEM_PATH}`,
    ...unshare,
    'sh',
    '-ec',
    `${script}\ncd /; exec "$@"`,
    'sh',
  ];
}

/** Where the folders are shared, a file that one uid leaves could not be replaced by the next. */
export async function removeTemporaryFiles({ first, count }: IdBlock): Promise<void> {
  const owned = ['-uid', `+${first - 1}`, '-uid', `-${first + count}`];
  const remove = ['-exec', 'rm', '-rf', '--one-file-system', '--', '{}', '+'];
  // find also fails if some other file goes while it looks.
  await runOnHost(['find', ...present(), '-maxdepth', '1', ...owned, ...remove]).catch(() => {});
}

/** What a job keeps in those of its folders that are in memory. */
export function bytesInMemory(runner: number, folders: string[]): Promise<number> {
  const disks = folders.flatMap((folder) =>
    orNothing(() => [statfsSync(`/proc/${runner}/root${folder}`)]),
  );
  const used = disks.map(({ type, blocks, bfree, bsize }) =>
    type === TMPFS ? (blocks - bfree) * bsize : 0,
  );
  return Promise.resolve(used.reduce((total, bytes) => total + bytes, 0));
}

/** What a uid keeps in the folders that all jobs share. */
export async function bytesOwnedBy(uid: number): Promise<number> {
  const top = ['find', ...present(), '-maxdepth', '1', '-uid', String(uid)];
  const argv = [...top, '-exec', 'du', '-sxk', '--', '{}', '+'];
  const { stdout } = await localShell({ PATH: SYSTEM_PATH })({ argv, cwd: '/' });
  return (stdout.match(/^\d+(?=\t)/gm) ?? []).reduce((total, kb) => total + Number(kb) * 1024, 0);
}
