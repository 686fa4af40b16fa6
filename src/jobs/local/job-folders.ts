import { lchownSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Job } from './sandbox.js';

/** The variables that point a job's tools at its own folders. */
export function jobEnvironment({ directory, cache }: Job): Record<string, string> {
  return {
    HOME: join(directory, 'home'),
    TMPDIR: join(directory, 'tmp'),
    GOMODCACHE: join(cache, 'go-mod'),
    GOCACHE: join(cache, 'go-build'),
    npm_config_cache: join(cache, 'npm'),
    PIP_CACHE_DIR: join(cache, 'pip'),
  };
}

/** The worker's only writes inside a job's folder. Neither `mkdir` nor `lchown` follows a link. */
export function makeJobFolders(job: Job, owner?: number): void {
  mkdirSync(job.cache, { recursive: true, mode: 0o700 });
  mkdirSync(job.directory, { recursive: true, mode: 0o700 });
  for (const name of ['home', 'tmp']) {
    const folder = join(job.directory, name);
    try {
      mkdirSync(folder, 0o700);
    } catch (error) {
      // If it exists, or the job has locked its own folder, then that is the job's business.
      if (!['EEXIST', 'EACCES'].includes((error as NodeJS.ErrnoException).code ?? '')) throw error;
    }
    if (owner !== undefined) lchownSync(folder, owner, owner);
  }
}
