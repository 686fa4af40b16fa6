import { TextFile } from 'lowdb/node';
import { NewerStateError, parseState, type Parsed, type State } from './state.js';

export const backupOf = (path: string) => `${path}.backup`;

export interface Reading extends Pick<Parsed, 'invalidItems'> {
  state?: State;
  /** The file that the state came from. */
  source?: string;
  /** The files of which nothing could be used. */
  damaged: string[];
}

/** The state, with the backup standing in for whatever is missing or damaged. Changes nothing. */
export async function readState(path: string): Promise<Reading> {
  const damaged = [];
  for (const source of [path, backupOf(path)]) {
    const parsed = await readOne(source);
    if (parsed === 'damaged') damaged.push(source);
    else if (parsed) return { ...parsed, state: await mend(parsed, path), source, damaged };
  }
  return { damaged, invalidItems: {} };
}

/** Puts the backup's copy in the place of each item that is not valid. */
async function mend({ state, invalidItems }: Parsed, path: string): Promise<State> {
  if (Object.keys(invalidItems).length === 0) return state;
  const backup = await readOne(backupOf(path));
  if (!backup || backup === 'damaged') return state;
  const copies = Object.entries(backup.state.items).filter(([key]) => key in invalidItems);
  return { ...state, items: { ...state.items, ...Object.fromEntries(copies) } };
}

async function readOne(file: string): Promise<Parsed | 'damaged' | undefined> {
  const text = await new TextFile(file).read().catch((error: Error) => {
    throw new Error(`Cannot read ${file}: ${error.message}`);
  });
  if (text === null) return undefined;
  try {
    return parseState(text, file);
  } catch (error) {
    if (error instanceof NewerStateError) throw error;
    return 'damaged';
  }
}
