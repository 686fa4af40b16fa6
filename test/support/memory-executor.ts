import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { JobLost, type Executor, type RunnerRequest } from '../../src/jobs/executor.js';
import { BuildCaches } from '../../src/jobs/local/build-caches.js';
import { diskExecutor } from '../../src/jobs/local/disk-executor.js';
import { removeOwn } from '../../src/jobs/local/in-process.js';
import { jobEnvironment, makeJobFolders } from '../../src/jobs/local/job-folders.js';
import { Trash } from '../../src/jobs/local/trash.js';
import type { Command } from '../../src/process/command.js';
import { signalProcess } from '../../src/process/processes.js';
import { follow, refuseFolder } from '../../src/process/run.js';
import { shellOver, type Run } from '../../src/process/shell.js';

/** A pattern is tried on the command's words, joined by spaces. */
type Match = RegExp | ((command: Command, request: RunnerRequest) => boolean);

export interface MemoryExecutor extends Executor {
  /** What `freeBytes` answers. */
  free: number;
  /** The next command that matches rejects with `JobLost`, as do its job's later ones. */
  loseNext(match: Match, options?: { diskFull?: boolean }): void;
}

/** Runs jobs' commands as plain children of the test, in the local executor's folders. */
export function memoryExecutor(directory: string, env: Record<string, string> = {}) {
  const scratch = join(directory, 'sandbox');
  const trash = new Trash(directory, removeOwn);
  const caches = new BuildCaches(directory, scratch, trash);
  const losses: { match: Match; diskFull?: boolean }[] = [];

  const takeLoss = (command: Command, request: RunnerRequest) => {
    const index = losses.findIndex(({ match }) =>
      typeof match === 'function' ? match(command, request) : match.test(command.argv.join(' ')),
    );
    if (index < 0) return undefined;
    const [{ diskFull }] = losses.splice(index, 1);
    return new JobLost(diskFull ? 'The disk is full.' : "The job's runner was killed.", diskFull);
  };

  const executor: MemoryExecutor = {
    ...diskExecutor({
      name: 'memory',
      sharesPorts: true,
      directory,
      scratch,
      trash,
      caches,
      async launch(job, atEnd) {
        makeJobFolders(job.folder);
        const cache = await caches.open(job);
        atEnd(cache.close);
        let lost: JobLost | undefined;
        const run: Run = (command, streams) => {
          lost ??= takeLoss(command, job);
          return lost ? Promise.reject(lost) : runPlainly(command, streams);
        };
        const own = jobEnvironment(job.folder, cache.folder);
        return shellOver(run, { PATH: process.env.PATH ?? '', LANG: 'C.UTF-8', ...own, ...env });
      },
    }),
    free: 2 ** 40,
    freeBytes: () => trash.emptied().then(() => executor.free),
    loseNext: (match, options) => void losses.push({ match, ...options }),
  };
  return executor;
}

/** Ends a command's process group, and does not look for what has left it. */
const GROUP = {
  interrupt: (pid: number) => signalProcess(-pid, 'SIGINT'),
  kill: async (pid: number) => signalProcess(-pid, 'SIGKILL'),
  sweep: async (pid: number) => signalProcess(-pid, 'SIGKILL'),
};

const runPlainly: Run = async (command, streams) => {
  const refusal = refuseFolder(command);
  if (refusal) return refusal;
  const { cwd, env, argv } = command;
  const stdin = streams.input ? 'pipe' : 'ignore';
  const child = spawn(argv[0], argv.slice(1), { cwd, env, detached: true, stdio: [stdin] });
  if (child.pid === undefined) {
    const [{ code, message }] = await once(child, 'error');
    return { exitCode: code === 'ENOENT' ? 127 : 126, stderr: `${message}\n`, stopped: false };
  }
  child.stdin?.end(streams.input);
  return follow(child, child.pid, GROUP, streams);
};
