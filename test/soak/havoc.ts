import { setTimeout as sleep } from 'node:timers/promises';
import type { Deployment } from '../support/deployment.js';
import type { Random } from '../support/random.js';
import type { Fault, GitHub } from '../support/github/index.js';

const FAULTS: Fault[] = [
  { status: 500 },
  { status: 502, afterEffect: true },
  { drop: true },
  { drop: true, afterEffect: true },
  { cut: true },
];
const LONGEST_FUSE_MS = 3000;

/** Fails a share of all requests, git's included. */
export function failRequests(github: GitHub, share: number, chance: Random) {
  github.intercept(() => (chance.next() < share ? chance.pick(FAULTS) : undefined));
}

/** A worker that is killed on demand, and started again as a service manager would. */
export class Victim {
  /** For each kill, the last action that the worker had begun. */
  readonly kills: string[] = [];
  /** What it printed each time that it ended unasked. */
  readonly crashes: string[] = [];
  private readonly lives: ReturnType<Deployment['start']>[] = [];

  constructor(
    private readonly deployment: Deployment,
    private readonly github: GitHub,
    private readonly chance: Random,
  ) {
    this.start();
  }

  get pid() {
    return this.worker.child.pid;
  }

  get log() {
    return this.lives.map(({ stdout, stderr }) => stdout + stderr).join('--- restart ---\n');
  }

  /** One kill in three falls between a write and its answer, which a timer would seldom hit. */
  async kill() {
    if (this.chance.below(3) === 0) await this.nextWrite();
    else await sleep(this.chance.below(LONGEST_FUSE_MS));
    const { worker } = this;
    await worker.stop('SIGKILL');
    const actions = [...(worker.stdout + worker.stderr).matchAll(/"action":"([^"]+)"/g)];
    this.kills.push(actions.at(-1)?.[1] ?? 'starting');
    this.start();
  }

  async stop() {
    const impatience = setTimeout(() => this.worker.child.kill('SIGKILL'), 30_000);
    const code = await this.worker.stop();
    clearTimeout(impatience);
    if (code !== 0) this.crashes.push(`SIGTERM ended it with ${code ?? 'no exit code'}`);
  }

  private get worker() {
    return this.lives.at(-1)!;
  }

  private start() {
    const worker = this.deployment.start();
    this.lives.push(worker);
    void worker.exited.then(() => {
      if (worker.child.killed) return;
      this.crashes.push(worker.stderr.trim().slice(-500));
      this.start();
    });
  }

  private nextWrite() {
    return new Promise<void>((resolve) => {
      const giveUp = setTimeout(() => (remove(), resolve()), 5 * LONGEST_FUSE_MS).unref();
      const remove = this.github.intercept(({ writes, route }) => {
        if (!writes || route.includes('access_tokens')) return undefined;
        remove();
        clearTimeout(giveUp);
        return { afterEffect: true, after: resolve, hang: this.worker.exited, drop: true };
      });
    });
  }
}
