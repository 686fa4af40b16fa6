import { rm } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { localShell } from '../../process/unconfined.js';
import type { Executor } from '../executor.js';
import { diskExecutor } from './disk-executor.js';
import { removeTree } from './host.js';
import { makeJobFolders } from './job-folders.js';
import { Trash } from './trash.js';

/** For a person at a terminal: jobs get folders of their own, and the person's rights and `env`. */
export function inProcessExecutor(options: {
  directory: string;
  env: Record<string, string>;
}): Executor {
  const directory = resolve(options.directory);
  return diskExecutor({
    name: 'in-process',
    sharesPorts: true,
    directory,
    scratch: join(directory, 'checks'),
    trash: new Trash(directory, removeOwn),
    launch({ folder }) {
      makeJobFolders(folder);
      return Promise.resolve(localShell(options.env));
    },
  });
}

/** Needs no `rm` program, unless a folder is read-only. Not for what a confined job has written. */
export function removeOwn(path: string): Promise<void> {
  return rm(path, { recursive: true, force: true, maxRetries: 3 }).catch(() => removeTree(path));
}
