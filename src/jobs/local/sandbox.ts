import type { Sandbox } from '../../process/command.js';

/** The folders that one item's commands may use. Paths are the same inside and outside. */
export interface Job {
  /** Writable, and made if it is missing. HOME is its `home` folder. */
  directory: string;
  /** Writable, and shared by a repository's jobs. Go, npm and pip keep their caches here. */
  cache: string;
  readOnly: string[];
}

export interface JobSandbox extends Sandbox {
  /** Ends whatever the job left running. */
  close(): Promise<void>;
}

export interface Isolation {
  mode: 'bubblewrap' | 'user' | 'none';
  open(job: Job): Promise<JobSandbox>;
  /** Deletes a folder that jobs have written to, whatever modes and links they left in it. */
  remove(directory: string): Promise<void>;
  close(): Promise<void>;
}

export interface IsolationOptions {
  mode: 'auto' | Isolation['mode'];
  network: 'public' | 'open';
  /** The worker's folder, which holds `jobs`, `caches`, `mirrors` and `logs`. */
  directory: string;
  /** The worker's PATH. */
  path: string;
  /** More files and folders that every job may read. */
  readOnly: string[];
  env: Record<string, string>;
  /** Ports on the worker's 127.0.0.1 that a job reaches at that same address. */
  hostPorts: number[];
  /** Files and folders that no job may read. They need not exist yet. */
  secrets: string[];
}

/** What differs between the modes of isolation. */
export interface Confinement {
  /** Makes the job's folders ready. The sandbox it returns adds nothing to the environment but a proxy. */
  open(job: Job): Promise<JobSandbox>;
  close(): Promise<void>;
}
