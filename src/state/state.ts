import { z } from 'zod';
import { item } from '../core/record.js';

export const FORMAT_VERSION = 1;

const state = z.object({
  version: z.literal(FORMAT_VERSION),
  items: z.record(z.string(), item),
  /** When each attempt ended. GitHub says so too, but its lists can lag. */
  usedAttempts: z.record(z.string(), z.number()),
  /** Dollars by UTC day. */
  spend: z.record(z.string(), z.number()),
  /** What is paused and why, for `oompa status`. */
  pauses: z.record(z.string(), z.string()),
});

export type State = z.infer<typeof state>;

export class NewerStateError extends Error {}

export function emptyState(): State {
  return { version: FORMAT_VERSION, items: {}, usedAttempts: {}, spend: {}, pauses: {} };
}

export function parseState(text: string, path: string): State {
  const data = JSON.parse(text) as { version?: unknown } | null;
  if (typeof data?.version === 'number' && data.version > FORMAT_VERSION) {
    throw new NewerStateError(
      `${path} has format ${data.version}, and this Oompa reads up to ${FORMAT_VERSION}. Upgrade Oompa.`,
    );
  }
  return state.parse(data);
}
