import type { Shell } from './command.js';
import { run } from './run.js';
import { shellOver } from './shell.js';

/** Runs commands with this process's own rights. `env` and the command's own are all they get. */
export function localShell(env: Record<string, string>): Shell {
  return shellOver(run, env);
}
