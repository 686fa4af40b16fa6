import { createHash } from 'node:crypto';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { JobLost, type Executor } from '../../src/jobs/executor.js';
import { inJob, openJob, sleeper, writeFile } from '../sandbox/host.js';
import { tempDirectory } from '../support/temp.js';
import { until } from '../support/until.js';

const AGENT = { workspace: '1-7' };
const CHECK = {};
const FILL = { fillsCache: true };

/** What the worker may rely on, whichever executor it has. */
export function executorContract(open: (directory: string) => Executor | Promise<Executor>) {
  let directory: string;
  let executor: Executor;
  beforeEach(async () => {
    directory = tempDirectory();
    executor = await open(directory);
  });
  afterEach(() => executor.close());

  test('a command gets its arguments, variables and input, and gives back how it ended', async () => {
    const { shell, folder } = await openJob(executor);
    const argv = ['sh', '-c', 'echo "$0 $WORD"; wc -c; echo é >&2; exit 7', "it's"];
    const ran = await shell(
      { argv, cwd: folder, env: { WORD: 'a\nb' } },
      { input: 'é'.repeat(8e6) },
    );
    expect(ran).toEqual({
      exitCode: 7,
      stdout: "it's a\nb\n16000000\n",
      stderr: 'é\n',
      timedOut: false,
    });
  });

  test('a missing program or folder fails the command, and the job goes on', async () => {
    const { shell, folder } = await openJob(executor);
    expect((await shell({ argv: ['/no/such/program'], cwd: folder })).exitCode).toBe(127);
    expect((await shell({ argv: ['true'], cwd: join(folder, 'gone') })).exitCode).toBe(1);
    await expect(shell({ argv: ['echo', 'a\0b'], cwd: folder })).rejects.not.toBeInstanceOf(
      JobLost,
    );
    expect((await shell({ argv: ['cat'], cwd: folder })).exitCode).toBe(0);
  });

  test('a job has a home and caches, and no other variables', async () => {
    const job = await openJob(executor, AGENT);
    const { stdout } = await job.sh('touch "$HOME/a" "$TMPDIR/b" && env');
    const env = Object.fromEntries(
      stdout.match(/^(?!(OLD)?PWD=|SHLVL=|_=).+/gm).map((line) => line.split('=')),
    );
    const cache = join(env.GOCACHE, '..');
    expect(job.folder).toBe(join(directory, 'jobs/1-7'));
    // These tell the host's toolchains where they and the job's folders are.
    for (const name of ['JAVA_TOOL_OPTIONS', 'RUSTUP_HOME']) delete env[name];
    expect(env).toEqual({
      PATH: expect.any(String),
      LANG: 'C.UTF-8',
      HOME: `${job.folder}/home`,
      TMPDIR: `${job.folder}/tmp`,
      GOMODCACHE: `${cache}/go-mod`,
      GOCACHE: `${cache}/go-build`,
      npm_config_cache: `${cache}/npm`,
      PIP_CACHE_DIR: `${cache}/pip`,
    });
  });

  test("a job reads the repository's objects", async () => {
    const objects = join(directory, 'mirrors/1.git/objects');
    writeFile(join(objects, 'pack'), 'pack');
    const job = await openJob(executor, { repository: { id: 1, objects } });
    expect((await job.sh(`cat ${job.objects}/pack`)).stdout).toBe('pack');
  });

  test('streamed output arrives byte for byte, and waits for its reader', async () => {
    const job = await openJob(executor);
    const sum = await job.sh('head -c 20000000 /dev/urandom | tee bytes | sha256sum');
    const hash = createHash('sha256');
    let release;
    const released = new Promise((resolve) => (release = resolve));
    const onStdout = (chunk) => hash.update(chunk) && released;
    const sending = job.sh('cat bytes; touch sent', { onStdout });
    // As much again passes meanwhile, so the first would be through if nothing held it back.
    await job.sh('cat bytes bytes', { keepLast: 1 });
    expect((await job.sh('ls sent')).stdout).toBe('');
    release();
    await sending;
    expect(sum.stdout).toContain(hash.digest('hex'));
  });

  test('only the end of long output is kept', async () => {
    const ran = await (await openJob(executor)).sh('seq 200000; seq 200000 >&2', { keepLast: 7 });
    expect([ran.stdout, ran.stderr.length]).toEqual(['200000\n', 64_000]);
  });

  test('a time-out stops the command and says so', async () => {
    const ran = await (await openJob(executor)).sh('exec sleep 999', { timeoutMs: 50 });
    expect(ran).toMatchObject({ exitCode: null, timedOut: true });
  });

  test('stopping interrupts the program itself, which gets its last words', async () => {
    const stop = new AbortController();
    const ran = await (
      await openJob(executor)
    ).sh('trap "echo cost >&2; exit 0" INT; echo ready; while :; do sleep 0.1; done', {
      signal: stop.signal,
      onStdout: () => stop.abort(),
    });
    expect(ran).toMatchObject({ exitCode: 0, stderr: 'cost\n', timedOut: false });
  });

  test('closing a job ends even a command that ignores the interrupt, and runs no more', async () => {
    const job = await openJob(executor);
    const { command, count } = sleeper();
    const running = job.sh(`trap '' INT; ${command} & ${command}`);
    await until(() => count() === 2);
    await job.close();
    expect((await running).exitCode).toBeNull();
    await until(() => count() === 0);
    await expect(job.sh('true')).rejects.toThrow(JobLost);
  });

  test("a workspace's jobs share its folder, side by side and one after another", async () => {
    const first = await openJob(executor, AGENT);
    const cache = (await first.sh('echo 1 > $HOME/file; echo $GOCACHE')).stdout;
    expect(await inJob(executor, AGENT, 'echo 2 >> $HOME/file; echo $GOCACHE')).toBe(cache);
    expect((await first.sh('mkdir $GOCACHE && cat $HOME/file')).stdout).toBe('1\n2\n');
    await first.close();
    await openJob(executor, CHECK);
    expect(await inJob(executor, AGENT, 'cat $HOME/file; echo $GOCACHE')).toBe(`1\n2\n${cache}`);
    await executor.discard('1-7');
    await executor.discard('1-7');
    expect(existsSync(first.folder)).toBe(false);
    await expect(executor.discard('..')).rejects.toThrow('name of a workspace');
  });

  test('a check gets a new folder and home, which go when it ends', async () => {
    const check = await openJob(executor, CHECK);
    await check.sh('mkdir $HOME/left; touch $HOME/left/over; chmod 500 $HOME/left');
    expect(await inJob(executor, CHECK, 'find . | sort')).toBe('.\n./home\n./tmp\n');
    await check.close();
    expect(await executor.freeBytes()).toBeGreaterThan(0);
    expect(check.folder).not.toContain('/jobs/');
    expect(readdirSync(directory, { recursive: true }).join()).not.toContain('left');
  });

  const WRITE = 'mkdir -p $GOCACHE; cd $GOCACHE;';
  const READ = 'cat $GOCACHE/* 2>/dev/null';

  test('only a filling job changes the cache that later jobs start with', async () => {
    await inJob(executor, FILL, `${WRITE} echo a > a; echo b > b-d; echo c > c; chmod 444 c`);
    const spoil = `${WRITE} echo more >> a && cat a; exec 2>/dev/null; chmod 666 *
      for file in *; do echo spoilt > $file; done; rm -f b-d; echo new > d`;
    expect(await inJob(executor, AGENT, spoil)).toBe('a\nmore\n');
    expect(await inJob(executor, CHECK, spoil)).toBe('a\nmore\n');
    expect(await inJob(executor, AGENT, READ)).toBe('a\nb\nc\n');
    await inJob(executor, FILL, `${WRITE} echo again >> a; rm -f c`);
    expect(await inJob(executor, CHECK, READ)).toBe('a\nagain\nb\n');
    expect(await inJob(executor, { repository: { id: 2, objects: '' } }, READ)).toBe('');
  });

  test('a filling job that is cut short keeps what it added, and disturbs no job beside it', async () => {
    await inJob(executor, FILL, `${WRITE} echo old > a`);
    const [filling, beside] = await Promise.all([
      openJob(executor, FILL),
      openJob(executor, AGENT),
    ]);
    let written = false;
    void filling.sh(`${WRITE} echo new > a; echo; exec sleep 999`, {
      onStdout: () => (written = true),
    });
    await until(() => written);
    expect(await inJob(executor, CHECK, READ)).toBe('old\n');
    await filling.close();
    await executor.tidy({ isInUse: () => true, cachesSince: Infinity });
    expect((await beside.sh(READ)).stdout).toBe('old\n');
    expect(await inJob(executor, CHECK, READ)).toBe('new\n');
    await beside.close();
    expect(readdirSync(join(directory, 'build-caches/1'))).toHaveLength(1);
  });

  test('what an agent writes beside a filling job of its own workspace is not kept', async () => {
    const filling = await openJob(executor, { ...AGENT, ...FILL });
    await inJob(executor, AGENT, `${WRITE} echo spoilt > a`);
    await filling.close();
    expect(await inJob(executor, CHECK, READ)).toBe('');
  });

  test("tidying removes idle workspaces, old caches and an earlier release's, and no more", async () => {
    for (const name of ['1-1', '1-2', 'probe'])
      writeFile(join(directory, 'jobs', name, 'file'), '');
    writeFile(join(directory, 'caches/1/go-build/a'), 'by an agent\n');
    await inJob(executor, FILL, `${WRITE} echo kept >> a`);
    await executor.tidy({ isInUse: (name) => name === '1-2', cachesSince: 0 });
    expect(readdirSync(join(directory, 'jobs'))).toEqual(['1-2', 'probe']);
    expect(existsSync(join(directory, 'caches'))).toBe(false);
    expect(await inJob(executor, CHECK, READ)).toBe('kept\n');
    await executor.tidy({ isInUse: () => true, cachesSince: Infinity });
    expect(await inJob(executor, CHECK, READ)).toBe('');
  });
}
