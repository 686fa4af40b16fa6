import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { authorEnv, Mirror } from '../git/mirror.js';
import type { GitHub } from '../github/github.js';

interface Options {
  settings: { cloneDir: string };
  github: GitHub;
  gitEnv: Record<string, string>;
  signal: AbortSignal;
}

/** The worker's mirror of each repository, by id. */
export class Mirrors {
  readonly folder: string;
  private readonly opened = new Map<number, Mirror>();

  constructor(private readonly options: Options) {
    this.folder = join(options.settings.cloneDir, 'mirrors');
  }

  exists(id: number): boolean {
    return existsSync(this.pathOf(id));
  }

  async open(id: number): Promise<Mirror> {
    const { gitEnv, github, signal } = this.options;
    const env = { ...gitEnv, ...authorEnv((await github.self()).author) };
    const mirror = this.opened.get(id) ?? new Mirror(this.pathOf(id), env, signal);
    this.opened.set(id, mirror);
    return mirror.open();
  }

  private pathOf(id: number): string {
    return join(this.folder, `${id}.git`);
  }
}
