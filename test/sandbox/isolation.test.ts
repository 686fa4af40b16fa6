import { execFileSync, spawn } from 'node:child_process';
import {
  chmodSync,
  existsSync,
  mkdirSync,
  readdirSync,
  renameSync,
  statSync,
  symlinkSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { afterEach, describe, expect, test } from '@jest/globals';
import { openIsolation } from '../../src/jobs/local/isolation.js';
import { shellQuote } from '../../src/process/run.js';
import { toolchainPaths } from '../../src/jobs/local/toolchain.js';
import { needing } from '../support/isolation.js';
import { tempDirectory } from '../support/temp.js';
import { until } from '../support/until.js';
import { openJob, PATH, playApart, script, sleeper, workerOptions, writeFile } from './host.js';

const opened = [];
afterEach(() => Promise.all(opened.splice(0).map((isolation) => isolation.close())));

async function startWorker(mode, changes = {}) {
  const options = workerOptions(mode, changes);
  const isolation = await openIsolation(options);
  opened.push(isolation);
  const job = (name = 'one', repository?) => openJob(isolation, options, name, repository);
  return { isolation, directory: options.directory, job };
}

const program = (path, body) => writeFile(path, `#!/bin/sh\n${body}\n`, 0o755);

for (const mode of ['bubblewrap', 'user', 'none'] as const) {
  needing(describe, mode)(`in ${mode} mode`, () => {
    test('a job has a home, caches and the chosen variables, and nothing else', async () => {
      const job = await (await startWorker(mode, { env: { CGO_ENABLED: '0' } })).job();
      const ran = await job.sh('touch "$HOME/a" "$TMPDIR/b" && env');
      const { PWD, ...env } = Object.fromEntries(
        ran.stdout
          .trim()
          .split('\n')
          .map((line) => line.split('=')),
      );
      expect(PWD).toBe(job.directory);
      expect({ ...env, OLDPWD: undefined, SHLVL: undefined, _: undefined }).toEqual({
        PATH,
        LANG: 'C.UTF-8',
        CGO_ENABLED: '0',
        HOME: `${job.directory}/home`,
        TMPDIR: `${job.directory}/tmp`,
        GOMODCACHE: `${job.cache}/go-mod`,
        GOCACHE: `${job.cache}/go-build`,
        npm_config_cache: `${job.cache}/npm`,
        PIP_CACHE_DIR: `${job.cache}/pip`,
      });
    });

    test('stopping interrupts the program itself, which gets its last words', async () => {
      const job = await (await startWorker(mode)).job();
      const stop = new AbortController();
      const ran = await job.sh(
        'trap "echo cost >&2; exit 0" INT; echo ready; while :; do sleep 0.1; done',
        {
          signal: stop.signal,
          onStdout: () => stop.abort(),
        },
      );
      expect(ran).toMatchObject({ exitCode: 0, stderr: 'cost\n', timedOut: false });
    });

    test('closing a job ends even a command that ignores the interrupt', async () => {
      const job = await (await startWorker(mode)).job();
      const { command, count } = sleeper();
      const running = job.sh(`trap '' INT; setsid ${command} & ${command}`);
      await until(() => count() === 2);
      await job.sandbox.close();
      expect((await running).exitCode).toBeNull();
      await until(() => count() === 0);
    });

    test("a command's children end with it, and those of the job's other commands go on", async () => {
      const job = await (await startWorker(mode)).job();
      const [own, other] = [sleeper(), sleeper()];
      void job.sh(other.command);
      const strays = ['', 'nohup', 'setsid', 'env -i setsid'].map(
        (how) => `${how} ${own.command} &`,
      );
      const running = job.sh(`${strays.join(' ')} until [ -e go ]; do sleep 0.01; done`);
      await until(() => own.count() === 4 && other.count());
      await job.sh('touch go');
      expect((await running).exitCode).toBe(0);
      await until(() => own.count() === 0);
      expect(other.count()).toBe(1);
    });

    test('nothing outlives a worker that is killed', async () => {
      const { command, count } = sleeper();
      const scene = {
        options: workerOptions(mode),
        script: `trap '' INT; setsid ${command} & ${command}`,
      };
      const [node, ...args] = script('worker', scene);
      const worker = spawn(node, args, { stdio: 'ignore' });
      await until(() => count() === 2);
      worker.kill('SIGKILL');
      expect(await until(() => count() === 0)).toBe(true);
    });

    test('a job and its cache still work after a restart, whatever opened in between', async () => {
      const before = await startWorker(mode);
      await (
        await before.job('old')
      ).sh('echo work > file; mkdir $GOCACHE; echo 1 > $GOCACHE/built');
      await before.isolation.close();
      const after = await startWorker(mode, { directory: before.directory });
      await (await after.job('new')).sh('echo 2 >> $GOCACHE/built; echo 3 > $GOCACHE/more');
      const ran = await (await after.job('old')).sh('echo on >> file; cat file $GOCACHE/*');
      expect(ran.stdout).toBe('work\non\n1\n2\n3\n');
    });

    test('git can start a launch by itself, to fetch from a job', async () => {
      const job = await (await startWorker(mode)).job();
      await job.sh(
        'git init -q && git -c user.name=a -c user.email=a@b.test commit -q --allow-empty -m Fix',
      );
      const launch = job.sandbox.confine({ argv: ['git', 'upload-pack'], cwd: job.directory });
      const variables = Object.entries(launch.env).map((entry) => entry.join('='));
      const uploadPack = ['env', '-i', ...variables, ...launch.argv].map(shellQuote).join(' ');
      const cwd = tempDirectory();
      const git = (...args) => execFileSync('git', args, { cwd, env: { PATH }, encoding: 'utf8' });
      git('init', '-q', '--bare');
      git('fetch', '-q', `--upload-pack=${uploadPack}`, job.directory, 'HEAD');
      expect(git('log', '--format=%s', 'FETCH_HEAD')).toBe('Fix\n');
    });

    test('links and locked folders in a job mislead neither reopening nor removal', async () => {
      const worker = await startWorker(mode);
      const outside = dirname(writeFile(join(tempDirectory(), 'kept'), ''));
      const { uid, mode: bits } = statSync(outside);
      const job = await worker.job();
      const ran = await job.sh(
        `rmdir home tmp && ln -s ${outside} home && ln -s ${outside}/new tmp && mkdir -p a/b && chmod 0 a .`,
      );
      expect(ran.exitCode).toBe(0);
      await worker.job();
      await worker.isolation.remove(job.directory);
      expect(existsSync(job.directory)).toBe(false);
      expect(readdirSync(outside)).toEqual(['kept']);
      expect(statSync(outside)).toMatchObject({ uid, mode: bits });
    });

    if (mode === 'none') return;

    test("a job reads its own mirror, and nothing of the worker's or of other jobs", async () => {
      const key = writeFile(join(tempDirectory(), 'key.pem'), 'key', 0o600);
      const { directory, job } = await startWorker(mode, { secrets: [key] });
      const object = writeFile(join(directory, 'mirrors/repo.git/objects/pack'), 'own objects');
      const foreign = writeFile(join(directory, 'mirrors/other.git/objects/pack'), 'objects');
      const transcript = writeFile(join(directory, 'logs/run.jsonl'), 'transcript');
      const [closed, open] = [await job('closed'), await job('open', 'other')];
      await closed.sh('echo work > file');
      await closed.sandbox.close();
      await open.sh(`echo work > file; echo cached > ${open.cache}/file`);
      const files = [closed.directory, open.directory, open.cache].map(
        (folder) => `${folder}/file`,
      );
      expect(files.every(existsSync)).toBe(true);

      const own = await job();
      const paths = [
        object,
        key,
        foreign,
        transcript,
        ...files,
        `/proc/${process.pid}/environ`,
        '/etc/shadow',
      ];
      const ran = await own.sh(`for path in ${paths.join(' ')}; do
        [ -r $path ] && echo reads $path; [ -w $path ] && echo writes $path; done
        grep -E 'CapEff|NoNewPrivs' /proc/self/status`);
      expect(ran.stdout).toBe(`reads ${object}\nCapEff:\t0000000000000000\nNoNewPrivs:\t1\n`);
    });

    test("toolchains on the worker's PATH work, and the .env beside them stays closed", async () => {
      const root = tempDirectory();
      const secret = writeFile(join(root, 'app/.env'), 'secret', 0o600);
      writeFile(join(root, 'sdk/lib/data'), 'sdk\n');
      program(join(root, 'sdk/bin/sdk'), `cat ${root}/sdk/lib/data`);
      writeFile(join(root, 'app/node_modules/library/data'), 'linter\n');
      program(
        join(root, 'app/node_modules/linter/cli'),
        `cat ${root}/app/node_modules/library/data`,
      );
      mkdirSync(join(root, 'app/node_modules/.bin'));
      symlinkSync('../linter/cli', join(root, 'app/node_modules/.bin/linter'));
      mkdirSync(join(root, 'links'));
      symlinkSync(
        program(join(root, 'venv/bin/linked'), 'echo linked'),
        join(root, 'links/linked'),
      );
      const folders = ['sdk/bin', 'app/node_modules/.bin', 'links', 'missing'].map((it) =>
        join(root, it),
      );

      const worker = await startWorker(mode, {
        path: [...folders, PATH].join(':'),
        secrets: [secret],
      });
      const ran = await (await worker.job()).sh(`sdk; linter; linked; cat ${secret}`);
      expect(ran.stdout).toBe('sdk\nlinter\nlinked\n');
    });
  });
}

test("a folder on PATH never brings along the worker's home, its secrets or ~/.local", () => {
  const home = tempDirectory();
  const prefixes = ['', '.local', 'app', '.nvm/v22'].map((name) => join(home, name));
  for (const prefix of prefixes) {
    for (const name of ['bin', 'lib']) mkdirSync(join(prefix, name), { recursive: true });
  }
  const folders = [home, ...prefixes.map((prefix) => join(prefix, 'bin'))];
  expect(toolchainPaths(folders, [], home, [join(home, 'app/.env')])).toEqual(
    ['bin', '.local/bin', 'app/bin', '.nvm/v22'].map((name) => join(home, name)),
  );
});

test('a --sandbox-path that does not exist is named', async () => {
  const starting = startWorker('auto', { readOnly: ['/no/such/sdk'] });
  await expect(starting).rejects.toThrow('/no/such/sdk does not exist');
});

test('with nothing to isolate with, auto refuses and says what to install', async () => {
  const starting = startWorker('auto', { path: tempDirectory() });
  await expect(starting).rejects.toThrow(
    /apt-get install bubblewrap.*--isolation user.*--isolation none/s,
  );
});

/** A PATH on which bubblewrap fails, as it does under AppArmor or in Docker. */
function pathWithBlockedBubblewrap() {
  const bwrap = program(join(tempDirectory(), 'bwrap'), 'echo Permission denied >&2; exit 1');
  return `${dirname(bwrap)}:${PATH}`;
}

test('where bubblewrap is blocked, the refusal gives the command that loads the profile', async () => {
  const { message } = await startWorker('bubblewrap', { path: pathWithBlockedBubblewrap() }).catch(
    (error) => error,
  );
  const command = /Permission denied.*sudo install -m 644 '(.*?)' .*apparmor_parser -r/s.exec(
    message,
  );
  expect(existsSync(command[1])).toBe(true);
});

needing(describe, 'bubblewrap')('bubblewrap', () => {
  test('is what auto prefers, even in a folder too deep for a socket', async () => {
    const directory = join(tempDirectory(), 'deep'.repeat(40));
    // Without setpriv, a failure here cannot go on to set a firewall rule on the host.
    const path = tempDirectory();
    for (const name of ['bwrap', 'env', 'find']) symlinkSync(`/usr/bin/${name}`, join(path, name));
    const { isolation } = await startWorker('auto', { directory, path, network: 'public' });
    expect(isolation.mode).toBe('bubblewrap');
  });

  test('hides secrets in a shared folder, also when they are saved again during a command', async () => {
    const shared = tempDirectory();
    writeFile(join(shared, 'tool'), 'tool\n');
    const secrets = ['.env', 'state.json', 'later.json', 'gcloud'].map((name) =>
      join(shared, name),
    );
    for (const name of [
      '.env',
      'state.json',
      'state.json.bak',
      'gcloud/adc.json',
      'work/jobs/other/file',
    ]) {
      writeFile(join(shared, name), `${name}\n`);
    }
    const worker = await startWorker('bubblewrap', {
      directory: join(shared, 'work'),
      readOnly: [shared],
      secrets,
    });
    const job = await worker.job();
    const reading = job.sh(
      `touch ready; until [ -e go ]; do sleep 0.01; done; find ${shared} -type f -exec cat {} +`,
    );
    await until(() => existsSync(join(job.directory, 'ready')));
    renameSync(writeFile(join(shared, 'saving'), 'new state'), join(shared, 'state.json'));
    writeFile(join(shared, 'later.json'), 'later');
    await job.sh('touch go');
    expect((await reading).stdout).toBe('tool\n');
  });
});

needing(describe, 'user')('a second uid', () => {
  test('is what auto falls back on', async () => {
    const { isolation } = await startWorker('auto', { path: pathWithBlockedBubblewrap() });
    expect(isolation.mode).toBe('user');
  });

  test('is refused while any user can read a secret', async () => {
    const key = writeFile(join(tempDirectory(), 'key.pem'), 'key');
    await expect(startWorker('user', { secrets: [key] })).rejects.toThrow(`chmod go-rwx '${key}'`);
  });

  test("is refused when the worker's folder or the CLI is in a closed home", async () => {
    const home = tempDirectory();
    chmodSync(home, 0o700);
    const claude = program(join(home, 'claude'), '');
    await expect(startWorker('user', { directory: join(home, 'work') })).rejects.toThrow(
      'Choose a --clone-dir',
    );
    await expect(startWorker('user', { readOnly: [claude] })).rejects.toThrow(
      `could not read ${claude}`,
    );
  });

  test('takes over a job and a cache that another mode made', async () => {
    const before = await startWorker('none');
    await (await before.job()).sh('mkdir $GOCACHE; echo 1 | tee file $GOCACHE/file');
    const job = await (await startWorker('user', { directory: before.directory })).job();
    const ran = await job.sh(
      'echo 2 | tee -a file $GOCACHE/file >/dev/null; cat file $GOCACHE/file',
    );
    expect(ran.stdout).toBe('1\n2\n1\n2\n');
  });

  needing(test, 'namespaces')(
    'ends the strays of a killed worker and of a closed job, and no others',
    async () => {
      const [ofKilledWorker, ofClosedJob, ofOpenJob] = await playApart('strays', null);
      expect({ ofKilledWorker, ofClosedJob, ofOpenJob }).toEqual({
        ofKilledWorker: 0,
        ofClosedJob: 0,
        ofOpenJob: 1,
      });
    },
  );
});
