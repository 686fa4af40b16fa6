import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { Low } from 'lowdb';
import { JSONFile } from 'lowdb/node';
import { z } from 'zod';

/** So that a test which makes up names cannot grow the file without end. */
const MAX_HOSTS = 1000;

const saved = z.object({ hosts: z.array(z.string()), isComplete: z.boolean() });
type Saved = z.infer<typeof saved>;

/** The hosts that a private repository's `setup` and checks have reached on its default branch. */
export class LearntHosts {
  private constructor(private readonly file: Low<Saved>) {}

  static async open(folder: string, repositoryId: number): Promise<LearntHosts> {
    await mkdir(folder, { recursive: true, mode: 0o700 });
    const adapter = new JSONFile<Saved>(join(folder, `${repositoryId}.hosts.json`));
    // A file that is spoilt only means that the hosts are learnt again.
    const { data } = saved.safeParse(await adapter.read().catch(() => undefined));
    return new LearntHosts(new Low(adapter, data ?? { hosts: [], isComplete: false }));
  }

  get hosts(): string[] {
    return this.file.data.hosts;
  }

  /** Whether a run from an empty cache has ended. A warm cache hides the hosts that filled it. */
  get isComplete(): boolean {
    return this.file.data.isComplete;
  }

  /** It counts at once, for the jobs that are running too. */
  add(host: string): void {
    if (this.hosts.includes(host) || this.hosts.length >= MAX_HOSTS) return;
    // If this write fails, the one at the end of the run takes the host along.
    this.file.update(({ hosts }) => hosts.push(host)).catch(() => {});
  }

  save({ isComplete }: { isComplete: boolean }): Promise<void> {
    return this.file.update((data) => (data.isComplete ||= isComplete));
  }
}
