import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { checkToolchain } from '../../../src/cli/doctor/toolchain.js';
import { inEmptyJob } from '../../../src/jobs/probe-job.js';
import { inNewExecutor, PATH, withExecutor, writeFile } from '../../sandbox/host.js';
import { needing } from '../../support/isolation.js';
import { tempDirectory } from '../../support/temp.js';

needing(describe, 'bubblewrap')('under bubblewrap', () => {
  test("a project on PATH and a toolchain's logins stay closed, unless the operator names them", async () => {
    const root = tempDirectory();
    const files = [
      'shop/.env',
      'shop/lib/prices.rb',
      'maven/conf/settings.xml',
      'maven/conf/logging',
      'maven/bin/m2.conf',
    ];
    for (const file of files) writeFile(join(root, file), `${file}\n`);
    writeFile(join(root, 'shop/bin/shop'), '#!/bin/sh\necho runs\n', 0o755);
    const path = `${root}/shop/bin:${root}/maven/bin:${PATH}`;
    const script = `shop; cd ${root}; cat ${files.join(' ')} /etc/maven/settings.xml 2>/dev/null`;

    expect(await inNewExecutor('bubblewrap', { path }, script)).toBe(
      'runs\nmaven/conf/logging\nmaven/bin/m2.conf\n',
    );
    const readOnly = [join(root, 'maven/conf/settings.xml')];
    expect(await inNewExecutor('bubblewrap', { path, readOnly }, script)).toContain('settings.xml');
  });

  needing(test, 'cargo')('cargo builds and runs a program', async () => {
    const script = 'cargo new -q --vcs none hello && cd hello && cargo run -q --offline';
    expect(await inNewExecutor('bubblewrap', { hostEnv: process.env }, script)).toBe(
      'Hello, world!\n',
    );
  });

  needing(test, 'maven')('Maven starts without its settings', async () => {
    const pom =
      '<project><modelVersion>4.0.0</modelVersion><groupId>a</groupId><artifactId>b</artifactId><version>1</version></project>';
    const script = `echo '${pom}' > pom.xml; mvn -B --offline validate`;
    expect(await inNewExecutor('bubblewrap', {}, script)).toContain('BUILD SUCCESS');
  });
});

test('the doctor runs each program, and minds only those that do not work', async () => {
  const bin = tempDirectory();
  const programs = {
    cargo: 'echo no default toolchain >&2; exit 1',
    shim: 'exec /no/such/program',
    terse: 'echo unknown option >&2; exit 2',
  };
  for (const [name, body] of Object.entries(programs))
    writeFile(join(bin, name), `#!/bin/sh\n${body}\n`, 0o755);
  const needs = {
    repository: 'acme/widgets',
    files: new Map(),
    setup: [],
    verify: ['cd web && cargo test', 'shim; terse'],
  };

  const findings = await withExecutor('none', { path: `${bin}:${PATH}` }, (executor) =>
    inEmptyJob(executor, ({ shell, folder }) => checkToolchain(shell, folder, [needs])),
  );

  expect(findings.map(({ text }) => text)).toEqual([
    '`cargo --version` fails in the sandbox. no default toolchain',
    expect.stringMatching(/^`shim --version` fails.*no\/such/),
  ]);
});
