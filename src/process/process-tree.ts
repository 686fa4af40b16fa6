import { randomInt } from 'node:crypto';
import { kill as killDescendants } from 'zx/core';
import { findProcesses, killAll, signalProcess } from './processes.js';

const linux = process.platform === 'linux';
const windows = process.platform === 'win32';

/** Within this time process ids do not wrap around, so only higher ids need a look. */
const BRIEF_MS = 500;

/**
 * Everything that one command starts. A process group holds most of it. To find what leaves the
 * group, Linux gets a tag: a random, enormous `ulimit -m`. The kernel ignores that limit, but it is
 * inherited through `setsid`, `env -i` and a change of user, and anyone can read it in /proc.
 */
export class ProcessTree {
  private readonly tagKb = randomInt(2 ** 40, 2 ** 41);
  private readonly limitsLine = `^Max resident set  *${this.tagKb * 1024} `;
  private readonly startedAt = performance.now();

  /**
   * Shell code to run first. It leaves a watchdog reading descriptor 3, which closes only if this
   * process dies, so not even SIGKILL orphans a command.
   */
  prelude(): string {
    if (windows) return '';
    const tagged = `grep -ls '${this.limitsLine}' /proc/[0-9]*/limits | cut -d/ -f3`;
    const watchdog = [
      'PATH=/usr/bin:/bin:$PATH; read -r _ <&3; kill -INT 0; sleep 1',
      ...(linux ? [`kill -KILL $(${tagged})`] : []),
      'kill -KILL 0',
    ].join('; ');
    const tag = linux ? `ulimit -S -m ${this.tagKb} 2>/dev/null; ` : '';
    return `{ ${watchdog}; } >/dev/null 2>&1 & exec 3<&-; ${tag}`;
  }

  /** What Ctrl-C would do. Windows has no such signal to send, so there it kills. */
  interrupt(leader: number): void {
    if (windows) return void this.kill(leader);
    signalProcess(-leader, 'SIGINT');
  }

  /** Kills a command that is still running. */
  async kill(leader: number): Promise<void> {
    if (linux) signalProcess(-leader, 'SIGKILL');
    else await killDescendants(leader, 'SIGKILL').catch(() => signalProcess(leader, 'SIGKILL'));
  }

  /** Kills what a command that has exited left behind. */
  async sweep(leader: number): Promise<void> {
    if (!windows) signalProcess(-leader, 'SIGKILL');
    if (!linux) return;
    const after = performance.now() - this.startedAt < BRIEF_MS ? leader : 0;
    const tagged = new RegExp(this.limitsLine, 'm');
    await killAll(() => findProcesses('limits', (limits) => tagged.test(limits), after));
  }
}
