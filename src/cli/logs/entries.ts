import { open, stat, type FileHandle } from 'node:fs/promises';
import { StringDecoder } from 'node:string_decoder';
import { setTimeout } from 'node:timers/promises';
import type { Entry } from '../../worker/transcript.js';

const FOLLOW_MS = 100;

/** A transcript's entries, oldest first. With `until`, it waits for more until that fires. */
export async function* entriesOf(path: string, until?: AbortSignal): AsyncGenerator<Entry> {
  // The newer is opened first, so that a rotation between the two loses nothing.
  let current = await Reader.open(path);
  const old = await Reader.open(`${path}.old`);
  try {
    if (old && old.inode !== current?.inode) yield* await old.more();
    for (;;) {
      const inode = (await stat(path).catch(unlessMissing))?.ino;
      if (current) yield* await current.more();
      if (inode !== undefined && inode !== current?.inode) {
        await current?.file.close();
        current = await Reader.open(path);
      } else if (until && !until.aborted) await setTimeout(FOLLOW_MS);
      else return;
    }
  } finally {
    await Promise.all([old?.file.close(), current?.file.close()]);
  }
}

export function unlessMissing(error: NodeJS.ErrnoException): undefined {
  if (error.code === 'ENOENT') return undefined;
  throw new Error(`${error.message}. Run this as the worker's user.`, { cause: error });
}

/** Keeps its place in one file, wherever that is moved. */
class Reader {
  private readonly decoder = new StringDecoder();
  private unfinished = '';

  private constructor(
    readonly file: FileHandle,
    readonly inode: number,
  ) {}

  static async open(path: string): Promise<Reader | undefined> {
    const file = await open(path).catch(unlessMissing);
    return file && new Reader(file, (await file.stat()).ino);
  }

  async more(): Promise<Entry[]> {
    const lines = (this.unfinished + this.decoder.write(await this.file.readFile())).split('\n');
    this.unfinished = lines.pop() ?? '';
    return lines.flatMap(parseEntry);
  }
}

/** A full disk or a power cut can leave half a line. */
function parseEntry(line: string): Entry[] {
  try {
    const entry = JSON.parse(line) as Entry;
    return entry.type ? [entry] : [];
  } catch {
    return [];
  }
}
