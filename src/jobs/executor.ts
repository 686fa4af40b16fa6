import type { HostPolicy } from '../gateway/hosts.js';
import type { Shell } from '../process/command.js';

/** What an executor needs to know of a job in order to start its runner. */
export interface RunnerRequest {
  repository: {
    id: number;
    /** A folder of git objects on the worker's disk, which holds every commit that the job needs. */
    objects: string;
  };
  /**
   * Names a folder that outlives the job, with the agent's checkout, home and sessions in it. Jobs
   * that name the same one may run side by side, and only they can reach the model. Without it, the
   * job gets a new folder and a new home, which go when it ends.
   */
  workspace?: string;
  /** Jobs that name the same item share one limit on memory and processes. */
  item?: string;
  /**
   * Only for the default branch's own code: what it adds to the repository's build cache is kept.
   * Any other job starts from that cache, and its changes to it are thrown away.
   */
  fillsCache?: boolean;
  /** Starts from an empty cache, so that the job has to download all that it needs. */
  coldCache?: boolean;
  /** For the job's proxy. Without it, the job may reach any public host. */
  network?: HostPolicy;
}

/** One job's runner, wherever it is. The paths are as the job's commands see them. */
export interface Runner {
  /** Writable. HOME and TMPDIR are inside it. */
  folder: string;
  /** The repository's objects, read-only. */
  objects: string;
  /** Rejects with `JobLost` if the runner goes away before it has told how the command ended. */
  shell: Shell;
  /** Ends whatever the job left running. */
  close(): Promise<void>;
}

/** Starts runners. Executors differ in nothing else. */
export interface Executor {
  name: string;
  /** Whether two jobs that listen on the same port get in each other's way. */
  sharesPorts: boolean;
  /** Whether the gateway is a job's only way out. If not, a request's `network` has no effect. */
  onlyGateway?: boolean;
  /** All of the host's files that every job can read. Undefined if jobs are not confined by mounts. */
  mounts?: string[];
  /** How the limits on memory and processes are kept, if they are. */
  limitedBy?: 'cgroups' | 'watching';
  start(request: RunnerRequest): Promise<Runner>;
  /** Deletes a workspace, if it exists. */
  discard(workspace: string): Promise<void>;
  /** Deletes the workspaces that are not in use, and the caches that were begun before a time. */
  tidy(keep: { isInUse: (workspace: string) => boolean; cachesSince: number }): Promise<void>;
  /** The room that is left for jobs' files. */
  freeBytes(): Promise<number>;
  close(): Promise<void>;
}

/** A job was killed, ran out of disk or lost its machine. It has neither passed nor failed. */
export class JobLost extends Error {
  constructor(
    message: string,
    readonly diskFull = false,
  ) {
    super(message);
  }
}

/** The job took more memory or processes than its item may have, and was ended for it. */
export class OverLimit extends JobLost {}
