import type { Outbound } from '../../config/outbound.js';
import type { Routes } from '../link-client.js';
import type { JobCache } from './build-caches.js';
import type { Limits } from './cgroups.js';
import type { AtEnd, Job } from './disk-executor.js';
import type { Gauged } from './gauge.js';

export interface LocalOptions {
  mode: 'auto' | 'bubblewrap' | 'user' | 'none';
  network: 'public' | 'open';
  /** The worker's folder, which holds `jobs`, `mirrors`, `logs` and the build caches. */
  directory: string;
  /** The worker's PATH. */
  path: string;
  /** The worker's variables. Only those that name a toolchain's folder are passed on. */
  hostEnv?: Record<string, string | undefined>;
  /** More files and folders that every job may read. */
  readOnly: string[];
  env: Record<string, string>;
  /** Ports on the worker's 127.0.0.1 that a workspace's jobs reach at that same address. */
  hostPorts: number[];
  /** Files and folders that no job may read. They need not exist yet. */
  secrets: string[];
  /** For each item's jobs together. */
  limits: Limits;
  outbound?: Outbound;
}

/** What differs between the modes of isolation. */
export interface Confinement {
  sharesPorts: boolean;
  mounts?: string[];
  /** Whether it can mount a cache as an overlay. */
  overlays?: boolean;
  /** Gives the job a uid of its own, and its folder to that uid. */
  claim?(job: Job, atEnd: AtEnd): Promise<number>;
  enclose(job: Job, cache: JobCache, uid?: number): Enclosure;
  close?(): Promise<void>;
}

export interface Enclosure extends Pick<Gauged, 'temporaryBytes'> {
  /** Goes before the runner's own command line. */
  prefix: string[];
  /** The cache's path, as the job sees it. */
  cache: string;
  routes?: Routes;
}
