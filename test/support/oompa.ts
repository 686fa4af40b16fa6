import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';

export const MAIN = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));

export interface OompaOptions {
  /** A temporary folder: its HOME, and where it starts unless `cwd` is given. */
  home: string;
  cwd?: string;
  env?: Record<string, string>;
  input?: string;
  /** Another installation's entry point. */
  main?: string;
}

/** Starts the built `oompa` with an environment made from nothing. */
export function startOompa(
  args: string[],
  { home, cwd = home, env, input, main = MAIN }: OompaOptions,
) {
  const child = spawn(process.execPath, [main, ...args], {
    cwd,
    env: {
      PATH: `${dirname(process.execPath)}:/usr/local/bin:/usr/bin:/bin`,
      HOME: home,
      // As root, the default would fall back to a second uid, and set a rule in the host's firewall.
      OOMPA_ISOLATION: 'none',
      ...env,
    },
  });
  const oompa = {
    child,
    stdout: '',
    stderr: '',
    /** The exit code, or null after a signal. */
    exited: once(child, 'close').then(([code]) => code as number | null),
    stop(signal: NodeJS.Signals = 'SIGTERM') {
      child.kill(signal);
      return oompa.exited;
    },
  };
  child.stdout.setEncoding('utf8').on('data', (text) => (oompa.stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text) => (oompa.stderr += text));
  child.stdin.on('error', () => {}).end(input);
  return oompa;
}

/** Runs it to its end. */
export async function runOompa(args: string[], options: OompaOptions) {
  const oompa = startOompa(args, options);
  const code = await oompa.exited;
  return { code, stdout: oompa.stdout, stderr: oompa.stderr };
}
