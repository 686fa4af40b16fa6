import { realpath } from 'node:fs/promises';
import { resolve } from 'node:path';
import which from 'which';
import { pinnedClaude } from '../agent/pinned-claude.js';
import type { HostSettings } from '../config/host.js';

/** The pinned copy unless another is named, by its real path, since a sandbox must mount it. */
export async function workersClaude({ claudeBin }: Pick<HostSettings, 'claudeBin'>) {
  return realpath(claudeBin ? await named(claudeBin) : pinnedClaude());
}

/** At a terminal, the person's own copy comes before the pinned one. */
export async function ownClaude(claudeBin: string | undefined): Promise<string> {
  const found = claudeBin ? await named(claudeBin) : await which('claude', { nothrow: true });
  return found ? resolve(found) : pinnedClaude();
}

async function named(claudeBin: string): Promise<string> {
  const found = await which(claudeBin, { nothrow: true });
  if (found) return found;
  throw new Error(`--claude-bin names ${claudeBin}, which is not a program that can run.`);
}
