import { Command, Option } from 'commander';
import { addHostFlags } from '../config/flags.js';

export interface SetupFlags {
  org?: string;
  name?: string;
}

export interface StatusFlags {
  json?: boolean;
  health?: boolean;
}

export interface LogsFlags {
  follow?: boolean;
  verbose?: boolean;
  json?: boolean;
}

export function setupCommand(): Command {
  const command = new Command('setup')
    .description('Register the GitHub App, and store its id and key here')
    .option('--org <name>', 'The organisation that will own the App. If unset, your own account')
    .option('--name <name>', "The App's name, which must be unique on GitHub");
  return addHostFlags(command, ['githubApiUrl']);
}

export function doctorCommand(): Command {
  return addHostFlags(
    new Command('doctor').description('Check all that the worker needs, and say how to fix it'),
  );
}

export function statusCommand(): Command {
  const health = new Option('--health', 'Exit with 0 only if a worker is running and not stuck');
  const command = new Command('status')
    .description("Show the work in hand, today's spend and any pause")
    .option('--json', 'Print it as JSON')
    .addOption(health.conflicts('json'));
  return addHostFlags(command, ['statePath']);
}

export function logsCommand(): Command {
  const command = new Command('logs')
    .description("Replay or follow the agent's work on an issue")
    .argument('<issue>', "7, repo#7, owner/repo#7 or a URL; or its pull request's number")
    .option('-f, --follow', 'Go on showing what happens, until Ctrl-C')
    .option('-v, --verbose', 'Show the output of tools and commands')
    .option('--json', 'Print events as JSON lines');
  return addHostFlags(command, ['cloneDir', 'statePath']);
}
