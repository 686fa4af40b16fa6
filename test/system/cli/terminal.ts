import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createRequire } from 'node:module';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { until } from '../../support/until.js';

const TSX = pathToFileURL(createRequire(import.meta.url).resolve('tsx')).href;
const MAIN = fileURLToPath(new URL('../../../src/cli/main.ts', import.meta.url));

/** Starts `oompa` from source in a project, with that project's environment and no other. */
export function startOompa(
  { path, env }: { path: string; env: Record<string, string> },
  args: string[],
  input = '',
) {
  const child = spawn(process.execPath, ['--import', TSX, MAIN, ...args], { cwd: path, env });
  const printed = { stdout: '', stderr: '' };
  child.stdout.setEncoding('utf8').on('data', (text) => (printed.stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text) => (printed.stderr += text));
  child.stdin.on('error', () => {}).end(input);
  return {
    child,
    sees: (text: string) => until(() => printed.stdout.includes(text), text),
    ended: once(child, 'close').then(([code]) => ({ code, ...printed })),
  };
}

export const oompa = (...args: Parameters<typeof startOompa>) => startOompa(...args).ended;

export function eventsIn(stdout: string) {
  return stdout
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
}

export function isRunning(pid: number) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
