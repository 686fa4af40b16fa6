import { existsSync, readdirSync, readlinkSync, statSync } from 'node:fs';
import { basename, delimiter, dirname, join, resolve } from 'node:path';
import { isProject, loginFilesIn, partsOf } from './installation.js';
import { contains, namesIn, orNothing, realPath } from './paths.js';

const PROGRAM_FOLDERS = ['bin', 'sbin', 'shims'];

/** The host's tools, as jobs get them. */
export interface Toolchain {
  /** What must be readable for them to work. */
  paths: string[];
  /** Files in or beside those that may hold a password. */
  loginFiles: string[];
  /** Variables that lead a tool to its installation, which it would look for under the job's HOME. */
  env: Record<string, string>;
}

export interface ToolchainHost {
  /** The worker's PATH. */
  path: string;
  home: string;
  /** The worker's variables. */
  env: Record<string, string | undefined>;
}

/**
 * Finds what `programs`, and the programs on PATH, need. A `bin` brings its installation along, as
 * Go, nvm and conda need, unless that is a project or would show one of `privatePaths`.
 */
export function findToolchain(
  host: ToolchainHost,
  programs: string[],
  privatePaths: string[],
): Toolchain {
  const { home } = host;
  const holds = (folder: string, path: string) => contains(realPath(folder), realPath(path));
  // ~/.local looks like an installation, but it also holds keyrings and shell history.
  const personal = [join(home, '.local'), ...privatePaths];
  const prefixes = new Map<string, string[]>();

  const installationOf = (folder: string): string[] => {
    const packages = /^.*?\/node_modules(?=\/)/.exec(folder)?.[0];
    if (packages) return [packages];
    if (!PROGRAM_FOLDERS.includes(basename(folder))) return [];
    const prefix = dirname(folder);
    const parts =
      prefixes.get(prefix) ??
      (personal.some((path) => holds(prefix, path)) ? [] : partsOf(prefix, home));
    prefixes.set(prefix, parts);
    return parts;
  };

  const homes = toolHomes(host);
  const folders = [
    ...host.path.split(delimiter),
    ...(homes.JAVA_HOME ? [join(homes.JAVA_HOME, 'bin')] : []),
  ]
    .filter((folder) => existsSync(folder) && !holds(folder, home))
    .map((folder) => resolve(folder));
  const linked = [...new Set(folders.map(realPath))].flatMap(linkedPrograms);
  const paths = [
    ...folders.flatMap((folder) => [...programsIn(folder, home), ...installationOf(folder)]),
    ...[...programs, ...linked].flatMap((each) => [each, ...installationOf(dirname(each))]),
    ...(homes.RUSTUP_HOME ? [homes.RUSTUP_HOME] : []),
  ];
  return {
    paths: [...new Set(paths)],
    loginFiles: [...folders, ...prefixes.keys()].flatMap(loginFilesIn),
    env: homes,
  };
}

function toolHomes({ path, home, env }: ToolchainHost): Record<string, string> {
  const hasRustup = path.split(delimiter).some((folder) => existsSync(join(folder, 'rustup')));
  const rustup = env.RUSTUP_HOME || join(home, '.rustup');
  const java = env.JAVA_HOME;
  return {
    ...(hasRustup && existsSync(join(rustup, 'toolchains')) && { RUSTUP_HOME: resolve(rustup) }),
    ...(java && existsSync(join(java, 'bin/java')) && { JAVA_HOME: resolve(java) }),
  };
}

/** The folder itself, unless it is part of a project, which people also put on PATH. */
function programsIn(folder: string, home: string): string[] {
  if (PROGRAM_FOLDERS.includes(basename(folder)) || !isProject(folder, home)) return [folder];
  return namesIn(folder)
    .map((name) => join(folder, name))
    .filter(isProgram);
}

/** Where a folder's links lead, as with pipx, or a /usr/local/bin/go that points into /opt. */
function linkedPrograms(folder: string): string[] {
  return orNothing(() => readdirSync(folder, { withFileTypes: true }))
    .filter((entry) => entry.isSymbolicLink())
    .map((entry) => join(folder, entry.name))
    .filter(isProgram)
    .flatMap((link) => [resolve(folder, readlinkSync(link)), realPath(link)]);
}

function isProgram(path: string): boolean {
  return orNothing(() => [statSync(path)]).some((it) => it.isFile() && (it.mode & 0o111) !== 0);
}
