import { symlinkSync } from 'node:fs';
import { join, relative } from 'node:path';
import { expect, test } from '@jest/globals';
import { outermost } from '../../src/jobs/local/mounts.js';
import { findToolchain } from '../../src/jobs/local/toolchain.js';
import { tempDirectory } from '../support/temp.js';
import { writeFile } from './host.js';

/** Makes the files in a new home. Those in a `bin` or with a `*` after them are programs. */
function homeWith(files: string) {
  const home = tempDirectory();
  for (const file of files.split(' '))
    writeFile(join(home, file.replace('*', '')), '', /bin\/|\*/.test(file) ? 0o755 : 0o644);
  const find = (folder: string, env = {}) => {
    const found = findToolchain(
      { path: join(home, folder), home, env },
      [],
      [join(home, 'own/key')],
    );
    const names = (paths) =>
      paths
        .map((path) => relative(home, path))
        .sort()
        .join(' ');
    return { ...found, paths: names(outermost(found.paths, [])), logins: names(found.loginFiles) };
  };
  return { home, find };
}

test.each([
  ['a project with a .env', 'x/bin', 'x/bin/rails x/lib/a x/.env', 'x/bin'],
  ['a project under git', 'x/bin', 'x/bin/run x/lib/a x/.git/HEAD', 'x/bin'],
  ['a project in a monorepo', 'x/bin', 'x/bin/run x/lib/a x/package.json', 'x/bin'],
  ["a project's tools", 'x/t/bin', 'x/t/bin/run x/t/lib/a x/.git/HEAD', 'x/t/bin'],
  ["a project's scripts", 'x/s', 'x/s/run* x/s/.secrets x/.git/HEAD', 'x/s/run'],
  [
    'Node from nvm',
    '.nvm/v/bin',
    '.nvm/v/bin/node .nvm/v/lib/a .nvm/.git/HEAD',
    '.nvm/v/bin .nvm/v/lib',
  ],
  ['the top of a project', 'x', 'x/run* x/.env x/lib/a', 'x/run'],
  [
    'a project that is its own venv',
    'x/bin',
    'x/bin/pip x/pyvenv.cfg x/.env',
    'x/bin x/pyvenv.cfg',
  ],
  ['an unknown tool', 'x/bin', 'x/bin/run x/lib/a x/config/secrets.yml', 'x/bin x/lib'],
  ['Node', 'x/bin', 'x/bin/node x/lib/a x/include/a x/etc/npmrc', 'x/bin x/include x/lib'],
  ['Go', 'x/bin', 'x/bin/go x/pkg/tool/a x/src/runtime/a', 'x'],
  ['pyenv, which is a clone', 'x/shims', 'x/shims/python x/versions/a x/.git/HEAD', 'x'],
  ['Homebrew', 'x/bin', 'x/bin/brew x/Cellar/a x/var/postgres', 'x/Cellar x/bin'],
  ['the home', '', 'run* lib/a', ''],
  ['~/bin', 'bin', 'bin/run lib/a', 'bin'],
  ['~/.local', '.local/bin', '.local/bin/run .local/lib/a', '.local/bin'],
  ["a folder with the worker's key", 'own/bin', 'own/bin/run own/lib/a', 'own/bin'],
  [
    'rustup',
    '.cargo/bin',
    '.cargo/bin/rustup .cargo/credentials.toml .rustup/toolchains/a',
    '.cargo/bin .rustup',
  ],
])('of %s, with "%s" on PATH, jobs get only what programs need', (_, folder, files, mounted) => {
  expect(homeWith(files).find(folder).paths).toBe(mounted);
});

test('a link to a program in a project brings only that program', () => {
  const { home, find } = homeWith('bin/other shop/bin/shop shop/lib/a shop/.env');
  symlinkSync('../shop/bin/shop', join(home, 'bin/shop'));
  expect(find('bin').paths).toBe('bin shop/bin/shop');
});

test.each([
  ['x/bin', 'x/bin/m2.conf', 'x/conf/settings.xml'],
  ['x/bin', 'x/bin/conda x/conda-meta/a', 'x/.condarc'],
  ['x/bin', 'x/bin/run', 'x/bin/.env'],
  ['x/shims', 'x/shims/mvn', 'x/installs/maven/3/conf/settings.xml'],
])('with %s on PATH, and %s, %s is known to hold logins', (folder, files, login) => {
  expect(homeWith(`${files} ${login}`).find(folder).logins).toBe(login);
});

test("RUSTUP_HOME and JAVA_HOME are passed on, and no other of the worker's variables", () => {
  const { home, find } = homeWith('bin/rustup rust/toolchains/a jdk/bin/java jdk/release');
  const homes = { RUSTUP_HOME: join(home, 'rust'), JAVA_HOME: join(home, 'jdk') };
  const { env, paths } = find('bin', { ...homes, GITHUB_TOKEN: 'token' });
  expect([env, paths]).toEqual([homes, 'bin jdk rust']);
});
