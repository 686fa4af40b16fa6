import { lstatSync, readdirSync, readlinkSync, statSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { contains, realPath } from './paths.js';

const SYSTEM_FOLDERS = ['/usr', '/bin', '/sbin', '/lib', '/lib32', '/lib64', '/nix/store'];

/** Only what programs need of /etc. The rest holds host keys, password hashes and registry logins. */
const ETC =
  /^(alternatives|ca-certificates|crypto-policies|fonts|group|hosts|java.*|ld\.so\..*|localtime|mime\.types|nsswitch\.conf|os-release|passwd|perl|protocols|python.*|resolv\.conf|services)$/;
const DEEPER_IN_ETC = [
  ...['maven/m2.conf', 'maven/logging', 'maven/toolchains.xml'],
  'ssl/certs',
  'ssl/cert.pem',
  'ssl/openssl.cnf',
  'pki/ca-trust',
  'pki/tls/certs',
  'pki/tls/cert.pem',
];

export function systemPaths(): string[] {
  const etc = [...readdirSync('/etc').filter((name) => ETC.test(name)), ...DEEPER_IN_ETC];
  return [...SYSTEM_FOLDERS, ...etc.map((name) => join('/etc', name))].filter((path) =>
    statSync(path, { throwIfNoEntry: false }),
  );
}

/** Drops each path that another one already shows. */
export function outermost(paths: string[], hidden: string[]): string[] {
  const shows = (outer: string, path: string) =>
    contains(outer, path) && !hidden.some((it) => contains(outer, it) && contains(it, path));
  const kept: string[] = [];
  for (const path of paths.toSorted((a, b) => a.length - b.length)) {
    if (!kept.some((outer) => outer === path || shows(outer, path))) kept.push(path);
  }
  return kept;
}

/** Arguments for bubblewrap that show `paths` read-only, without whatever of `hidden` is in them. */
export function readOnlyMounts(paths: string[], hidden: string[]): string[] {
  const secrets = hidden.map(realPath);
  return outermost(paths, secrets).flatMap((path) => {
    const source = realPath(path);
    const inside = secrets
      .filter((secret) => contains(source, secret))
      .map((secret) => join(path, relative(source, secret)));
    return inside.includes(path) ? [] : ['--ro-bind-try', source, path, ...masks(inside)];
  });
}

/**
 * A mount over a file is lost when the file is replaced, as the state is at each save. So a secret
 * file's folder is built anew from its other entries, less backups such as `state.json.bak`.
 */
function masks(secrets: string[]): string[] {
  const isFolder = (path: string) => statSync(path, { throwIfNoEntry: false })?.isDirectory();
  const tops = outermost(secrets, []);
  const files = tops.filter((secret) => !isFolder(secret));
  const isSecret = (path: string) =>
    files.some((file) => path === file || path.startsWith(`${file}.`));
  const parents = [...new Set(files.map(dirname))].filter(isFolder).sort();
  return [
    ...parents.flatMap((parent) => [
      ...['--tmpfs', parent],
      ...readdirSync(parent)
        .map((name) => join(parent, name))
        .filter((path) => !isSecret(path))
        .flatMap(show),
    ]),
    ...tops.filter(isFolder).flatMap((folder) => ['--tmpfs', folder]),
  ];
}

function show(path: string): string[] {
  return lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink()
    ? ['--symlink', readlinkSync(path), path]
    : ['--ro-bind-try', path, path];
}
