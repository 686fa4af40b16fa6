import { chmodSync, chownSync, mkdirSync, readdirSync, renameSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { RunnerRequest } from '../executor.js';
import { copyCache, takeOver } from './cache-copy.js';
import { namesIn } from './paths.js';
import type { Trash } from './trash.js';

/** One job's view of its repository's build cache. */
export interface JobCache {
  /** Takes the job's writes. */
  folder: string;
  /** If set, `folder` starts empty, and must be mounted as an overlay on this. */
  below?: string;
  /** Call it once, when nothing of the job runs any more. */
  close: () => Promise<void>;
}

/** A folder that jobs write to, in place of the shared cache. */
interface Copy {
  /** The version that it started from, if there was one. */
  source: string | undefined;
  jobs: number;
  /** Whether every job that has used it may fill the shared cache. */
  fills: boolean;
  made: Promise<void>;
  gone?: Promise<void>;
}

/**
 * A repository's shared cache is the highest-numbered version in `build-caches/<id>`. A version
 * never changes, so jobs can read it at any time. Every job writes to a copy or an overlay, and when
 * a filling job ends, its copy becomes the next version.
 */
export class BuildCaches {
  private readonly copies = new Map<string, Copy>();
  private readonly shared: string;
  private readonly ofWorkspaces: string;

  constructor(
    private readonly directory: string,
    private readonly scratch: string,
    private readonly trash: Trash,
  ) {
    this.shared = join(directory, 'build-caches');
    this.ofWorkspaces = join(directory, 'cache-copies');
  }

  async open(
    { repository, workspace, fillsCache = false, coldCache }: RunnerRequest,
    { owner, overlays = false }: { owner?: number; overlays?: boolean } = {},
  ): Promise<JobCache> {
    const versions = join(this.shared, String(repository.id));
    // Without mounts, a workspace's jobs can have the same path only by sharing one copy.
    const isShared = workspace !== undefined && !overlays;
    const folder = isShared ? join(this.ofWorkspaces, workspace) : this.freeFolder();
    while (this.copies.get(folder)?.gone) await this.copies.get(folder)?.gone;

    const source = coldCache ? undefined : versionsIn(versions)[0]?.path;
    const below = overlays && !fillsCache ? source : undefined;
    const copy = this.copies.get(folder) ?? {
      source,
      jobs: 0,
      fills: true,
      made: this.make(folder, below ? undefined : source, fillsCache && !isShared, owner),
    };
    this.copies.set(folder, copy);
    copy.jobs++;
    copy.fills &&= fillsCache;

    const close = async () => {
      if (--copy.jobs > 0) return;
      copy.gone = (async () => {
        // A cache that cannot be kept, as on a full disk, only costs the next job some time.
        if (copy.fills) await publish(folder, versions, owner).catch(() => {});
        await this.trash.add(folder).catch(() => {});
        this.copies.delete(folder);
        await this.dropOldVersions(versions);
      })();
      await copy.gone;
    };
    await copy.made.catch(async (error: unknown) => {
      copy.fills = false;
      await close();
      throw error;
    });
    return { folder, below, close };
  }

  /** Deletes the caches that were begun before a time, and the copies that a killed worker left. */
  async tidy(since: number): Promise<void> {
    // An earlier release kept its caches here, where agents could write to them.
    await this.trash.remove(join(this.directory, 'caches'));
    for (const workspace of namesIn(this.ofWorkspaces)) await this.dropLeftCopy(workspace);
    for (const name of namesIn(this.shared)) {
      const versions = join(this.shared, name);
      const { birthtimeMs, mtimeMs } = statSync(versions);
      const isRead = versionsIn(versions).some(({ path }) => this.isRead(path));
      if ((birthtimeMs || mtimeMs) < since && !isRead) await this.trash.add(versions);
    }
  }

  async dropLeftCopy(workspace: string): Promise<void> {
    const folder = join(this.ofWorkspaces, workspace);
    if (!this.copies.has(folder)) await this.trash.add(folder);
  }

  /** Go reuses a compiled module only from the same path, so the same few names are used again. */
  private freeFolder(): string {
    for (let number = 0; ; number++) {
      const folder = join(this.scratch, `cache-${number}`);
      if (!this.copies.has(folder)) return folder;
    }
  }

  private async make(folder: string, source: string | undefined, trusted: boolean, owner?: number) {
    mkdirSync(dirname(folder), { recursive: true, mode: 0o711 });
    await this.trash.add(folder);
    if (source) return copyCache(source, folder, trusted, owner);
    mkdirSync(folder, 0o700);
    if (owner !== undefined) chownSync(folder, owner, owner);
  }

  private isRead(version: string): boolean {
    return [...this.copies.values()].some(({ source }) => source === version);
  }

  private async dropOldVersions(versions: string): Promise<void> {
    for (const { path } of versionsIn(versions).slice(1)) {
      if (!this.isRead(path)) await this.trash.add(path);
    }
  }
}

/** The newest first. */
function versionsIn(versions: string) {
  return namesIn(versions)
    .map((name) => ({ number: Number(name), path: join(versions, name) }))
    .filter(({ number }) => Number.isInteger(number))
    .sort((a, b) => b.number - a.number);
}

async function publish(folder: string, versions: string, owner?: number): Promise<void> {
  chmodSync(folder, 0o700);
  if (readdirSync(folder).length === 0) return;
  await takeOver(folder, owner);
  mkdirSync(versions, { recursive: true, mode: 0o700 });
  renameSync(folder, join(versions, String((versionsIn(versions)[0]?.number ?? 0) + 1)));
}
