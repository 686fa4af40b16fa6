import { mkdir, open, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { NewerStateError, parseState, type State } from './state.js';

export const backupOf = (path: string) => `${path}.backup`;

/** The state, or its backup if the file itself is missing or damaged. Changes nothing. */
export async function readState(path: string): Promise<{ state?: State; damaged: string[] }> {
  const damaged = [];
  for (const file of [path, backupOf(path)]) {
    const text = await readFile(file, 'utf8').catch((error: NodeJS.ErrnoException) => {
      if (error.code !== 'ENOENT') throw new Error(`Cannot read ${file}: ${error.message}`);
    });
    if (text === undefined) continue;
    try {
      return { state: parseState(text, file), damaged };
    } catch (error) {
      if (error instanceof NewerStateError) throw error;
      damaged.push(file);
    }
  }
  return { damaged };
}

/** Writes the state and its backup so that each is whole whenever the power goes. */
export async function writeState(path: string, state: State): Promise<void> {
  const text = JSON.stringify(state);
  const draft = `${path}.tmp`;
  try {
    await mkdir(dirname(path), { recursive: true });
    for (const file of [backupOf(path), path]) {
      await writeFile(draft, text, { mode: 0o600, flush: true });
      await rename(draft, file);
    }
    const folder = await open(dirname(path));
    await folder.sync().finally(() => folder.close());
  } catch (cause) {
    await rm(draft, { force: true }).catch(() => {});
    const { code, message } = cause as NodeJS.ErrnoException;
    const why = code === 'ENOSPC' ? 'the disk is full. Free some space' : message;
    throw new Error(`Could not save ${path}: ${why}. The last saved state is whole.`, { cause });
  }
}
