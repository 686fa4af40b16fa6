import type { Sandbox } from './command.js';

/** Runs commands with this process's own rights. `env` and the command's own are all they get. */
export function unconfined(env: Record<string, string>): Sandbox {
  return {
    confine: (command) => ({
      argv: command.argv,
      cwd: command.cwd,
      env: { ...env, ...command.env },
    }),
  };
}
