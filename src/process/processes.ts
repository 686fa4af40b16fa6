import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

/** Signals a process, or with a negative id a group, that may have ended by now. */
export function signalProcess(id: number, signal: NodeJS.Signals): void {
  try {
    process.kill(id, signal);
  } catch {
    // It has ended.
  }
}

/** Linux only: the processes whose `/proc/<pid>/<file>` matches. */
export function findProcesses(
  file: string,
  matches: (text: string) => boolean,
  after = 0,
): number[] {
  return readdirSync('/proc')
    .map(Number)
    .filter((pid) => {
      try {
        return pid > after && matches(readFileSync(`/proc/${pid}/${file}`, 'latin1'));
      } catch {
        return false;
      }
    });
}

/** Kills what `find` returns, again until no new process turns up, since they may be forking. */
export async function killAll(
  find: () => number[],
  signal: NodeJS.Signals = 'SIGKILL',
): Promise<void> {
  const killed = new Set<number>();
  for (;;) {
    const found = find().filter((pid) => !killed.has(pid));
    if (found.length === 0) return;
    for (const pid of found) {
      signalProcess(pid, signal);
      killed.add(pid);
    }
    await sleep(1);
  }
}
