import { Command } from 'commander';
import { addHostFlags } from '../../config/flags.js';

export interface LogsFlags {
  follow?: boolean;
  verbose?: boolean;
  json?: boolean;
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
