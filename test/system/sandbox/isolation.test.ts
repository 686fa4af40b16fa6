import { execFileSync, spawn } from 'node:child_process';
import {
  chmodSync,
  cpSync,
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  renameSync,
  statSync,
  symlinkSync,
} from 'node:fs';
import { once } from 'node:events';
import { createServer, type AddressInfo } from 'node:net';
import { dirname, join } from 'node:path';
import { afterEach, describe, expect, test } from '@jest/globals';
import { openLocalExecutor } from '../../../src/jobs/local/executor.js';
import { JobLost } from '../../../src/jobs/executor.js';
import { needing } from '../../support/isolation.js';
import { tempDirectory } from '../../support/temp.js';
import { until } from '../../support/until.js';
import {
  inJob,
  openJob,
  PATH,
  playApart,
  script,
  sleeper,
  workerOptions,
  writeFile,
} from '../../sandbox/host.js';

const opened = [];
afterEach(() => Promise.all(opened.splice(0).map((executor) => executor.close())));

async function startWorker(mode, changes = {}) {
  const options = workerOptions(mode, changes);
  const executor = await openLocalExecutor(options);
  opened.push(executor);
  const job = (workspace = 'one', id = 1) => {
    const objects = join(options.directory, 'mirrors', `${id}.git`, 'objects');
    return openJob(executor, { workspace, repository: { id, objects } });
  };
  return { executor, directory: options.directory, job };
}

const program = (path, body) => writeFile(path, `#!/bin/sh\n${body}\n`, 0o755);

for (const mode of ['bubblewrap', 'user', 'none'] as const) {
  needing(describe, mode)(`in ${mode} mode`, () => {
    test("a job gets the operator's variables", async () => {
      const job = await (await startWorker(mode, { env: { CGO_ENABLED: '0' } })).job();
      expect((await job.sh('echo $CGO_ENABLED $PATH')).stdout).toBe(`0 ${PATH}\n`);
    });

    test('a job whose runner is killed is lost, and leaves nothing running', async () => {
      const job = await (await startWorker(mode)).job();
      const { command, count } = sleeper();
      const running = job.sh(`setsid ${command} & ${command}`).catch((error) => error);
      await until(() => count() === 2);
      await expect(job.sh('kill -KILL $PPID')).rejects.toThrow(JobLost);
      expect(await running).toBeInstanceOf(JobLost);
      await expect(job.sh('true')).rejects.toThrow(JobLost);
      await job.close();
      await until(() => count() === 0);
    });

    test('a command neither inherits the link nor can open it', async () => {
      const job = await (await startWorker(mode)).job();
      const ran = await job.sh(
        'ls /proc/$$/fd; (echo noise > /proc/$PPID/fd/1) 2>/dev/null || cat /proc/$PPID/comm',
      );
      // Whatever started the tests may have left a descriptor open for every process to inherit.
      const anyChild = execFileSync('sh', ['-c', 'ls /proc/$$/fd; true'], { encoding: 'utf8' });
      expect(ran.stdout).toBe(`${anyChild}oompa-runner\n`);
    });

    test('a second executor on the same folder, as for doctor, disturbs no job', async () => {
      const { executor, directory } = await startWorker(mode);
      const check = await openJob(executor);
      await check.sh('echo kept > file');
      await (await startWorker(mode, { directory })).executor.close();
      expect((await check.sh('cat file')).stdout).toBe('kept\n');
      expect(await inJob(executor, {}, 'echo started')).toBe('started\n');
    });

    needing(test, 'namespaces')(
      'on a full disk a job is lost, and a discard makes room',
      async () => {
        const seen = await playApart('full-disk', workerOptions(mode));
        expect(seen).toEqual({ diskFull: true, afterwards: 'room\n' });
      },
    );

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

    test('no process outlives a worker that is killed, and the next start removes its checks', async () => {
      const { command, count } = sleeper();
      const scene = {
        options: workerOptions(mode),
        script: `trap '' INT; setsid ${command} & ${command}`,
      };
      const [node, ...args] = script('worker', scene);
      const worker = spawn(node, args, { stdio: 'ignore' });
      await until(() => count() === 2);
      worker.kill('SIGKILL');
      await Promise.all([once(worker, 'exit'), until(() => count() === 0)]);
      const scratch = join(scene.options.directory, 'sandbox');
      const [left] = readdirSync(scratch);
      await startWorker(mode, { directory: scene.options.directory });
      expect(readdirSync(scratch)).not.toContain(left);
    });

    test('a workspace and the cache still work after a restart, whatever opened in between', async () => {
      const before = await startWorker(mode);
      await inJob(before.executor, { fillsCache: true }, 'mkdir $GOCACHE; echo 1 > $GOCACHE/built');
      const uid = await inJob(before.executor, { workspace: 'old' }, 'echo work > file; id -u');
      await before.executor.close();
      const after = await startWorker(mode, { directory: before.directory });
      await after.job('new');
      const ran = await (await after.job('old')).sh('echo on >> file; cat file $GOCACHE/*; id -u');
      expect(ran.stdout).toBe(`work\non\n1\n${uid}`);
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
      await job.close();
      await (await worker.job()).close();
      await worker.executor.discard('one');
      expect(existsSync(job.folder)).toBe(false);
      expect(readdirSync(outside)).toEqual(['kept']);
      expect(statSync(outside)).toMatchObject({ uid, mode: bits });
    });

    if (mode === 'none') return;

    test("a job reads its own mirror, and nothing of the worker's or of other jobs", async () => {
      const key = writeFile(join(tempDirectory(), 'key.pem'), 'key', 0o600);
      const { executor, directory, job } = await startWorker(mode, { secrets: [key] });
      const object = writeFile(join(directory, 'mirrors/1.git/objects/pack'), 'own objects');
      const foreign = writeFile(join(directory, 'mirrors/2.git/objects/pack'), 'objects');
      const transcript = writeFile(join(directory, 'logs/run.jsonl'), 'transcript');
      const [closed, open] = [await job('closed'), await job('open', 2)];
      await closed.sh('echo work > file');
      await closed.close();
      await inJob(
        executor,
        { repository: { id: 2, objects: '' }, fillsCache: true },
        'touch $GOCACHE',
      );
      await open.sh('echo work > file; echo cached > $GOCACHE');
      const check = await openJob(executor);
      await check.sh('echo work > file');
      const files = [closed, open, check].map(({ folder }) => `${folder}/file`);
      const caches = execFileSync('find', [directory, '-name', 'go-build'], { encoding: 'utf8' });
      files.push(...caches.trim().split('\n'));
      expect(files.filter(existsSync)).toHaveLength(5);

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

    test('a check can neither read nor write a workspace', async () => {
      const { executor, job } = await startWorker(mode);
      const { folder, sh } = await job();
      await sh('echo work > file');
      const script = `(cat ${folder}/file; ls ${folder}; touch ${folder}/new) 2>/dev/null`;
      expect(await inJob(executor, {}, script)).toBe('');
      expect(existsSync(join(folder, 'new'))).toBe(false);
    });

    test('Oompa and Node may be installed in a folder that is closed to other users', async () => {
      const home = tempDirectory();
      chmodSync(home, 0o700);
      for (const part of ['dist', 'package.json'])
        cpSync(part, join(home, part), { recursive: true });
      for (const name of ['zx', 'which', 'isexe', 'p-queue', 'p-timeout', 'eventemitter3']) {
        const part = join('node_modules', name);
        cpSync(part, join(home, part), { recursive: true, dereference: true });
      }
      copyFileSync(process.execPath, join(home, 'node'));
      const program = `
        import { openLocalExecutor } from './dist/jobs/local/executor.js';
        const executor = await openLocalExecutor(${JSON.stringify(workerOptions(mode))});
        console.log(executor.name);
        await executor.close();`;
      const args = ['--input-type=module', '-e', program];
      const printed = execFileSync(join(home, 'node'), args, { cwd: home, encoding: 'utf8' });
      expect(printed).toBe(`${mode}\n`);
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

test('runners that die while their links are busy are each lost at once', async () => {
  const { executor } = await startWorker('none');
  const loseOne = async () => {
    const job = await openJob(executor);
    const ends = await Promise.allSettled([
      job.sh('sleep 999', { input: 'x'.repeat(5e6) }),
      job.sh('yes', { keepLast: 1 }),
      job.sh('kill -KILL $PPID; sleep 999'),
    ]);
    await job.close();
    const lost = {
      status: 'rejected',
      reason: new JobLost("The job's runner was lost: its link closed."),
    };
    expect(ends).toEqual([lost, lost, lost]);
  };
  for (let round = 0; round < 5; round++) await Promise.all([loseOne(), loseOne(), loseOne()]);
});

needing(describe, 'bubblewrap')('bubblewrap', () => {
  test('is what auto prefers, even in a very deep folder', async () => {
    const directory = join(tempDirectory(), 'deep'.repeat(40));
    // Without setpriv, a failure here cannot go on to set a firewall rule on the host.
    const path = tempDirectory();
    for (const name of ['bwrap', 'env', 'find']) symlinkSync(`/usr/bin/${name}`, join(path, name));
    const { executor } = await startWorker('auto', { directory, path, network: 'public' });
    expect(executor.name).toBe('bubblewrap');
  });

  test("carries many connections to the host's port, whole and side by side", async () => {
    const server = createServer({ allowHalfOpen: true }, (socket) =>
      socket.on('error', () => {}).pipe(socket),
    );
    await once(server.listen(0, '127.0.0.1').unref(), 'listening');
    const { port } = server.address() as AddressInfo;
    const worker = await startWorker('bubblewrap', { network: 'public', hostPorts: [port] });
    const program = `
      const echo = async (size) => {
        const socket = require('net').connect(${port}, '127.0.0.1').end(Buffer.alloc(size));
        return (await require('stream/consumers').buffer(socket)).length === size;
      };
      const many = async () => { for (let i = 0; i < 100; i++) if (!(await echo(1000))) return false; return true; };
      Promise.all([echo(2e7), ...Array.from({ length: 30 }, many)]).then((all) => console.log(all.every(Boolean)));`;
    const ran = await (
      await worker.job()
    )
      .sh('node', { input: program })
      .finally(() => server.close());
    expect([ran.stdout, ran.stderr, worker.executor.sharesPorts]).toEqual(['true\n', '', false]);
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
      `touch ready; until [ -e go ]; do sleep 0.01; done; find ${shared} -name runner -prune -o -type f -exec cat {} +`,
    );
    await until(() => existsSync(join(job.folder, 'ready')));
    renameSync(writeFile(join(shared, 'saving'), 'new state'), join(shared, 'state.json'));
    writeFile(join(shared, 'later.json'), 'later');
    await job.sh('touch go');
    expect((await reading).stdout).toBe('tool\n');
  });
});

needing(describe, 'user')('a second uid', () => {
  test('is what auto falls back on', async () => {
    const { executor } = await startWorker('auto', { path: pathWithBlockedBubblewrap() });
    expect(executor.name).toBe('user');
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
    await inJob(before.executor, { fillsCache: true }, 'mkdir $GOCACHE; echo 1 > $GOCACHE/file');
    await inJob(before.executor, { workspace: 'one' }, 'echo 1 > file');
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
