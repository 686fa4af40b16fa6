import { lchownSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';

/** The variables that point a job's tools at its own folders. */
export function jobEnvironment(folder: string, cache: string): Record<string, string> {
  return {
    HOME: join(folder, 'home'),
    TMPDIR: join(folder, 'tmp'),
    GOMODCACHE: join(cache, 'go-mod'),
    GOCACHE: join(cache, 'go-build'),
    npm_config_cache: join(cache, 'npm'),
    PIP_CACHE_DIR: join(cache, 'pip'),
  };
}

/** The worker's only writes inside a job's folder. Neither `mkdir` nor `lchown` follows a link. */
export function makeJobFolders(folder: string, owner?: number): void {
  for (const name of ['home', 'tmp']) {
    const inner = join(folder, name);
    try {
      mkdirSync(inner, 0o700);
    } catch (error) {
      // If it exists, or the job has locked its own folder, then that is the job's business.
      if (!['EEXIST', 'EACCES'].includes((error as NodeJS.ErrnoException).code ?? '')) throw error;
    }
    if (owner !== undefined) lchownSync(inner, owner, owner);
  }
}
