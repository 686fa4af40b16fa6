import { existsSync, readdirSync, readlinkSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { contains, realPath } from './paths.js';

const PROGRAM_FOLDERS = ['bin', 'sbin', 'shims'];
const SIGNS_OF_AN_INSTALLATION = ['lib', 'libexec', 'pkg/tool'];

/**
 * What must be readable for `programs`, and the programs in `folders`, to work. A `bin` brings its
 * installation along, as Go, nvm and conda need, unless that would show one of `privatePaths`.
 */
export function toolchainPaths(
  folders: string[],
  programs: string[],
  home: string,
  privatePaths: string[],
): string[] {
  const holds = (folder: string, path: string) => contains(realPath(folder), realPath(path));
  // ~/.local looks like an installation, but it also holds keyrings and shell history.
  const personal = [join(home, '.local'), ...privatePaths];

  const installationOf = (folder: string): string | undefined => {
    const packages = /^.*?\/node_modules(?=\/)/.exec(folder)?.[0];
    if (packages) return packages;
    const prefix = dirname(folder);
    const installed =
      PROGRAM_FOLDERS.includes(basename(folder)) &&
      SIGNS_OF_AN_INSTALLATION.some((sign) => existsSync(join(prefix, sign))) &&
      !personal.some((path) => holds(prefix, path));
    return installed ? prefix : undefined;
  };

  const usable = folders.filter((folder) => existsSync(folder) && !holds(folder, home));
  const linked = [...new Set(usable.map(realPath))].flatMap(linkedPrograms);
  const paths = [
    ...usable.map((folder) => installationOf(folder) ?? folder),
    ...[...programs, ...linked].map((program) => installationOf(dirname(program)) ?? program),
  ];
  return [...new Set(paths)];
}

/** Where a folder's links lead, as with pipx, or a /usr/local/bin/go that points into /opt. */
function linkedPrograms(folder: string): string[] {
  return orNothing(() => readdirSync(folder, { withFileTypes: true }))
    .filter((entry) => entry.isSymbolicLink())
    .flatMap((entry) =>
      orNothing(() => {
        const link = join(folder, entry.name);
        const target = statSync(link);
        const executable = target.isFile() && (target.mode & 0o111) !== 0;
        return executable ? [resolve(folder, readlinkSync(link)), realPath(link)] : [];
      }),
    );
}

/** A PATH often names things that are broken or closed to this user. A shell passes over them too. */
function orNothing<T>(list: () => T[]): T[] {
  try {
    return list();
  } catch {
    return [];
  }
}
