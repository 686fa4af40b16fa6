import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:net';

export interface IdBlock {
  first: number;
  count: number;
}

const BLOCK = 1024;
const FOR_CHECKS = 128;

export function idsIn({ first, count }: IdBlock): number[] {
  return Array.from({ length: count }, (_, index) => first + index);
}

/** Checks have uids of their own, so that the firewall can keep them from the model. */
export function divide({ first, count }: IdBlock): { workspaces: IdBlock; checks: IdBlock } {
  return {
    workspaces: { first, count: count - FOR_CHECKS },
    checks: { first: first + count - FOR_CHECKS, count: FOR_CHECKS },
  };
}

/** Ids that no account has. A rootless container has only the first 65,536 to choose from. */
function spareIds(): IdBlock {
  const everyId = /\b4294967295\b/.test(readFileSync('/proc/self/uid_map', 'utf8'));
  return everyId ? { first: 0x7000_0000, count: 2 ** 27 } : { first: 61184, count: 4 * BLOCK };
}

function hash(path: string): number {
  return createHash('sha256').update(path).digest().readUInt32BE();
}

/** The group of the jobs that share a folder. */
export function groupFor(folder: string): number {
  const { first, count } = spareIds();
  return first + (hash(folder) % count);
}

/**
 * Claims uids for one worker: the same after a restart, and never those of a worker that is alive.
 * The claim is an abstract socket, which the kernel frees however its owner ends.
 */
export async function claimUids(directory: string): Promise<IdBlock & { release(): void }> {
  const spare = spareIds();
  for (let attempt = 0; attempt < 4; attempt++) {
    const first = spare.first + (((hash(directory) + attempt) * BLOCK) % spare.count);
    const claim = createServer((caller) => caller.destroy())
      .listen(`\0oompa-uids-${first}`)
      .unref();
    try {
      await once(claim, 'listening');
      return { first, count: BLOCK, release: () => void claim.close() };
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EADDRINUSE') throw error;
    }
  }
  throw new Error('Other workers on this host hold all the spare uids. Stop one of them.');
}
