// Tells a toolchain from a project. Both can have a `bin` on PATH and a `lib` beside it.
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { contains, namesIn } from './paths.js';

/** Where installed software keeps its code. Its settings, in `etc` or `conf`, may hold a login. */
const USUAL_PARTS = /^(s?bin|shims|lib(32|64|exec)?|include|share|\w+-(linux|none|w64)-\w+)$/;
const EVERYTHING = /^/;

/** Toolchains that need more than the usual parts, each known by files that no project has. */
const KNOWN: { signs: string[]; parts: RegExp }[] = [
  { signs: ['pkg/tool', 'src/runtime'], parts: EVERYTHING }, // Go
  { signs: ['release', 'bin/java'], parts: EVERYTHING },
  { signs: ['conda-meta'], parts: EVERYTHING },
  { signs: ['shims', 'versions'], parts: EVERYTHING }, // pyenv, rbenv and their kin
  { signs: ['shims', 'installs'], parts: EVERYTHING }, // asdf and mise
  { signs: ['Cellar'], parts: /^(Cellar|opt)$/ }, // Homebrew
  { signs: ['pyvenv.cfg'], parts: /^pyvenv\.cfg$/ },
  { signs: ['bin/m2.conf'], parts: /^(boot|conf)$/ }, // Maven
  { signs: ['bin/nvcc'], parts: /^(nvvm|targets)$/ },
];

const SIGNS_OF_A_PROJECT =
  /^(\.git|\.hg|\.svn|\.env.*|Gemfile|Rakefile|Makefile|Dockerfile|package\.json|composer\.json|pyproject\.toml|setup\.py|go\.mod|Cargo\.toml|pom\.xml|build\.gradle.*|mix\.exs|pubspec\.yaml)$/;

/** Where package managers keep logins inside an installation. */
const LOGIN_FILES = [
  ...['.env', '.npmrc', 'etc/npmrc', 'pip.conf', '.condarc', 'condarc', 'etc/gemrc'],
  ...['conf/settings.xml', 'conf/management/jmxremote.password'],
];

/** Version managers such as nvm and Homebrew are clones too, with their installations inside. */
const MANAGER = /\/(\.[^/]+|versions|installs|Cellar|node_modules)(\/|$)/;

/** Whether a folder is the top of a project, or part of a clone. A home that is under git is none. */
export function isProject(folder: string, home: string): boolean {
  if (namesIn(folder).some((name) => SIGNS_OF_A_PROJECT.test(name))) return true;
  for (let above = dirname(folder); !contains(above, home); above = dirname(above)) {
    if (!existsSync(join(above, '.git'))) continue;
    return !MANAGER.test(folder.slice(dirname(above).length)) && !existsSync(join(above, 'Cellar'));
  }
  return false;
}

/** What programs need of the folder above their `bin`. Nothing, if that is no toolchain. */
export function partsOf(prefix: string, home: string): string[] {
  const known = KNOWN.find(({ signs }) => signs.every((sign) => existsSync(join(prefix, sign))));
  if (known?.parts === EVERYTHING) return [prefix];
  const names = namesIn(prefix);
  const hasLibraries = names.includes('lib') || names.includes('libexec');
  if (!known && (!hasLibraries || isProject(prefix, home))) return [];
  return names
    .filter((name) => USUAL_PARTS.test(name) || known?.parts.test(name))
    .map((name) => join(prefix, name));
}

/** The files that may hold a password, in an installation and in those that it manages. */
export function loginFilesIn(prefix: string): string[] {
  const inside = (folder: string) => namesIn(folder).map((name) => join(folder, name));
  const managed = [
    ...['versions', 'envs'].flatMap((name) => inside(join(prefix, name))),
    ...inside(join(prefix, 'installs')).flatMap(inside),
  ];
  return [prefix, ...managed]
    .flatMap((folder) => LOGIN_FILES.map((name) => join(folder, name)))
    .filter((path) => existsSync(path));
}
