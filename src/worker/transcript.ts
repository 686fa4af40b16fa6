import { appendFileSync, mkdirSync, renameSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { RefineEvent } from '../refine/events.js';
import { keyOf } from '../core/record.js';
import type { Context } from './context.js';

/** At this size a transcript moves aside, in place of the one before. */
const MAX_BYTES = 5_000_000;

/** A line of a transcript. It names its repository, because it outlives the item's record. */
export type Entry = RefineEvent & { time: string; repository: string; task?: string };

/** Keeps an item's events for `oompa logs`. Losing them is no reason to stop a paid run. */
export function transcribe({ services, item, log }: Context): (event: RefineEvent) => void {
  const task = services.tasks.find(({ id }) => id === item.work?.task)?.verb;
  const path = join(services.settings.cloneDir, 'logs', `${keyOf(item)}.jsonl`);
  let warned = false;
  return (event) => {
    const time = new Date(services.now()).toISOString();
    const entry: Entry = {
      time,
      repository: item.repository.name,
      task,
      ...event,
    };
    try {
      const size = statSync(path, { throwIfNoEntry: false })?.size;
      if (size === undefined) mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
      else if (size > MAX_BYTES) renameSync(path, `${path}.old`);
      appendFileSync(path, `${services.secrets.redact(JSON.stringify(entry))}\n`, { mode: 0o600 });
    } catch (error) {
      if (!warned) log.warn({ err: error }, 'Could not write the transcript');
      warned = true;
    }
  };
}
