#!/usr/bin/env node
import { createRequire } from 'node:module';
import { Command } from 'commander';
import { addHostFlags } from '../config/flags.js';
import { printError } from './display/error.js';
import { adoptCommand } from './adopt/flags.js';
import { doctorCommand } from './doctor/flags.js';
import { logsCommand } from './logs/flags.js';
import { setupCommand } from './setup/flags.js';
import { statusCommand } from './status/flags.js';
import { evolveCommand, loopCommand } from './refine/flags.js';

const { version, description } = createRequire(import.meta.url)('../../package.json') as {
  version: string;
  description: string;
};

/** The worker mostly waits, so V8 should favour a small heap over speed. */
const SMALL_HEAP = ['--semi-space-growth-factor=1', '--heap-growing-percent=20', '--liftoff-only'];

const program = new Command('oompa').description(description).version(version);

/** Only the flags are loaded up front. What a command does is loaded when it runs. */
function add(command: Command, load: () => Promise<(command: Command) => Promise<number>>): void {
  program.addCommand(
    command.action(async () => {
      process.exitCode = await (await load())(command);
    }),
  );
}

/** For the commands that call GitHub or the model themselves. */
function online(command: Command): Command {
  return command.hook('preAction', async () => {
    const { sourcesOf } = await import('./sources.js');
    await (await import('./outbound.js')).useOutbound(sourcesOf(command));
  });
}

add(
  online(
    addHostFlags(
      new Command('run').description('Work on labelled issues, and answer their reviews'),
    ),
  ),
  async () => {
    const { setFlagsFromString } = await import('node:v8');
    for (const flag of SMALL_HEAP) setFlagsFromString(flag);
    return (await import('./run.js')).run;
  },
);
add(online(setupCommand()), async () => (await import('./setup/command.js')).setup);
add(online(doctorCommand()), async () => (await import('./doctor/command.js')).doctor);
add(statusCommand(), async () => (await import('./status/command.js')).status);
add(logsCommand(), async () => (await import('./logs/command.js')).logs);
add(adoptCommand(), async () => (await import('./adopt/command.js')).adopt);
add(loopCommand(), async () => (await import('./refine/loop.js')).loop);
add(evolveCommand(), async () => (await import('./refine/evolve.js')).evolve);

try {
  await program.parseAsync();
} catch (error) {
  printError(error);
  process.exitCode = 1;
}
