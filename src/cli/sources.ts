import { homedir } from 'node:os';
import type { Command } from 'commander';
import type { Sources } from '../config/host.js';

/** Where a command's host settings come from. */
export function sourcesOf(command: Command): Sources {
  return { flags: command.opts(), env: process.env, cwd: process.cwd(), home: homedir() };
}
