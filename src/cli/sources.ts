import { homedir } from 'node:os';
import type { Command } from 'commander';
import type { Sources } from '../config/reader.js';
import type { Place } from '../config/values.js';

export const here = (): Place => ({ cwd: process.cwd(), home: homedir() });

/** Where a command's host settings come from. */
export function sourcesOf(command: Command): Sources {
  return { flags: command.opts(), env: process.env, ...here() };
}
