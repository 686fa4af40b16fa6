import { refusalOf } from '../gateway/hosts.js';
import type { Shell } from '../process/command.js';
import { JobLost, OverLimit } from './executor.js';
import type { Job } from './job.js';

export const OUTPUT_KEPT = 20_000;
export const DISK_FULL = /No space left on device|Disk quota exceeded/i;
const NO_ROOM_BYTES = 16e6;
const AMPLE_ROOM_BYTES = 1e9;
/** How a shell reports a SIGKILL, which is what the kernel sends when memory runs out. */
const KILLED = 137;

/**
 * Runs the script in `$1`, and stops at the first line that fails. `sh -e` alone would go on after
 * `cd web && make test` or `! grep TODO`, so each complete command is evaluated by itself,
 * with the `$?` of the one before.
 */
const EACH_LINE_MUST_PASS = `exec 2>&1; set -e
oompa_rest=$1 oompa_next= oompa_status=0 oompa_newline='
'; shift
oompa_restore_status() { return $oompa_status; }
while oompa_next=$oompa_next\${oompa_rest%%"$oompa_newline"*}$oompa_newline
  oompa_rest=\${oompa_rest#*"$oompa_newline"}; [ -n "$oompa_rest" ]
do
  if /bin/sh -n -c "{ $oompa_next }" 2>/dev/null; then
    oompa_restore_status && :; eval "$oompa_next"; oompa_status=$? oompa_next=
  fi
done
oompa_restore_status && :; eval "$oompa_next"`;

export interface CommandResult {
  command: string;
  passed: boolean;
  timedOut: boolean;
  /** The end of all that it printed. */
  output: string;
  /** Set only if it failed: the hosts that it was kept from, which may well be why. */
  refusedHosts?: string[];
  /** The job was ended with it, so no other command can follow. */
  endedJob?: boolean;
}

type Watch = Pick<Job, 'signal' | 'onEvent' | 'timeoutMs'>;

/** Runs one of a project's own commands. It rejects if it is interrupted. */
export async function runCommand(
  shell: Shell,
  cwd: string,
  command: string,
  { signal, onEvent, timeoutMs }: Watch,
): Promise<CommandResult & { killed: boolean }> {
  const began = Date.now();
  onEvent({ type: 'command-start', command });
  const { exitCode, stdout, stderr, timedOut, refusedHosts } = await shell(
    { argv: ['sh', '-c', EACH_LINE_MUST_PASS, 'sh', `${command.trimEnd()}\n`], cwd },
    { keepLast: OUTPUT_KEPT, signal, timeoutMs },
  );
  signal?.throwIfAborted();
  const late = `\nThe command ran out of time after ${(timeoutMs ?? 0) / 1000} s, and was stopped.\n`;
  const passed = exitCode === 0 && !timedOut;
  const refused = !passed && refusedHosts;
  const remarks = (timedOut ? late : '') + (refused ? `\n${refusalOf(refused)}\n` : '');
  const output = (stdout + stderr + remarks).slice(-OUTPUT_KEPT);
  onEvent({ type: 'command-end', command, passed, output, ms: Date.now() - began });
  const killed = !timedOut && (exitCode === null || exitCode === KILLED);
  return { command, passed, timedOut, output, killed, ...(refused && { refusedHosts }) };
}

/** The same in a job, which is lost if the command failed through the machine's fault. */
export async function runInJob(
  job: Job,
  shell: Shell,
  cwd: string,
  command: string,
): Promise<CommandResult> {
  const ran = await runCommand(shell, cwd, command, job).catch((error: unknown) => {
    if (error instanceof OverLimit) return error;
    throw error;
  });
  if (ran instanceof OverLimit) {
    const output = ran.message;
    if (!job.lastTry || job.setup.includes(command))
      throw new OverLimit(`${output} It was running \`${command}\`.`);
    return { command, passed: false, timedOut: false, output, endedJob: true };
  }
  const { killed, ...result } = ran;
  if (result.passed) return result;
  const room = await job.executor.freeBytes();
  // A command may free what it wrote as it fails, and a quota does not show in the free room. But
  // a test may also print those words because it is about full disks.
  const mayBeATest = job.lastTry && room >= AMPLE_ROOM_BYTES && !job.setup.includes(command);
  if (room < NO_ROOM_BYTES || (DISK_FULL.test(result.output) && !mayBeATest)) {
    throw new JobLost(`The disk filled up during \`${command}\`.`, true);
  }
  if (killed && !job.lastTry) {
    throw new JobLost(`\`${command}\` was killed, perhaps for want of memory.`);
  }
  return result;
}
