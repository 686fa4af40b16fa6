import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { programsOf } from '../../../src/cli/doctor/toolchain.js';
import { startGitHub } from '../../support/github/index.js';
import { needing } from '../../support/isolation.js';
import { hang, httpError, say, startModel } from '../../support/model.js';
import { runOompa, startOompa } from '../../support/oompa.js';
import { tempDirectory } from '../../support/temp.js';
import { until } from '../../support/until.js';

let github, model, home;

beforeEach(async () => {
  [github, model] = await Promise.all([startGitHub(), startModel(() => say('OK'))]);
  home = tempDirectory();
});

afterEach(() => Promise.all([github.close(), model.close()]));

const options = (env = {}) => ({ home, env: { ...github.env, ...model.vertexEnv, ...env } });
const doctor = (env?) => runOompa(['doctor'], options(env));
const marked = (mark, stdout) =>
  stdout.split('\n').flatMap((line) => (line.startsWith(mark) ? line.slice(2, 16).trim() : []));

function labelledRepository(name = 'acme/widgets', files = {}) {
  const repo = github.addRepository(name, { files: { 'a.txt': 'one\n', ...files } });
  repo.createLabel('good-for-ai');
  return repo;
}

test('a sound installation passes, with one model call and nothing left behind', async () => {
  labelledRepository('acme/widgets', { 'package.json': '{}' });

  const { code, stdout } = await doctor();

  expect(marked('✓', stdout)).toEqual([
    ...['Settings', 'Git', 'Credentials', 'Installation', 'Permissions', 'Repositories', 'Label'],
    ...['oompa.yml', 'CI secrets', 'Git access', 'Claude Code', 'Limits', 'Toolchain', 'Model'],
  ]);
  expect(marked('!', stdout)).toEqual(['Sandbox']);
  expect(stdout).toContain('The sandbox has git, node');
  expect(code).toBe(0);
  expect(model.requests).toHaveLength(1);
  expect(readdirSync(home)).toEqual([]);
});

test('a workflow that would stop the work comes with the line to add, and what is unknown with a warning', async () => {
  const job = { 'runs-on': 'self-hosted', env: { KEY: '${{ secrets.DEPLOY_KEY }}' } };
  const jobs = { test: { ...job, steps: [{ uses: 'actions/checkout@v4' }] } };
  const repo = labelledRepository('acme/widgets', {
    '.github/workflows/ci.yml': JSON.stringify({ on: 'push', jobs }),
  });

  const stopped = await doctor();
  expect(marked('✗', stopped.stdout)).toEqual(['CI secrets']);
  expect(stopped.stdout).toMatch(/workflows\/ci\.yml[^]*^ +ci-secrets: \[DEPLOY_KEY\]$/m);

  repo.commit('maintainer', { files: { '.github/oompa.yml': 'ci-secrets: [DEPLOY_KEY]' } });
  const { code, stdout } = await doctor();
  expect(stdout).toMatch(/! CI secrets[^]*`permissions:`[^]*! CI secrets[^]*self-hosted/);
  expect(code).toBe(0);
});

test('many faults are all reported at once, each with its fix', async () => {
  github.addRepository('acme/widgets', { files: { '.github/oompa.yml': 'verfy: []\n' } });
  github.addRepository('acme/gears', {
    files: { '.github/oompa.yml': 'verify: [CI=1 gearlint .]\n' },
  });
  Object.assign(github.installation('acme').permissions, { issues: 'read' });
  model.script = () => httpError(404);

  const { code, stdout } = await doctor({ OOMPA_REPO: 'widgets,gears,absent' });

  expect(marked('✗', stdout)).toEqual([
    'Permissions',
    'Repositories',
    'Label',
    'oompa.yml',
    'Toolchain',
    'Model',
  ]);
  for (const fault of stdout.split(/^(?=\S)/m).filter((part) => part.startsWith('✗'))) {
    expect(fault).toContain('Fix: ');
  }
  expect(stdout).toMatch(
    /issues: write[^]*acme\/absent[^]*gh label create[^]*verfy[^]*no gearlint, for acme\/gears/,
  );
  expect(code).toBe(1);
});

test('a wrong setting hides none of the checks that do not need it', async () => {
  labelledRepository();

  const { stdout } = await doctor({ CLOUD_ML_REGION: '', OOMPA_RUN_BUDGET: 'lots' });

  expect(stdout).toMatch(/CLOUD_ML_REGION[^]*OOMPA_RUN_BUDGET/);
  expect([marked('✗', stdout), marked('-', stdout)]).toEqual([['Settings'], ['Model']]);
  expect(marked('✓', stdout)).toEqual(expect.arrayContaining(['Git access', 'Toolchain']));
});

test('a key that GitHub refuses, an old git and a missing CLI do not hide each other', async () => {
  const bin = join(home, 'bin');
  mkdirSync(bin);
  writeFileSync(join(bin, 'git'), '#!/bin/sh\necho git version 2.9.5\n', { mode: 0o755 });

  const { stdout } = await doctor({
    APP_ID: '1',
    PATH: `${bin}:/usr/bin:/bin`,
    OOMPA_CLAUDE_BIN: 'no-claude',
  });

  expect(marked('✗', stdout)).toEqual(['Git', 'Credentials', 'Claude Code']);
  expect(stdout).toMatch(/2\.9\.5 is too old[^]*Check APP_ID/);
});

test('an account without the App gets the link for installing it', async () => {
  labelledRepository();

  const { stdout } = await doctor({ OOMPA_OWNER: 'other', CLOUD_ML_REGION: '' });

  expect(stdout).toMatch(/not installed on other\n +Fix: .*\/installations\/new/);
});

test('a personal token that cannot push is found out', async () => {
  labelledRepository();
  const withTokenOf = (login) =>
    doctor({
      APP_ID: '',
      PRIVATE_KEY: '',
      GITHUB_TOKEN: github.personalToken(login),
      OOMPA_REPO: 'acme/widgets',
    });

  expect((await withTokenOf('maintainer')).code).toBe(0);
  expect(marked('✗', (await withTokenOf('stranger')).stdout)).toEqual(['Git access']);
});

test('Ctrl-C during the model call leaves nothing behind', async () => {
  labelledRepository();
  model.script = hang;
  const oompa = startOompa(['doctor'], options());
  await until(() => model.requests.length > 0);

  expect(await oompa.stop('SIGINT')).toBe(130);
  expect(readdirSync(home)).toEqual([]);
});

needing(test, 'bubblewrap')(
  "it runs in a real sandbox beside a worker, and leaves the worker's alone",
  async () => {
    labelledRepository();
    const env = { OOMPA_ISOLATION: 'bubblewrap' };
    const worker = startOompa(['run'], options(env));
    try {
      await until(() => worker.stdout.includes('Looking for'));
      const files = () => readdirSync(join(home, 'oompa-work'), { recursive: true }).sort();
      const before = files();

      const { code, stdout } = await doctor(env);

      expect(stdout).toMatch(
        /✓ Sandbox +bubblewrap[^]*✓ Mounts[^]*\/etc\/passwd,[^]*\/usr\b[^]*✓ Model/,
      );
      expect(code).toBe(0);
      expect(files()).toEqual(before);
    } finally {
      await worker.stop();
    }
    expect(await worker.exited).toBe(0);
  },
);

test.each([
  ['go vet ./... && CGO_ENABLED=0 go test ./... 2>&1 | tee log', ['go', 'go', 'tee']],
  ['A="b c" npm ci; ./hack/check.sh; bin/lint # then; more', ['npm']],
  ['echo "a; b" && (cd web && yarn \\\n test)', ['echo', 'cd', 'yarn']],
  ['if test -f x; then $TOOL; fi', ['test']],
])('the programs of %j are %j', (line, programs) => {
  expect(programsOf(line)).toEqual(programs);
});
