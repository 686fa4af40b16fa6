import { readdirSync, realpathSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';

export function contains(folder: string, path: string): boolean {
  return path === folder || path.startsWith(join(folder, '/'));
}

/** Resolves links in as much of the path as exists. */
export function realPath(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return join(realPath(dirname(path)), basename(path));
  }
}

/** A folder that does not exist has none, and nor has one that is closed to this user. */
export function namesIn(folder: string): string[] {
  return orNothing(() => readdirSync(folder));
}

/** A PATH often names things that are broken or closed to this user. A shell passes over them too. */
export function orNothing<T>(list: () => T[]): T[] {
  try {
    return list();
  } catch {
    return [];
  }
}
