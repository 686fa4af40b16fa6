import { z } from 'zod';
import { item, type Item } from '../core/record.js';
import { migrateItem } from './format-1.js';

export const FORMAT_VERSION = 2;

const file = z.object({
  version: z.literal([1, FORMAT_VERSION]),
  /** Checked one by one, so that a bad one does not take the others with it. */
  items: z.record(z.string(), z.unknown()),
  /** When each attempt ended. GitHub says so too, but its lists can lag. */
  usedAttempts: z.record(z.string(), z.number()),
  /** Dollars by UTC day. */
  spend: z.record(z.string(), z.number()),
  /** What is paused and why, for `oompa status`. */
  pauses: z.record(z.string(), z.string()),
  /** By repository id: what its last good settings file said. */
  repositories: z
    .record(z.string(), z.object({ publish: z.enum(['pull-request', 'handoff']) }))
    .default(() => ({})),
});

export interface State extends Omit<z.infer<typeof file>, 'version' | 'items'> {
  version: typeof FORMAT_VERSION;
  /** Changed only through `Store.setItem`. */
  readonly items: Readonly<Record<string, Item>>;
}

export interface Parsed {
  state: State;
  /** The items that are not valid, as the file has them. */
  invalidItems: Record<string, unknown>;
}

export class NewerStateError extends Error {}

export function emptyState(): State {
  const tables = { items: {}, usedAttempts: {}, spend: {}, pauses: {}, repositories: {} };
  return { version: FORMAT_VERSION, ...tables };
}

/** Reads this format or the one before. Throws if anything other than an item is wrong. */
export function parseState(text: string, path: string): Parsed {
  const data = JSON.parse(text) as { version?: unknown } | null;
  if (typeof data?.version === 'number' && data.version > FORMAT_VERSION) {
    throw new NewerStateError(
      `${path} has format ${data.version}, and this Oompa reads up to ${FORMAT_VERSION}. Upgrade Oompa.`,
    );
  }
  const saved = file.parse(data);
  const items: Record<string, Item> = {};
  const invalidItems: Record<string, unknown> = {};
  for (const [key, value] of Object.entries(saved.items)) {
    const valid = item.safeParse(saved.version === 1 ? migrateItem(value) : value).data;
    if (valid) items[key] = valid;
    else invalidItems[key] = value;
  }
  return { state: { ...saved, version: FORMAT_VERSION, items }, invalidItems };
}
