import { existsSync, readdirSync, realpathSync } from 'node:fs';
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

/** A folder that does not exist has none. */
export function namesIn(folder: string): string[] {
  return existsSync(folder) ? readdirSync(folder) : [];
}
