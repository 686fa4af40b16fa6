import { MAX_HOSTS_NAMED, type HostPolicy } from '../gateway/hosts.js';
import type { Author, Git } from '../git/git.js';
import type { Shell } from '../process/command.js';
import type { Submodule } from '../git/submodules.js';
import type { Executor, Runner, RunnerRequest } from './executor.js';

export type CommandEvent =
  | { type: 'command-start'; command: string }
  | { type: 'command-end'; command: string; passed: boolean; output: string; ms: number };

/** A submodule that can be checked out. `holder` is the folder of the repository that it is in. */
export type Nested = Submodule & { url: string; holder: string };

/** What every job is told: at this commit, run `setup`. Each kind of job adds what comes next. */
export interface Job {
  executor: Executor;
  /** The worker's side of git. The job's commits come from there, and new ones go back there. */
  repository: RunnerRequest['repository'] & {
    git: Git;
    /** The `.git` of a person's own clone, whose settings then hold in the checkout too. */
    inherits?: string;
  };
  /** The workspace of the item that it is for. Only the agent's jobs work in there. */
  workspace?: string;
  commit: string;
  /** The branch that it is checked out on. */
  branch: string;
  /** More that the checkout knows, by full name: the tags, and the base as `origin/BRANCH`. */
  refs: Record<string, string>;
  /** A commit's submodules, whose objects are then in the worker's repository too. Parents come first. */
  submodules?: { at(commit: string): Promise<{ present: Nested[]; absent: string[] }> };
  author: Author;
  setup: string[];
  /** The hosts that it may reach, if not every public one. */
  network?: HostPolicy;
  /** Where in the checkout the commands and the agent start, if not at its top. */
  subfolder?: string;
  /** The limit for each command. */
  timeoutMs?: number;
  /**
   * Whether a lost job would not be run again. A check that is killed, or that complains of a disk
   * which has room, then counts as failed.
   */
  lastTry?: boolean;
  /** When it fires, the job ends and rejects. */
  signal?: AbortSignal;
  onEvent: (event: CommandEvent) => void;
}

/** Starts the job's runner. Whatever `work` leaves running there ends with it. */
export async function withRunner<T>(
  { executor, repository: { id, objects }, workspace: item, network, signal }: Job,
  request: Omit<RunnerRequest, 'repository'>,
  work: (runner: Runner) => Promise<T>,
): Promise<T> {
  signal?.throwIfAborted();
  const refusals = network && watchRefusals(network);
  const runner = await executor.start({
    ...request,
    item,
    repository: { id, objects },
    network: refusals?.policy,
  });
  try {
    return await work(refusals ? { ...runner, shell: refusals.around(runner.shell) } : runner);
  } finally {
    await runner.close();
  }
}

/** Few tools print why a proxy refused them, so each command's result says which hosts it did. */
function watchRefusals(network: HostPolicy) {
  const running = new Set<Set<string>>();
  const onRefused = (host: string) => {
    for (const hosts of running) if (hosts.size < MAX_HOSTS_NAMED) hosts.add(host);
    network.onRefused?.(host);
  };
  const around =
    (shell: Shell): Shell =>
    async (command, options) => {
      const hosts = new Set<string>();
      running.add(hosts);
      const ran = await shell(command, options).finally(() => running.delete(hosts));
      return hosts.size > 0 ? { ...ran, refusedHosts: [...hosts] } : ran;
    };
  return { policy: { ...network, onRefused }, around };
}
