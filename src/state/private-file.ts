import { mkdir, open, rm, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { TextFile } from 'lowdb/node';

/** Where lowdb writes a file, before it renames that into place. */
export const draftOf = (path: string) => join(dirname(path), `.${basename(path)}.tmp`);

/** Replaces a file through lowdb, and adds what lowdb lacks: a private mode, and an fsync. */
export async function writePrivateFile(path: string, text: string): Promise<void> {
  try {
    await mkdir(dirname(path), { recursive: true });
    // A file that exists keeps its mode when lowdb writes to it.
    await writeFile(draftOf(path), '', { mode: 0o600 });
    await new TextFile(path).write(text);
    await sync(path);
    await sync(dirname(path));
  } catch (cause) {
    await rm(draftOf(path), { force: true }).catch(() => {});
    const { code, message } = cause as NodeJS.ErrnoException;
    const why = code === 'ENOSPC' ? 'the disk is full. Free some space' : message;
    throw new Error(`Could not save ${path}: ${why}. The last saved state is whole.`, { cause });
  }
}

async function sync(path: string): Promise<void> {
  const handle = await open(path);
  await handle.sync().finally(() => handle.close());
}
